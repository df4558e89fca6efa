#include "search.h"

#include <stdlib.h>

#include "compare.h"
#include "results.h"

static int evaluate_points(const cli_call *call, fitline_objective *objective, double *values) {
    const fitline_settings *o = &call->settings;
    fitline_error error;
    fitline_status status = FITLINE_OK;
    for (size_t k = 0; k < o->at.count && status == FITLINE_OK; k++)
        status = fitline_objective_read_point(objective, o->at.items[k],
                                              values + k * fitline_objective_size(objective), &error);
    fitline_points points = {.values = values,
                             .count = o->at.count,
                             .gradient = o->descent.gradient,
                             .maximize = o->descent.rule.maximize,
                             .explain = o->explain};
    if (status == FITLINE_OK)
        status = fitline_objective_write(objective, &points, call->format, &cli_standard_output, &error);
    return status == FITLINE_OK ? cli_plot_points(call, objective, &points) : cli_exit_status(status, &error);
}

static int search_grid(const cli_call *call, const fitline_objective *objective, fitline_axis *axes) {
    const fitline_settings *o = &call->settings;
    fitline_error error;
    fitline_status status = FITLINE_OK;
    for (size_t i = 0; i < o->grid.count && status == FITLINE_OK; i++)
        status = fitline_axis_read(o->grid.items[i], &axes[i], &error);
    fitline_grid_options options = {.axes = axes,
                                    .axis_count = o->grid.count,
                                    .maximize = o->descent.rule.maximize,
                                    .run = o->descent.run};
    fitline_grid *grid = NULL;
    if (status == FITLINE_OK)
        status = fitline_grid_search(objective, &options, &grid, &error);
    if (status == FITLINE_OK)
        status = fitline_grid_write(grid, call->format, &cli_standard_output, &error);
    int exit_status = status == FITLINE_OK ? cli_plot_grid(call, grid) : cli_exit_status(status, &error);
    fitline_grid_destroy(grid);
    return exit_status;
}

static int show_descent(const cli_call *call, const fitline_descent *descent) {
    const fitline_settings *o = &call->settings;
    const fitline_descent_summary *summary = fitline_descent_result(descent);
    if (o->descent.log_every && call->format == FITLINE_TEXT)
        putchar('\n');
    fitline_error error;
    int status =
        cli_exit_status(fitline_descent_write(descent, call->format, &cli_standard_output, &error), &error);
    if (status != CLI_DONE || !summary->fell_short)
        return status;
    fflush(stdout);
    if (!call->shown->quiet)
        cli_warning(summary->verdict);
    return CLI_NOT_CONVERGED;
}

static int save_model(const cli_call *call, const fitline_descent *descent, fitline_data *data) {
    if (!call->shown->save && !call->shown->residuals)
        return CLI_DONE;
    if (fitline_descent_result(descent)->outcome == FITLINE_DIVERGED) {
        cli_warning("the descent diverged, so no model and no residuals were saved");
        return CLI_DONE;
    }
    fitline_model *model;
    fitline_error error;
    int status = cli_exit_status(fitline_descent_model(descent, &model, &error), &error);
    if (status == CLI_DONE)
        status = cli_save_residuals(call, model, data);
    if (status == CLI_DONE)
        status = cli_save_model(call, model);
    fitline_model_destroy(model);
    return status;
}

static int descend(const cli_call *call, fitline_objective *objective, fitline_data *data, double *start) {
    const fitline_settings *o = &call->settings;
    fitline_error error;
    fitline_status status =
        o->start ? fitline_objective_read_point(objective, o->start, start, &error) : FITLINE_OK;
    fitline_descent_options options = o->descent;
    options.start = start;
    if (options.log_every) /* JSON must be alone on standard output */
        options.log = call->format == FITLINE_JSON ? &cli_standard_error : &cli_standard_output;
    fitline_descent *descent = NULL;
    if (status == FITLINE_OK)
        status = fitline_minimize(objective, &options, &descent, &error);
    int exit_status =
        status == FITLINE_OK ? save_model(call, descent, data) : cli_exit_status(status, &error);
    if (exit_status == CLI_DONE)
        exit_status = show_descent(call, descent);
    if (exit_status == CLI_DONE || exit_status == CLI_NOT_CONVERGED) {
        int plotted = cli_plot_comparison(call, call->shown->compare, objective, &options, descent);
        exit_status = plotted == CLI_DONE ? exit_status : plotted;
    }
    fitline_descent_destroy(descent);
    return exit_status;
}

int cli_search(const cli_call *call, fitline_objective *objective, fitline_data *data) {
    const fitline_settings *o = &call->settings;
    for (size_t i = 0; !call->shown->quiet && fitline_objective_warning(objective, i); i++)
        cli_warning(fitline_objective_warning(objective, i));
    double *points = calloc(o->at.count + 1, fitline_objective_size(objective) * sizeof *points);
    fitline_axis *axes = calloc(o->grid.count + 1, sizeof *axes);
    int status;
    if (!points || !axes)
        status = cli_out_of_memory();
    else if (o->no_search)
        status = cli_plot_objective(call, objective);
    else if (o->at.count)
        status = evaluate_points(call, objective, points);
    else
        status = o->grid.count ? search_grid(call, objective, axes) : descend(call, objective, data, points);
    free(points);
    free(axes);
    return status;
}
