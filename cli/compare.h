/* --compare: more descents from the same start, for one figure. */
#ifndef CLI_COMPARE_H
#define CLI_COMPARE_H

#include "plot.h"

/* Refuses a list that cannot be read, before any work is done. `list` may be NULL. Returns an exit status. */
int cli_check_comparison(const char *list);

/* Draws the descent, which `options` gave, with one more for each item of `list`. Returns an exit status. */
int cli_plot_comparison(const cli_call *call, const char *list, fitline_objective *objective,
                        const fitline_descent_options *options, const fitline_descent *descent);

#endif
