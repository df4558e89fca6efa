#include "search.h"

#include <errno.h>
#include <stdlib.h>

static bool asks_for_steps(const cli_search_options *o) {
    return o->method || o->start || o->trace || o->nesterov || o->rate.is_given || o->momentum.is_given ||
           o->probe.is_given || o->tolerance.is_given || o->spread.is_given || o->steps.is_given ||
           o->starts.is_given || o->log_every.is_given;
}

/* To the library 0 means the default, so a 0 that was typed must be caught here. */
static int check_above_zero(const cli_search_options *o) {
    const struct {
        const char *name;
        cli_number number;
    } amounts[] = {{"rate", o->rate},
                   {"h", o->h},
                   {"probe", o->probe},
                   {"tolerance", o->tolerance},
                   {"spread", o->spread},
                   {"batch", {o->batch.is_given, (double)o->batch.value}},
                   {"log-every", {o->log_every.is_given, (double)o->log_every.value}}};
    for (size_t i = 0; i < CLI_LENGTH(amounts); i++)
        if (amounts[i].number.is_given && amounts[i].number.value <= 0)
            return cli_wrong_call("--%s must be above 0", amounts[i].name);
    return CLI_DONE;
}

int cli_check_search(const cli_call *call) {
    const cli_search_options *o = call->own;
    if (o->at.count && o->grid.count)
        return cli_wrong_call("give --at or --grid, not both");
    if ((o->at.count || o->grid.count) && asks_for_steps(o))
        return cli_wrong_call("--%s takes no steps; to descend from a point, give it to --start",
                              o->at.count ? "at" : "grid");
    if (o->explain && !o->at.count)
        return cli_wrong_call("--explain needs a point: add --at");
    if (o->spread.is_given && !o->starts.is_given)
        return cli_wrong_call("--spread goes with --starts");
    int status = check_above_zero(o);
    return status == CLI_DONE ? cli_check_output(call, o->trace) : status;
}

static fitline_gradient_options gradient_options(const cli_search_options *o) {
    return (fitline_gradient_options){.differences = (fitline_differences)(o->gradient ? o->gradient - 1 : 0),
                                      .h = o->h.value};
}

/* The progress bar is for reading files. */
static fitline_run without_progress(const cli_call *call) {
    return (fitline_run){.threads = call->run.threads, .instructions = call->run.instructions};
}

static int evaluate_points(const cli_call *call, fitline_objective *objective, double *values) {
    const cli_search_options *o = call->own;
    fitline_error error;
    fitline_status status = FITLINE_OK;
    for (size_t k = 0; k < o->at.count && status == FITLINE_OK; k++)
        status = fitline_objective_read_point(objective, o->at.items[k],
                                              values + k * fitline_objective_size(objective), &error);
    fitline_points points = {.values = values,
                             .count = o->at.count,
                             .gradient = gradient_options(o),
                             .maximize = o->maximize,
                             .explain = o->explain};
    if (status == FITLINE_OK)
        status = fitline_objective_write(objective, &points, call->format, &cli_standard_output, &error);
    return cli_exit_status(status, &error);
}

static int show_grid(const cli_call *call, const fitline_grid *grid) {
    fitline_error error;
    return cli_exit_status(fitline_grid_write(grid, call->format, &cli_standard_output, &error), &error);
}

static int search_grid(const cli_call *call, const fitline_objective *objective, fitline_axis *axes) {
    const cli_search_options *o = call->own;
    fitline_error error;
    fitline_status status = FITLINE_OK;
    for (size_t i = 0; i < o->grid.count && status == FITLINE_OK; i++)
        status = fitline_axis_read(o->grid.items[i], &axes[i], &error);
    fitline_grid_options options = {
        .axes = axes, .axis_count = o->grid.count, .maximize = o->maximize, .run = without_progress(call)};
    fitline_grid *grid = NULL;
    if (status == FITLINE_OK)
        status = fitline_grid_search(objective, &options, &grid, &error);
    int exit_status = status == FITLINE_OK ? show_grid(call, grid) : cli_exit_status(status, &error);
    fitline_grid_destroy(grid);
    return exit_status;
}

static int write_standard_error(void *context, const char *bytes, size_t size) {
    (void)context;
    return fwrite(bytes, 1, size, stderr) == size ? 0 : errno;
}

/* JSON must be alone on standard output. */
static const fitline_writer *log_writer(const cli_call *call) {
    static const fitline_writer standard_error = {.write = write_standard_error};
    return call->format == FITLINE_JSON ? &standard_error : &cli_standard_output;
}

static fitline_descent_options descent_options(const cli_call *call, const double *start) {
    const cli_search_options *o = call->own;
    return (fitline_descent_options){.rule = {.method = o->method,
                                              .rate = o->rate.value,
                                              .momentum = o->momentum.value,
                                              .nesterov = o->nesterov,
                                              .maximize = o->maximize},
                                     .gradient = gradient_options(o),
                                     .start = start,
                                     .probe = o->probe.value,
                                     .batch = o->batch.value,
                                     .in_order = o->in_order,
                                     .fixed_steps = o->steps.is_given,
                                     .steps = o->steps.value,
                                     .tolerance = o->tolerance.value,
                                     .starts = o->starts.value,
                                     .spread = o->spread.value,
                                     .seed = (uint64_t)call->common.seed.value,
                                     .trace = o->trace,
                                     .log = o->log_every.is_given ? log_writer(call) : NULL,
                                     .log_every = o->log_every.value,
                                     .run = without_progress(call)};
}

static int show_descent(const cli_call *call, const fitline_descent *descent) {
    const cli_search_options *o = call->own;
    const fitline_descent_summary *summary = fitline_descent_result(descent);
    if (o->log_every.is_given && call->format == FITLINE_TEXT)
        putchar('\n');
    fitline_error error;
    int status =
        cli_exit_status(fitline_descent_write(descent, call->format, &cli_standard_output, &error), &error);
    if (status != CLI_DONE || !summary->fell_short)
        return status;
    fflush(stdout);
    if (!call->common.quiet)
        cli_warning(summary->verdict);
    return CLI_NOT_CONVERGED;
}

static int descend(const cli_call *call, fitline_objective *objective, double *start) {
    const cli_search_options *o = call->own;
    fitline_error error;
    fitline_status status =
        o->start ? fitline_objective_read_point(objective, o->start, start, &error) : FITLINE_OK;
    fitline_descent_options options = descent_options(call, start);
    fitline_descent *descent = NULL;
    if (status == FITLINE_OK)
        status = fitline_minimize(objective, &options, &descent, &error);
    int exit_status = status == FITLINE_OK ? show_descent(call, descent) : cli_exit_status(status, &error);
    fitline_descent_destroy(descent);
    return exit_status;
}

int cli_search(const cli_call *call, fitline_objective *objective) {
    const cli_search_options *o = call->own;
    for (size_t i = 0; !call->common.quiet && fitline_objective_warning(objective, i); i++)
        cli_warning(fitline_objective_warning(objective, i));
    double *points = calloc(o->at.count + 1, fitline_objective_size(objective) * sizeof *points);
    fitline_axis *axes = calloc(o->grid.count + 1, sizeof *axes);
    int status = CLI_FAILED;
    if (!points || !axes)
        cli_error("out of memory");
    else if (o->at.count)
        status = evaluate_points(call, objective, points);
    else
        status = o->grid.count ? search_grid(call, objective, axes) : descend(call, objective, points);
    free(points);
    free(axes);
    return status;
}
