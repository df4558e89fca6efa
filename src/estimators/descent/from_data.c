/* A cost from a formula and data: one exact fit gives all that squared error needs. */
#include "base/vectors.h"
#include "estimators/descent/regression.h"
#include "estimators/descent/search_support.h"

static void copy_warnings(fitline_objective *objective, const fitline_model *model) {
    objective->warnings.arena = &objective->arena;
    for (size_t i = 0; i < model->data_warning_count; i++)
        fl_warn(&objective->warnings, "%s", model->warnings.entries[i].text);
}

static void name_coefficients(fitline_objective *objective, const fl_solution *solution) {
    objective->names = FL_NEW(&objective->arena, const char *, objective->size);
    for (size_t i = 0; objective->names && i < objective->size; i++) {
        const char *term = solution->names[i % solution->column_count];
        const char *response = solution->responses[i / solution->column_count].label;
        objective->names[i] = solution->response_count == 1
                                  ? term
                                  : fl_arena_format(&objective->arena, "%s:%s", response, term);
    }
}

/* Row j of the solution's root combines the design's columns into one of unit length, at right angles to
 * those before it, or into zero if column j is dependent. The same holds for the columns of R, which can
 * therefore be found one after another. */
static void find_factor_column(const fl_kernels *kernels, const fl_solution *solution, size_t j,
                               size_t stride, fl_dd_array columns) {
    fl_dd_array combination = fl_dd_from(solution->inverse_factor, j * solution->stride);
    fl_dd_array column = fl_dd_from(columns, j * stride);
    column.hi[j] = !solution->is_dropped[j];
    for (size_t k = 0; k < j; k++)
        kernels->add_multiple(fl_dd_negate(fl_dd_get(combination, k)), fl_dd_from(columns, k * stride),
                              fl_round_up(k + 1, FL_MAX_LANES), column);
    kernels->scale(fl_dd_divide(fl_dd_of(1), fl_dd_get(combination, j)), column,
                   fl_round_up(j + 1, FL_MAX_LANES));
}

static fitline_status fill_squares(fl_quadratic *q, const fl_kernels *kernels, const fl_solution *solution,
                                   fitline_error *error) {
    fl_arena arena = {0};
    fl_dd_array columns = {q->factor_columns, fl_vector(&arena, q->terms * q->stride)};
    FL_TRY(fl_arena_status(&arena, error));
    for (size_t j = 0; j < q->terms; j++)
        find_factor_column(kernels, solution, j, q->stride, columns);
    fl_arena_free(&arena);
    for (size_t k = 0; k < q->responses; k++) {
        const fl_response_fit *fit = &solution->responses[k];
        fl_copy(q->centre.hi + k * q->stride, fit->coefficients.hi, q->terms);
        fl_copy(q->centre.lo + k * q->stride, fit->coefficients.lo, q->terms);
        q->least += fit->residual_norm * fit->residual_norm;
    }
    return FITLINE_OK;
}

static fitline_status build(fitline_objective *objective, const char *formula, fitline_data *data,
                            const fitline_cost_options *options, fitline_error *error) {
    const fl_kernels *kernels;
    fitline_model *model;
    FL_TRY(fl_kernels_select(&options->run, &kernels, error));
    FL_TRY(fitline_fit(formula, data, &(fitline_fit_options){.where = options->where, .run = options->run},
                       &model, error));
    fl_arena_defer(&objective->arena, fl_owner_destroy, model);
    FL_TRY(fl_arena_status(&objective->arena, error));
    if (model->absorbed.label)
        return fl_fail(error, FITLINE_BAD_CALL, "only a fit can absorb a factor with |; add it as a term");
    fl_regression *r = objective->samples = FL_NEW(&objective->arena, fl_regression, 1);
    FL_TRY(fl_arena_status(&objective->arena, error));
    const fl_solution *solution = &model->solution;

    *r = (fl_regression){.kernels = kernels->descent,
                         .run = options->run,
                         .data = data,
                         .model = model,
                         .cost = options->cost,
                         .row_count = solution->rows,
                         .dropped_count = solution->incomplete,
                         .terms = solution->column_count,
                         .responses = solution->response_count,
                         .has_intercept = solution->has_intercept};
    r->run.instructions = kernels->name;
    objective->finite_sum = &fl_regression_finite_sum;
    objective->title = model->spec.formula;
    copy_warnings(objective, model);
    FL_TRY(fl_regression_begin(objective, error));
    name_coefficients(objective, solution);
    FL_TRY(fill_squares(&r->squares, kernels, solution, error));
    return fl_regression_complete(objective, error);
}

fitline_status fitline_objective_from_data(const char *formula, fitline_data *data,
                                           const fitline_cost_options *given, fitline_objective **out,
                                           fitline_error *error) {
    *out = NULL;
    const fitline_cost_options options = given ? *given : (fitline_cost_options){.cost = FITLINE_MSE};
    if ((unsigned)options.cost > FITLINE_MAE)
        return fl_fail(error, FITLINE_BAD_CALL, "the cost must be MSE, SSE, half MSE or MAE");
    FL_TRY(fl_data_keep(data, &options.run, error));
    fitline_objective *objective = fl_owner_create(sizeof *objective);
    if (!objective)
        return fl_no_memory(error);
    return fl_objective_finish(objective, build(objective, formula, data, &options, error), out, error);
}
