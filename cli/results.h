/* What `fit`, `curve` and `merge` do with their results. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "command.h"

/* These return exit statuses. Those that save do nothing unless the call asks for it. */
int cli_save_moments(const cli_call *call, const fitline_moments *moments);
int cli_save_model(const cli_call *call, const fitline_model *model);
int cli_save_residuals(const cli_call *call, const fitline_model *model, fitline_data *data);
int cli_save_fixed_effects(const cli_call *call, const fitline_model *model);
int cli_solve_moments(const cli_call *call, const fitline_moments *moments, fitline_model **model);
/* Saves the model, and prints it and its warnings. */
int cli_deliver_model(const cli_call *call, const fitline_model *model);
/* `status`, unless that is success and a solver stopped short. */
int cli_convergence_status(int status, const fitline_model *model);

#endif
