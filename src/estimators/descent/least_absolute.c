#include "estimators/descent/least_absolute.h"

#include "base/vectors.h"

double fl_least_absolute_work(const fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    return 10 * (double)objective->size * (objective->work + 10 * (double)r->row_count);
}

fitline_status fl_find_least_absolute(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    if (r->least_absolute)
        return FITLINE_OK;
    double *solution = fl_vector(&objective->arena, objective->size);
    FL_TRY(fl_arena_status(&objective->arena, error));
    const fl_spec *spec = &r->model->spec;
    fitline_robust_options options = {.loss = FITLINE_ABSOLUTE, .where = spec->where, .run = r->run};
    fitline_model *model;
    FL_TRY(fitline_fit_robust(spec->formula, r->data, &options, &model, error));
    bool is_same = model->solution.rows == r->row_count && model->solution.column_count == r->terms;
    bool is_solved = is_same;
    for (size_t k = 0; k < r->responses && is_solved; k++) {
        is_solved = fitline_model_estimate(model, k)->converged;
        fl_copy(solution + k * r->terms, model->solution.responses[k].coefficients.hi, r->terms);
    }
    fitline_model_destroy(model);
    if (!is_solved)
        return is_same ? FITLINE_OK : fl_fail_rows_changed(error);
    FL_TRY(fitline_objective_evaluate(objective, solution, NULL, &r->least_absolute_cost, NULL, error));
    r->least_absolute = solution;
    return FITLINE_OK;
}
