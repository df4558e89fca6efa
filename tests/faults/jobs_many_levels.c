/* A factor with enough levels for its dummies to be eliminated as one block. */
#include "faults/steps.h"

enum { LEVELS = 101, ROWS = 2 * LEVELS, CLUSTERS = 131 };

static fitline_status fit_rows(job_state *s, const char *formula, int rows, fitline_fit_options options,
                               fitline_error *error) {
    static _Thread_local double codes[4 * LEVELS], clusters[4 * LEVELS]; /* the table borrows them */
    for (int row = 0; row < rows; row++) {
        codes[row] = row % LEVELS;
        clusters[row] = row % CLUSTERS;
    }
    const fitline_column all[] = {{.name = "x", .values = long_x},
                                  {.name = "g", .values = codes},
                                  {.name = "c", .values = clusters},
                                  {.name = "y", .values = long_y}};
    FL_TRY(fitline_data_from_columns(all, FL_COUNT(all), rows, &s->data, error));
    FL_TRY(fit(s, formula, options, error));
    return note_estimates(s);
}

static fitline_status fit_many_levels(job_state *s, fitline_fit_options options, fitline_error *error) {
    return fit_rows(s, "y ~ x + factor(g)", ROWS, options, error);
}

JOB(many_levels_clustered) {
    fitline_inference_options inference = {
        .clusters = {"c"}, .test = "g", .anova = true, .anova_type = FITLINE_ANOVA_TYPE_2, .effects = true};
    FL_TRY(fit_many_levels(s, (fitline_fit_options){.inference = inference}, error));
    return save_load_and_predict(s, error);
}

JOB(a_slope_for_each_level_under_newey_west) {
    fitline_inference_options inference = {.errors = FITLINE_NEWEY_WEST, .anova = true, .diagnostics = true};
    return fit_rows(s, "y ~ x * factor(g)", 4 * LEVELS, (fitline_fit_options){.inference = inference}, error);
}

/* From a file, where the number of rows is not known beforehand. */
JOB(few_clusters_in_the_first_pass) {
    FL_TRY(fit(s, "y ~ x", (fitline_fit_options){.inference.clusters = {"firm"}}, error));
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

/* Some levels are separated, and the last dummy depends on the first term. */
JOB(many_levels_of_a_logit) {
    return fit_rows(s, "I(c %% 3 == 0) ~ I(g %% 2) + factor(g)", 4 * LEVELS,
                    (fitline_fit_options){.method.family = "binomial"}, error);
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
