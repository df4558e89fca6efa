/* Tests equations in the coefficients jointly, by Wald's test and the delta method. */
#include <string.h>

#include "base/unicode.h"
#include "inference/covariance.h"
#include "inference/distributions.h"
#include "inference/equations.h"
#include "inference/inference.h"
#include "inference/wald.h"

/* An equation of which the others leave less than this share repeats them. */
static const double REPEATED = 1e-20;

/* Fills the form from orthonormal equations. */
static fitline_status fill_form(fl_arena *scratch, const fl_response_fit *fit, const fl_equations *e,
                                const fl_wald *wald, fitline_error *error) {
    size_t length = e->width - 1;
    double *vector = fl_vector(scratch, length);
    fl_dd_array image = fl_dd_array_create(scratch, fl_round_up(length, FL_MAX_LANES));
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t i = 0; i < e->count; i++) {
        const fl_dd *row = e->rows + i * e->width;
        for (size_t j = 0; j < length; j++)
            vector[j] = row[j].hi;
        bool has_variance = fl_meat_norm(wald->cholesky.kernels, &fit->meat, vector, length, image) > 0;
        fl_meat_times(wald->cholesky.kernels, &fit->meat, vector, length, image);
        for (size_t k = 0; k <= i && has_variance; k++) {
            fl_dd covariance = fl_dd_of(0);
            for (size_t j = 0; j < length; j++)
                covariance = fl_dd_add_product(covariance, fl_dd_of(e->rows[k * e->width + j].hi),
                                               fl_dd_get(image, j));
            fl_wald_set(wald, k, i, covariance);
        }
        fl_wald_set(wald, i, e->count, fl_dd_divide(row[length], fl_dd_of(fit->error_scale)));
    }
    return FITLINE_OK;
}

/* A lone equation has an estimate. `norm` is what its whitened derivatives had. */
static void estimate_equation(const fitline_model *model, size_t response, double level, double value,
                              double norm, const fl_wald *wald, fitline_test *test) {
    double variance = wald->cholesky.gram.hi[0];
    double critical = fl_t_critical(level, (double)model->summaries[response].df_test);
    test->estimate = value;
    test->std_error =
        model->solution.responses[response].error_scale * norm * sqrt(variance > 0 ? variance : NAN);
    test->conf_low = value - critical * test->std_error;
    test->conf_high = value + critical * test->std_error;
}

static fitline_status solve_equations(fl_arena *scratch, fl_row_source source, double level,
                                      const fl_equations *e, fl_wald *wald, fitline_test *test,
                                      fitline_error *error) {
    const fl_solution *solution = &source.model->solution;
    const fl_response_fit *fit = &solution->responses[source.response];
    size_t length = e->width - 1;
    double first_value = e->rows[length].hi, share = 1, norm = 0;
    for (size_t i = 0; i < e->count; i++)
        fl_whiten(solution, e->rows + i * e->width);
    for (size_t j = 0; j < length; j++)
        norm = hypot(norm, e->rows[j].hi);
    for (size_t i = 0; i < e->count && !(share < REPEATED); i++)
        fl_orthonormalize(e->rows, i, length, e->width, &share);
    if (share < REPEATED)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the hypothesis cannot be tested, as an equation has no coefficient, or repeats or "
                       "contradicts the others");
    FL_TRY(fl_wald_init(wald, scratch, e->count, fit->meat.matrix.lo != NULL, source.run, error));
    FL_TRY(fill_form(scratch, fit, e, wald, error));
    if (e->count == 1)
        estimate_equation(source.model, source.response, level, first_value, norm, wald, test);
    return fl_wald_solve(wald, error);
}

static fitline_status run_test(fl_arena *scratch, fl_row_source source, double level, const char *hypothesis,
                               fitline_test *test, fitline_error *error) {
    if (!fl_is_utf8(hypothesis, strlen(hypothesis)))
        return fl_fail(error, FITLINE_BAD_CALL, "the test is not UTF-8: %s", fl_show(hypothesis).text);
    const char *composed = fl_normalize(scratch, hypothesis, FL_COMPOSED);
    FL_TRY(fl_arena_status(scratch, error));
    fl_equations equations;
    FL_TRY(fl_read_equations(scratch, source.model, source.response, composed, &equations, error));
    *test = (fitline_test){.hypothesis = hypothesis, .df = (int64_t)equations.count};
    test->f_value = test->p_value = test->estimate = test->std_error = test->conf_low = test->conf_high = NAN;
    if (!source.model->solution.inverse_factor.hi)
        return FITLINE_OK;
    fl_wald wald;
    FL_TRY(equations.is_zeroed ? fl_wald_of_coefficients(scratch, &wald, source.model, source.response,
                                                         equations.is_zeroed, source.run, error)
                               : solve_equations(scratch, source, level, &equations, &wald, test, error));
    const fitline_summary *summary = &source.model->summaries[source.response];
    test->f_value = fl_wald_f(&wald, summary);
    test->p_value = fl_f_upper_tail(test->f_value, (double)test->df, (double)summary->df_test);
    return FITLINE_OK;
}

fitline_status fl_test_hypothesis(fl_arena *scratch, fitline_model *model, fl_row_source source,
                                  const char *hypothesis, fitline_error *error) {
    const char *copy = fl_arena_string(&model->arena, hypothesis);
    fitline_test *test = FL_NEW(&model->arena, fitline_test, 1);
    FL_TRY(fl_arena_status(&model->arena, error));
    FL_TRY(run_test(scratch, source, model->level, copy, test, error));
    if (isnan(test->f_value))
        fl_warn(&model->warnings, "the test has no value, as the covariance of its equations is singular or "
                                  "unknown; there may be too few clusters or rows");
    model->summaries[source.response].test = test;
    return FITLINE_OK;
}

fitline_status fitline_model_test(const fitline_model *model, size_t response, const char *hypothesis,
                                  const fitline_test_options *options, fitline_test *out,
                                  fitline_error *error) {
    FL_TRY(fl_model_require_response(model, response, error));
    if (!hypothesis || !out)
        return fl_fail(error, FITLINE_BAD_CALL, "a test needs a hypothesis, and a place for its result");
    FL_TRY(fl_model_require_covariance(model, error));
    double level = options && options->level != 0 ? options->level : model->level;
    FL_TRY(fl_check_level(&level, error));
    fl_row_source source = {.model = model, .response = response, .run = options ? &options->run : NULL};
    fl_arena scratch = {0};
    fitline_status status = run_test(&scratch, source, level, hypothesis, out, error);
    fl_arena_free(&scratch);
    return status;
}
