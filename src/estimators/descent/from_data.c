/* A cost from a formula and data: one exact fit gives all that squared error needs. */
#include "base/unicode.h"
#include "base/vectors.h"
#include "estimators/descent/load_samples.h"
#include "estimators/descent/logistic_design.h"
#include "estimators/descent/search_support.h"
#include "estimators/descent/validation.h"
#include "estimators/least_squares/least_squares.h"
#include "estimators/penalty/penalty.h"
#include "formula/learn.h"
#include "formula/sections.h"
#include "inference/summarize.h"

static void copy_warnings(fitline_objective *objective, const fitline_model *model) {
    objective->warnings.arena = &objective->arena;
    for (size_t i = 0; i < model->data_warning_count; i++)
        fl_warn(&objective->warnings, "%s", model->warnings.entries[i].text);
}

/* With fewer rows than terms, as when a cost is worked by hand, dependent terms are no news. */
static void warn_of_dependent_terms(fitline_objective *objective) {
    const fl_regression *r = fl_regression_of(objective);
    if (!r->penalty.name && r->row_count >= (int64_t)r->terms)
        fl_warn_of_columns(
            &(fl_solution){.column_count = r->terms, .names = r->model->solution.names},
            r->least_squares->is_dropped,
            "many points share each cost, as these terms are linear combinations of earlier ones",
            &objective->warnings);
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

/* Row j of the solution's inverse factor combines the design's columns into one of unit length, at right
 * angles to those before it, or into zero if column j is dependent. The same holds for the columns of R,
 * which can therefore be found one after another. */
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

static fitline_status fit_least_squares(fl_arena *arena, const fl_training_set *rows, const fitline_run *run,
                                        const fitline_model **out, fitline_error *error) {
    fitline_fit_options options = {.run = *run};
    fl_spec spec = {.formula = rows->formula, .weights = rows->weights, .where = rows->where};
    fitline_model *model;
    FL_TRY(fl_check_level(&options.level, error));
    FL_TRY(fl_learn(arena, &spec, rows->data, run, error));
    fl_fit_request request = {&fl_least_squares, &spec, &options, rows->data, .form = FL_TRIANGULAR};
    FL_TRY(fl_least_squares.fit(&request, &model, error));
    fl_arena_defer(arena, fl_owner_destroy, model);
    FL_TRY(fl_arena_status(arena, error));
    *out = model;
    return fl_model_summarize(model, run, NULL, error);
}

static fitline_status read_penalty(const fitline_cost_options *options, fl_cost_penalty *penalty,
                                   fitline_error *error) {
    static const fl_estimator *const penalties[] = {&fl_ridge, &fl_lasso, &fl_elastic_net};
    if (!options->penalty && (options->lambda != 0 || options->l1_ratio != 0))
        return fl_fail(error, FITLINE_BAD_CALL, "lambda and the l1 ratio need a penalty");
    if (!options->penalty)
        return FITLINE_OK;
    for (size_t i = 0; i < FL_COUNT(penalties); i++) {
        if (strcmp(options->penalty, penalties[i]->name) != 0)
            continue;
        fitline_method_options o = {
            .fixed_lambda = true, .lambda = options->lambda, .l1_ratio = options->l1_ratio};
        FL_TRY(penalties[i]->check(penalties[i], &o, error));
        if (o.lambda > 0)
            *penalty = (fl_cost_penalty){.name = penalties[i]->name,
                                         .lambda = o.lambda,
                                         .l1_ratio = o.l1_ratio,
                                         .lasso = o.lambda * o.l1_ratio,
                                         .ridge = o.lambda * (1 - o.l1_ratio)};
        return FITLINE_OK;
    }
    return fl_fail(error, FITLINE_BAD_CALL, "there is no penalty '%s'", fl_show(options->penalty).text);
}

static void take_design(fitline_objective *objective, const fitline_model *model) {
    fl_regression *r = fl_regression_of(objective);
    const fl_solution *solution = &model->solution;
    r->model = model;
    r->training = (fl_training_set){model->spec.formula, model->spec.weights, model->spec.where, r->data};
    r->row_count = solution->rows;
    r->dropped_count = solution->incomplete;
    r->terms = solution->column_count;
    r->responses = solution->response_count;
    r->has_intercept = solution->has_intercept;
    objective->title = model->spec.formula;
    copy_warnings(objective, model);
}

/* The rows are copied at once: the cost needs them, and only then is their number known. */
static fitline_status find_logistic_design(fitline_objective *objective, const fl_training_set *given,
                                           fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    fl_spec spec = {.formula = given->formula, .weights = given->weights, .where = given->where};
    fitline_model *model;
    FL_TRY(fl_learn(&objective->arena, &spec, r->data, &r->run, error));
    FL_TRY(fl_logistic_design(spec, r->data, &r->run, &model, error));
    fl_arena_defer(&objective->arena, fl_owner_destroy, model);
    FL_TRY(fl_arena_status(&objective->arena, error));
    take_design(objective, model);
    FL_TRY(fl_copy_samples(objective, r->data, (size_t)r->row_count, &r->rows, error));
    r->has_rows = true;
    r->row_count = model->solution.rows = (int64_t)r->rows.all.count;
    r->dropped_count = model->solution.incomplete = r->rows.incomplete;
    return r->row_count > 0 ? FITLINE_OK : fl_fail(error, FITLINE_BAD_DATA, "there is no complete row");
}

static fitline_status find_design(fitline_objective *objective, const char *formula,
                                  const fitline_cost_options *options, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    if (!r->data)
        return fl_fail(error, FITLINE_BAD_CALL, "a cost needs data");
    fl_formula_outline outline;
    FL_TRY(fl_outline_formula(formula, &outline, error));
    if (outline.has_instruments)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "instruments take two stages, not steps on one cost; use fit");
    if (outline.absorbs)
        return fl_fail(error, FITLINE_BAD_CALL, "only a fit can absorb a factor with |; add it as a term");
    fl_training_set given = {formula, options->weights, options->where, r->data};
    if (r->cost == FITLINE_LOG_LOSS)
        return find_logistic_design(objective, &given, error);
    const fitline_model *model;
    FL_TRY(fit_least_squares(&objective->arena, &given, &r->run, &model, error));
    take_design(objective, model);
    return FITLINE_OK;
}

static fitline_status build(fitline_objective *objective, const char *formula, fitline_data *data,
                            const fitline_cost_options *options, fitline_error *error) {
    const fl_kernels *kernels;
    FL_TRY(fl_kernels_select(&options->run, &kernels, error));
    fl_regression *r = objective->samples = FL_NEW(&objective->arena, fl_regression, 1);
    FL_TRY(fl_arena_status(&objective->arena, error));
    *r = (fl_regression){
        .kernels = kernels->descent, .run = options->run, .data = data, .cost = options->cost};
    r->run.instructions = kernels->name;
    objective->finite_sum = &fl_regression_finite_sum;
    FL_TRY(read_penalty(options, &r->penalty, error));
    FL_TRY(find_design(objective, formula, options, error));
    FL_TRY(fl_set_validation_aside(objective, options, error));
    const fitline_model *trained = r->model;
    if (r->has_rows) {
        FL_TRY(fl_tabulate_training_rows(objective, error));
        FL_TRY(fit_least_squares(&objective->arena, &r->training, &r->run, &trained, error));
    }
    r->least_squares = &trained->solution;
    warn_of_dependent_terms(objective);
    FL_TRY(fl_regression_begin(objective, error));
    name_coefficients(objective, &r->model->solution);
    FL_TRY(fill_squares(&r->squares, kernels, r->least_squares, error));
    return fl_regression_complete(objective, error);
}

fitline_status fitline_objective_from_data(const char *formula, fitline_data *data,
                                           const fitline_cost_options *given, fitline_objective **out,
                                           fitline_error *error) {
    *out = NULL;
    const fitline_cost_options options = given ? *given : (fitline_cost_options){.cost = FITLINE_MSE};
    if ((unsigned)options.cost > FITLINE_LOG_LOSS)
        return fl_fail(error, FITLINE_BAD_CALL, "the cost must be one of fitline_cost");
    if (!(options.holdout >= 0 && options.holdout < 1) || (options.holdout > 0 && options.validation))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "validate on a table, or on a share of the rows between 0 and 1, but not on both");
    FL_TRY(fl_data_keep(data, &options.run, error));
    fitline_objective *objective = fl_owner_create(sizeof *objective);
    if (!objective)
        return fl_no_memory(error);
    return fl_objective_finish(objective, build(objective, formula, data, &options, error), out, error);
}
