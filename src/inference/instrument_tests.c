#include "inference/instrument_tests.h"

#include "base/digits.h"
#include "base/unicode.h"
#include "inference/distributions.h"
#include "inference/summarize.h"
#include "inference/wald.h"

/* Staiger and Stock's rule of thumb. */
static const double WEAK_F = 10;
enum { SHOWN_DIGITS = 3 };

fitline_status fl_first_stage_model(const fitline_model *model, fitline_model **out, fitline_error *error) {
    const fl_first_stage *first = &model->first_stage;
    fitline_model *stages = fl_model_create(model->estimator, model->level);
    if (!stages)
        return fl_no_memory(error);
    size_t width = fl_design_width_of(&model->solution);
    stages->spec = model->spec;
    stages->absorbed = model->absorbed;
    stages->errors = model->errors;
    fl_solution *solution = &stages->solution;
    *solution = model->solution;
    solution->column_count = first->rank;
    solution->instrument_columns = width - first->rank;
    solution->whitening = first->whitening;
    solution->is_dropped = FL_NEW(&stages->arena, bool, first->rank);
    solution->response_count = first->count;
    solution->responses = FL_NEW(&stages->arena, fl_response_fit, first->count);
    stages->summaries = FL_NEW(&stages->arena, fitline_summary, first->count);
    for (size_t i = 0; i < first->count && !stages->arena.failed; i++) {
        stages->summaries[i] = fl_count_rows_and_rank(stages);
        double df = (double)stages->summaries[i].df_residual;
        solution->responses[i] =
            (fl_response_fit){.label = first->tests[i].term,
                              .variable = FL_NONE,
                              .coefficients = fl_dd_from(first->coefficients, i * (width + 1)),
                              .residual_norm = first->residual_norms[i],
                              .error_scale = df > 0 ? first->residual_norms[i] / sqrt(df) : NAN};
    }
    return fl_owner_hand_over(fl_arena_status(&stages->arena, error), stages, out);
}

static fitline_status test_stage(fl_arena *scratch, const fl_first_stage *first, const fitline_model *stages,
                                 size_t i, const fitline_run *run, fitline_error *error) {
    const fl_response_fit *fit = &stages->solution.responses[i];
    size_t size = first->excluded, included = first->rank - size;
    fl_wald wald;
    FL_TRY(fl_wald_init(&wald, scratch, size, fit->meat.matrix.lo != NULL, run, error));
    for (size_t j = 0; j < size; j++) {
        for (size_t k = j; k < size; k++)
            fl_wald_set(&wald, j, k,
                        fit->meat.matrix.hi ? fl_meat_at(&fit->meat, included + j, included + k)
                                            : fl_dd_of(j == k));
        fl_wald_set(&wald, j, size, fl_dd_of(first->coordinates[i * size + j] / fit->error_scale));
    }
    FL_TRY(fl_wald_solve(&wald, error));
    fitline_summary counts = fl_count_rows_and_rank(stages);
    fitline_first_stage *test = &first->tests[i];
    test->df = (int64_t)size;
    test->df_denominator = counts.df_test;
    test->f_value = fl_wald_f(&wald, &counts);
    test->p_value = fl_f_upper_tail(test->f_value, (double)size, (double)counts.df_test);
    return FITLINE_OK;
}

fitline_status fl_test_first_stages(fitline_model *model, const fitline_model *stages, const fitline_run *run,
                                    fitline_error *error) {
    for (size_t i = 0; i < model->first_stage.count; i++) {
        fl_arena scratch = {0};
        fitline_status status = test_stage(&scratch, &model->first_stage, stages, i, run, error);
        fl_arena_free(&scratch);
        FL_TRY(status);
        const fitline_first_stage *test = &model->first_stage.tests[i];
        if (test->f_value < WEAK_F)
            fl_warn(
                &model->warnings,
                "the instruments are weak for %s: the first stage's F is %s, under 10, so its estimate is "
                "biased and its tests mislead",
                fl_show(test->term).text, fl_show_number(test->f_value, SHOWN_DIGITS).text);
    }
    return fl_arena_status(&model->arena, error);
}

static double squared_ratio(double a, double b) {
    return fl_finite_or_nan((a / b) * (a / b));
}

void fl_summarize_instruments(const fitline_model *model, const fl_response_fit *fit,
                              fitline_summary *summary) {
    const fl_first_stage *first = &model->first_stage;
    summary->first_stage = first->tests;
    summary->first_stage_count = first->count;
    fitline_instrument_test *test = &summary->wu_hausman;
    test->df = (int64_t)first->controls;
    double df = (double)(summary->df_residual - test->df);
    double ratio = squared_ratio(fit->instrumented.control_norm, fit->instrumented.controlled_norm);
    test->statistic = test->df > 0 && df > 0 ? ratio * df / (double)test->df : NAN;
    test->p_value = fl_f_upper_tail(test->statistic, (double)test->df, df);
    test = &summary->sargan;
    test->df = (int64_t)(first->rank - fl_count_kept(&model->solution));
    ratio = squared_ratio(fit->instrumented.projected_norm, fit->residual_norm);
    test->statistic = test->df > 0 ? (double)summary->n * ratio : NAN;
    test->p_value = test->df > 0 ? fl_chi_squared_upper_tail(test->statistic, (double)test->df) : NAN;
}
