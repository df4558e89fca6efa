#include "plot.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "progress.h"

#define PLOT(field) offsetof(cli_plot_options, field)
const cli_option cli_plot_option_table[] = {
    {"plot", "FILE", CLI_TEXT, PLOT(path), "draw to .png .svg .pdf .gif or .html, or to - for the terminal"},
    {"plot-range", "LOW:HIGH", CLI_LIST, PLOT(ranges), "of each axis in turn (repeatable); auto skips one"},
    {"plot-title", "TEXT", CLI_TEXT, PLOT(title), "default: the formula or the expression"},
    {"plot-width", "N", CLI_COUNT, PLOT(width), "in pixels; on the terminal, in columns"},
    {0},
};

static bool is_for_terminal(const cli_call *call) {
    return strcmp(call->plot.path, "-") == 0;
}

static int read_figure_options(const cli_call *call, fitline_figure_options *options) {
    const cli_list *ranges = &call->plot.ranges;
    *options = (fitline_figure_options){
        .title = call->plot.title, .seed = (uint64_t)call->common.seed.value, .run = call->run};
    if (ranges->count > CLI_LENGTH(options->ranges))
        return cli_wrong_call("a figure has at most three axes, but --plot-range is given %zu times",
                              ranges->count);
    fitline_error error;
    fitline_status status = FITLINE_OK;
    for (size_t i = 0; i < ranges->count && status == FITLINE_OK; i++)
        status = fitline_range_read(ranges->items[i], &options->ranges[i], &error);
    return cli_exit_status(status, &error);
}

static int check_path_is_free(const cli_command *command, const cli_call *call) {
    for (const cli_option *option = command->options; option->name; option++) {
        if (!cli_takes_file(option))
            continue;
        const char *path = *(const char *const *)((const char *)call->own + option->offset);
        if (path && strcmp(path, call->plot.path) == 0)
            return cli_wrong_call("--plot and --%s need different files", option->name);
    }
    return cli_check_output(call, call->plot.path);
}

int cli_check_plot(const cli_command *command, const cli_call *call) {
    const cli_plot_options *plot = &call->plot;
    if (!plot->path && (plot->width.is_given || plot->ranges.count || plot->title))
        return cli_wrong_call("the options of a picture need --plot FILE");
    fitline_figure_options options;
    int status = read_figure_options(call, &options);
    if (status != CLI_DONE || !plot->path)
        return status;
    fitline_picture_format format = FITLINE_PICTURE_TEXT;
    fitline_error error;
    if (!is_for_terminal(call) && fitline_picture_format_of(plot->path, &format, &error) != FITLINE_OK)
        return cli_exit_status(FITLINE_BAD_CALL, &error);
    bool is_text = format == FITLINE_PICTURE_TEXT;
    int least = is_text ? FITLINE_FEWEST_COLUMNS : FITLINE_FEWEST_PIXELS;
    int most = is_text ? FITLINE_MOST_COLUMNS : FITLINE_MOST_PIXELS;
    if (plot->width.is_given && (plot->width.value < least || plot->width.value > most))
        return cli_wrong_call("--plot-width takes from %d to %d %s", least, most,
                              is_text ? "columns" : "pixels");
    return is_for_terminal(call) ? CLI_DONE : check_path_is_free(command, call);
}

static int write_stream(void *stream, const char *bytes, size_t size) {
    return fwrite(bytes, 1, size, stream) == size ? 0 : errno;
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
                                &(fitline_writer){write_stream, stream}, error);
}

/* `status` is that of building the figure. Where standard output is data, a picture must stay out of it. */
static int draw(const cli_call *call, fitline_status status, fitline_figure *figure, bool prints_data,
                fitline_error *error) {
    fitline_draw_options options = {.width = (int)call->plot.width.value, .threads = call->run.threads};
    cli_progress_clear();
    if (status == FITLINE_OK && is_for_terminal(call))
        status = show_on_terminal(figure, options, prints_data || call->common.json ? stderr : stdout, error);
    else if (status == FITLINE_OK)
        status = fitline_figure_save(figure, call->plot.path, &options, error);
    fitline_figure_destroy(figure);
    return cli_exit_status(status, error);
}

/* The options have been checked, and the numbers should not wait for the picture. */
static fitline_figure_options begin_figure(const cli_call *call) {
    fitline_figure_options options;
    read_figure_options(call, &options);
    fflush(stdout);
    return options;
}

static int plot_fit(const cli_call *call, const fitline_model *model, fitline_data *data) {
    if (!call->plot.path)
        return CLI_DONE;
    fitline_figure_options options = begin_figure(call);
    fitline_figure *figure = NULL;
    fitline_error error;
    fitline_status status = fitline_figure_of_fit(model, data, &options, &figure, &error);
    return draw(call, status, figure, false, &error);
}

int cli_plot_points(const cli_call *call, fitline_objective *objective, const fitline_points *points) {
    if (!call->plot.path)
        return CLI_DONE;
    fitline_figure_options options = begin_figure(call);
    fitline_figure *figure = NULL;
    fitline_error error;
    fitline_status status = fitline_figure_of_points(objective, points, &options, &figure, &error);
    return draw(call, status, figure, false, &error);
}

int cli_plot_grid(const cli_call *call, const fitline_grid *grid) {
    if (!call->plot.path)
        return CLI_DONE;
    fitline_figure_options options = begin_figure(call);
    fitline_figure *figure = NULL;
    fitline_error error;
    fitline_status status = fitline_figure_of_grid(grid, &options, &figure, &error);
    return draw(call, status, figure, false, &error);
}

int cli_plot_descents(const cli_call *call, const fitline_descent *const *descents, size_t count) {
    if (!call->plot.path)
        return CLI_DONE;
    fitline_figure_options options = begin_figure(call);
    fitline_figure *figure = NULL;
    fitline_error error;
    fitline_status status = fitline_figure_of_descents(descents, count, &options, &figure, &error);
    return draw(call, status, figure, false, &error);
}

int cli_plot_simulation(const cli_call *call, const fitline_simulation *simulation) {
    if (!call->plot.path)
        return CLI_DONE;
    fitline_figure_options options = begin_figure(call);
    fitline_figure *figure = NULL;
    fitline_error error;
    fitline_status status = fitline_figure_of_simulation(simulation, &options, &figure, &error);
    return draw(call, status, figure, true, &error);
}

int cli_check_report(const cli_call *call, const char *report) {
    fitline_picture_format format = FITLINE_PICTURE_HTML;
    if (report &&
        (fitline_picture_format_of(report, &format, NULL) != FITLINE_OK || format != FITLINE_PICTURE_HTML))
        return cli_wrong_call("a report is a web page; end its name with .html");

    return cli_check_output(call, report);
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
int cli_draw_fit(const cli_call *call, const char *report, const fitline_model *model, fitline_data *data) {
    int plotted = plot_fit(call, model, data);
    int reported = write_report(call, report, model, data);
    return plotted == CLI_DONE ? reported : plotted;
}
