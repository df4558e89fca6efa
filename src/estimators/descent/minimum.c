#include "estimators/descent/minimum.h"

#include "base/vectors.h"
#include "estimators/table.h"

double fl_minimum_work(const fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    return 10 * (double)objective->size * (objective->work + 10 * (double)r->row_count);
}

/* A fit's penalty is added to half the mean squared error or deviance, which is another multiple of the cost.
 */
static fitline_method_options method_for(const fl_regression *r) {
    const char *family = r->cost == FITLINE_LOG_LOSS ? "binomial" : NULL;
    if (!r->penalty.name)
        return (fitline_method_options){.name = family ? NULL : "absolute", .family = family};
    bool is_mixed = strcmp(r->penalty.name, "elastic-net") == 0;
    return (fitline_method_options){.name = r->penalty.name,
                                    .family = family,
                                    .fixed_lambda = true,
                                    .lambda = r->penalty.lambda /
                                              (fl_slope_factor(r->cost) * r->loss_weight * r->total_weight),
                                    .l1_ratio = is_mixed ? r->penalty.l1_ratio : 0,
                                    .no_standardize = true};
}

fitline_status fl_find_minimum(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    if (r->minimum || r->is_separated || (r->cost == FITLINE_MAE && r->penalty.name))
        return FITLINE_OK;
    double *solution = fl_vector(&objective->arena, objective->size);
    FL_TRY(fl_arena_status(&objective->arena, error));
    const fl_training_set *rows = &r->training;
    fitline_fit_options options = {
        .weights = rows->weights, .where = rows->where, .run = r->run, .method = method_for(r)};
    if (!fl_choose_estimator(&options.method))
        return FITLINE_OK;
    fitline_model *model;
    fitline_status status = fitline_fit(rows->formula, rows->data, &options, &model, error);
    /* The rows of a log loss have been checked, so that only complete separation can be at fault. */
    r->is_separated = r->cost == FITLINE_LOG_LOSS &&
                      (status == FITLINE_OK ? fitline_model_estimate(model, 0)->n_separated > 0
                                            : status == FITLINE_BAD_DATA);
    if (status != FITLINE_OK || r->is_separated) {
        fitline_model_destroy(model);
        return r->is_separated ? FITLINE_OK : status;
    }
    bool is_same = model->solution.rows == r->least_squares->rows && model->solution.column_count == r->terms;
    bool is_solved = is_same;
    for (size_t k = 0; k < r->responses && is_solved; k++) {
        is_solved = fitline_model_estimate(model, k)->converged;
        fl_copy(solution + k * r->terms, model->solution.responses[k].coefficients.hi, r->terms);
    }
    fitline_model_destroy(model);
    if (!is_solved)
        return is_same ? FITLINE_OK : fl_fail_rows_changed(error);
    FL_TRY(fitline_objective_evaluate(objective, solution, NULL, &r->least_cost, NULL, error));
    r->minimum = solution;
    return FITLINE_OK;
}
