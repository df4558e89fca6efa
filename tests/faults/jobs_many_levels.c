/* A factor with enough levels for its dummies to be eliminated as one block. */
#include "faults/steps.h"

enum { LEVELS = 101, ROWS = 2 * LEVELS };

static fitline_status fit_many_levels(job_state *s, fitline_fit_options options, fitline_error *error) {
    static _Thread_local double codes[ROWS]; /* the table borrows them */
    for (int row = 0; row < ROWS; row++)
        codes[row] = row % LEVELS;
    const fitline_column all[] = {
        {.name = "x", .values = long_x}, {.name = "g", .values = codes}, {.name = "y", .values = long_y}};
    FL_TRY(fitline_data_from_columns(all, FL_COUNT(all), ROWS, &s->data, error));
    FL_TRY(fit(s, "y ~ x + factor(g)", options, error));
    return note_estimates(s);
}

JOB(many_levels_with_robust_errors) {
    fitline_fit_options options = {.inference = {.errors = FITLINE_HC1, .diagnostics = true}};
    return fit_many_levels(s, options, error);
}

JOB(many_levels_saved) {
    FL_TRY(fit_many_levels(s, (fitline_fit_options){0}, error));
    return save_load_and_predict(s, error);
}

JOB(many_levels_of_a_quantile) {
    return fit_many_levels(s, (fitline_fit_options){.method.name = "quantile"}, error);
}

/* So many groups are kept as records, not as models. */
JOB(many_groups) {
    enum { GROUPS = 1000, GROUP_ROWS = 3 };
    static _Thread_local double codes[GROUPS * GROUP_ROWS];
    for (size_t row = 0; row < FL_COUNT(codes); row++)
        codes[row] = (double)(row % GROUPS);
    const fitline_column all[] = {
        {.name = "x", .values = long_x}, {.name = "g", .values = codes}, {.name = "y", .values = long_y}};
    FL_TRY(fitline_data_from_columns(all, FL_COUNT(all), FL_COUNT(codes), &s->data, error));
    FL_TRY(fit(s, "y ~ x", (fitline_fit_options){.by = "g"}, error));
    return save_load_and_predict(s, error);
}
