/* A model's rows, rank and degrees of freedom. */
#include <math.h>

#include "inference/summarize.h"
#include "model/estimator.h"

fitline_summary fl_count_rows_and_rank(const fitline_model *model) {
    const fl_solution *solution = &model->solution;
    const fl_absorbed *absorbed = &model->absorbed;
    int64_t levels = 0, kept = (int64_t)(fl_count_kept(solution) - solution->undetermined);
    for (size_t f = 0; f < absorbed->factor_count; f++)
        levels += absorbed->factors[f].levels;
    fitline_summary s = {.n = solution->rows,
                         .n_dropped = solution->incomplete,
                         .rank = levels - absorbed->redundant + kept,
                         .coefficient_count = solution->column_count - fl_first_listed(model),
                         .errors = model->errors,
                         .cluster_counts = {model->cluster_counts[0], model->cluster_counts[1]},
                         .absorbed_levels = levels,
                         .absorbed = absorbed->factors,
                         .absorbed_count = absorbed->factor_count,
                         .n_singletons = absorbed->singletons,
                         .components = absorbed->components,
                         .stopped_short = absorbed->stopped_short};
    int64_t left = s.n - kept - fl_absorbed_coefficients(absorbed, false);
    s.sigma = s.r_squared = s.adj_r_squared = s.r_squared_within = NAN;
    s.f_statistic = s.log_likelihood = s.aic = s.bic = NAN;
    if (fl_estimator_has(model->estimator, FL_STANDARD_ERRORS))
        s.df_test = s.df_residual = left > 0 ? left : 0;
    if (s.cluster_counts[0] > 0)
        s.df_test = s.cluster_counts[0] - 1;
    if (s.cluster_counts[1] > 0 && s.cluster_counts[1] < s.cluster_counts[0])
        s.df_test = s.cluster_counts[1] - 1;
    s.has_family = solution->family != NULL;
    if (solution->family && !solution->family->estimates_dispersion)
        s.df_test = FITLINE_NORMAL_DF;
    if (model->shows_ratios)
        s.ratio_name = fl_ratio_name(solution->family, solution->link);
    return s;
}
