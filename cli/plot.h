/* --plot and its options. A command prints its numbers first and then calls one of these, which does nothing
 * unless a picture was asked for. Each returns an exit status. */
#ifndef CLI_PLOT_H
#define CLI_PLOT_H

#include "command.h"
#include "fitline.h"

/* Refuses wrong options, before any work is done. */
int cli_check_pictures(const cli_call *call);

int cli_plot_points(const cli_call *call, fitline_objective *objective, const fitline_points *points);
int cli_plot_models(const cli_call *call, const fitline_model *const *models, size_t count,
                    const fitline_table_options *terms);
int cli_plot_grid(const cli_call *call, const fitline_grid *grid);
int cli_plot_descents(const cli_call *call, const fitline_descent *const *descents, size_t count);
int cli_plot_simulation(const cli_call *call, const fitline_simulation *simulation);
int cli_plot_data(const cli_call *call, const char *formula, fitline_data *data);
int cli_plot_objective(const cli_call *call, fitline_objective *objective);

/* The same for a fit, which may also have a report to write. */
int cli_draw_fit(const cli_call *call, const fitline_model *model, fitline_data *data);

#endif
