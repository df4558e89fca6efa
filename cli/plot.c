#include "plot.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "progress.h"

static bool is_for_terminal(const cli_call *call) {
    return strcmp(call->shown->plot, "-") == 0;
}

static int read_figure_options(const cli_call *call, fitline_figure_options *options) {
    const fitline_texts *ranges = &call->shown->plot_ranges;
    *options = call->shown->figure;
    options->title = call->shown->plot_title;
    if (ranges->count > CLI_LENGTH(options->ranges))
        return cli_wrong_call("a figure has at most three axes, but --plot-range is given %zu times",
                              ranges->count);
    fitline_error error;
    fitline_status status = FITLINE_OK;
    for (size_t i = 0; i < ranges->count && status == FITLINE_OK; i++)
        status = fitline_range_read(ranges->items[i], &options->ranges[i], &error);
    return cli_exit_status(status, &error);
}

int cli_check_pictures(const cli_call *call) {
    const fitline_presentation *shown = call->shown;
    fitline_picture_format page;
    if (shown->report &&
        (fitline_picture_format_of(shown->report, &page, NULL) != FITLINE_OK || page != FITLINE_PICTURE_HTML))
        return cli_wrong_call("a report is a web page; end its name with .html");
    fitline_figure_options options;
    int status = read_figure_options(call, &options);
    if (status != CLI_DONE || !shown->plot)
        return status;
    fitline_picture_format format = FITLINE_PICTURE_TEXT;
    fitline_error error;
    if (!is_for_terminal(call) && fitline_picture_format_of(shown->plot, &format, &error) != FITLINE_OK)
        return cli_exit_status(FITLINE_BAD_CALL, &error);
    bool is_text = format == FITLINE_PICTURE_TEXT;
    int least = is_text ? FITLINE_FEWEST_COLUMNS : FITLINE_FEWEST_PIXELS;
    int most = is_text ? FITLINE_MOST_COLUMNS : FITLINE_MOST_PIXELS;
    if (shown->plot_width && (shown->plot_width < least || shown->plot_width > most))
        return cli_wrong_call("--plot-width takes from %d to %d %s", least, most,
                              is_text ? "columns" : "pixels");
    return CLI_DONE;
}

static fitline_status show_on_terminal(const fitline_figure *figure, fitline_draw_options options,
                                       FILE *stream, fitline_error *error) {
    struct winsize window;
    if (options.width == 0 && ioctl(fileno(stream), TIOCGWINSZ, &window) == 0)
        options.width = window.ws_col;
    const char *no_colour = getenv("NO_COLOR");
    options.colour = isatty(fileno(stream)) && !(no_colour && *no_colour);
    if (stream == stdout)
        fputc('\n', stream);
    return fitline_figure_write(figure, FITLINE_PICTURE_TEXT, &options,
                                stream == stdout ? &cli_standard_output : &cli_standard_error, error);
}

/* The options have been checked, and the numbers should not wait for the picture. */
static fitline_figure_options begin_figure(const cli_call *call) {
    fitline_figure_options options;
    read_figure_options(call, &options);
    fflush(stdout);
    return options;
}

typedef struct {
    const cli_call *call;
    bool prints_data; /* on standard output, which the picture must then stay out of */
    fitline_figure_options options;
    fitline_figure *figure;
    fitline_error error;
} picture;

/* Returns whether a picture was asked for. */
static bool begin(const cli_call *call, picture *p) {
    if (!call->shown->plot)
        return false;
    *p = (picture){.call = call,
                   .prints_data = call->shown->json || call->settings.table.format != FITLINE_TABLE_TEXT,
                   .options = begin_figure(call)};
    return true;
}

/* `status` is that of building the figure. */
static int draw(picture *p, fitline_status status) {
    const cli_call *call = p->call;
    fitline_draw_options options = {.width = call->shown->plot_width, .threads = call->settings.run.threads};
    cli_progress_clear();
    if (status == FITLINE_OK && is_for_terminal(call))
        status = show_on_terminal(p->figure, options, p->prints_data ? stderr : stdout, &p->error);
    else if (status == FITLINE_OK)
        status = fitline_figure_save(p->figure, call->shown->plot, &options, &p->error);
    fitline_figure_destroy(p->figure);
    return cli_exit_status(status, &p->error);
}

static int plot_fit(const cli_call *call, const fitline_model *model, fitline_data *data) {
    picture p;
    if (!begin(call, &p))
        return CLI_DONE;
    return draw(&p, fitline_figure_of_fit(model, data, &p.options, &p.figure, &p.error));
}

int cli_plot_data(const cli_call *call, const char *formula, fitline_data *data) {
    picture p;
    if (!begin(call, &p))
        return CLI_DONE;
    const char *where = call->settings.fit.where;
    return draw(&p, fitline_figure_of_data(formula, data, where, &p.options, &p.figure, &p.error));
}

int cli_plot_objective(const cli_call *call, fitline_objective *objective) {
    picture p;
    if (!begin(call, &p))
        return CLI_DONE;
    bool maximize = call->settings.descent.rule.maximize;
    return draw(&p, fitline_figure_of_objective(objective, maximize, &p.options, &p.figure, &p.error));
}

int cli_plot_points(const cli_call *call, fitline_objective *objective, const fitline_points *points) {
    picture p;
    if (!begin(call, &p))
        return CLI_DONE;
    return draw(&p, fitline_figure_of_points(objective, points, &p.options, &p.figure, &p.error));
}

int cli_plot_models(const cli_call *call, const fitline_model *const *models, size_t count,
                    const fitline_table_options *terms) {
    picture p;
    if (!begin(call, &p))
        return CLI_DONE;
    return draw(&p, fitline_figure_of_models(models, count, terms, &p.options, &p.figure, &p.error));
}

int cli_plot_grid(const cli_call *call, const fitline_grid *grid) {
    picture p;
    if (!begin(call, &p))
        return CLI_DONE;
    return draw(&p, fitline_figure_of_grid(grid, &p.options, &p.figure, &p.error));
}

int cli_plot_descents(const cli_call *call, const fitline_descent *const *descents, size_t count) {
    picture p;
    if (!begin(call, &p))
        return CLI_DONE;
    return draw(&p, fitline_figure_of_descents(descents, count, &p.options, &p.figure, &p.error));
}

int cli_plot_simulation(const cli_call *call, const fitline_simulation *simulation) {
    picture p;
    if (!begin(call, &p))
        return CLI_DONE;
    p.prints_data = true;
    return draw(&p, fitline_figure_of_simulation(simulation, &p.options, &p.figure, &p.error));
}

static int write_report(const cli_call *call, const char *path, const fitline_model *model,
                        fitline_data *data) {
    if (!path)
        return CLI_DONE;
    fitline_figure_options options = begin_figure(call);
    fitline_error error;
    fitline_status status = fitline_report_save(model, data, path, &options, NULL, &error);
    cli_progress_clear();
    return cli_exit_status(status, &error);
}

/* They need different tools, so one is written even if the other cannot be. */
int cli_draw_fit(const cli_call *call, const fitline_model *model, fitline_data *data) {
    int plotted = plot_fit(call, model, data);
    int reported = write_report(call, call->shown->report, model, data);
    return plotted == CLI_DONE ? reported : plotted;
}
