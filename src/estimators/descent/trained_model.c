/* The model at which a descent ended. */
#include "base/vectors.h"
#include "estimators/descent/descent.h"
#include "estimators/descent/regression.h"
#include "inference/summarize.h"
#include "optimize/result.h"

static int append(void *text, const char *bytes, size_t size) {
    fl_text_add_bytes(text, bytes, size);
    return 0;
}

/* The saved form holds all that a design has learnt from its data. */
static fitline_status copy_model(const fitline_model *model, fitline_model **out, fitline_error *error) {
    fl_text saved = {0};
    fitline_status status = fitline_model_to_bytes(model, &(fitline_writer){append, &saved}, error);
    if (status == FITLINE_OK)
        status = saved.failed ? fl_no_memory(error)
                              : fitline_model_from_bytes(saved.bytes, saved.size, out, error);
    fl_text_free(&saved);
    return status;
}

/* Residuals are those of least squares plus the change in the predictions, which is at right angles. */
static double training_norm(const fl_regression *r, size_t response, const double *coefficients) {
    const fl_quadratic *q = &r->squares;
    const double *centre = q->centre.hi + response * q->stride;
    double norm = r->least_squares->responses[response].residual_norm;
    for (size_t i = 0; i < r->terms; i++) {
        double change = 0;
        for (size_t j = i; j < r->terms; j++)
            change += q->factor[i * q->stride + j] * (coefficients[j] - centre[j]);
        norm = hypot(norm, change / sqrt(r->loss_weight));
    }
    return norm;
}

static double held_out_norm(const fl_regression *r, size_t response, const double *coefficients) {
    const fl_row_block *rows = &r->validation.rows.all;
    double squares = 0;
    for (size_t row = 0; r->validation.is_held_out && row < rows->count; row++) {
        const double *y = rows->y + row * rows->y_stride;
        double slopes =
            fl_dot(rows->x + row * rows->x_stride, coefficients + r->has_intercept, rows->columns);
        double residual = y[response] - slopes - (r->has_intercept ? coefficients[0] : 0);
        squares += (rows->has_weights ? y[rows->responses] : 1) * residual * residual;
    }
    return sqrt(squares);
}

static void fill_response(const fitline_descent *descent, size_t response, fl_response_fit *fit) {
    const fl_regression *r = fl_regression_of(descent->objective);
    const fitline_descent_summary *summary = &descent->summary;
    const double *coefficients = summary->point + response * r->terms;
    fl_copy(fit->coefficients.hi, coefficients, r->terms);
    fl_clear(fit->coefficients.lo, r->terms);
    fit->total_norm = hypot(fit->residual_norm, fit->explained_norm);
    fit->residual_norm =
        hypot(training_norm(r, response, coefficients), held_out_norm(r, response, coefficients));
    if (r->cost == FITLINE_LOG_LOSS) /* the moments are of the line, not of the probabilities */
        fit->total_norm = fit->residual_norm = NAN;
    fit->explained_norm = 0;
    fit->error_scale = NAN;
    fitline_estimate *statistics = &fit->statistics;
    statistics->converged = !summary->fell_short;
    statistics->iterations = summary->steps;
    statistics->objective = summary->value;
    if (r->penalty.name) {
        statistics->lambda = r->penalty.lambda;
        statistics->l1_ratio = r->penalty.l1_ratio;
    }
}

static fitline_status become_trained(fitline_model *model, const fitline_descent *descent,
                                     fitline_error *error) {
    const fl_regression *r = fl_regression_of(descent->objective);
    fl_solution *solution = &model->solution;
    model->estimator = solution->family ? &fl_logistic_descent : &fl_descent;
    solution->inverse_factor = (fl_dd_array){0};
    memset(solution->is_dropped, false, r->terms * sizeof *solution->is_dropped);
    model->warnings = (fl_warnings){.arena = &model->arena};
    if (r->validation.is_held_out)
        fl_warn(&model->warnings, "the statistics are of all the rows, of which the descent held out %zu",
                r->validation.rows.all.count);
    fl_model_begin_estimates(model);
    for (size_t k = 0; k < r->responses; k++)
        fill_response(descent, k, &solution->responses[k]);
    return fl_model_summarize(model, NULL, NULL, error);
}

fitline_status fitline_descent_model(const fitline_descent *descent, fitline_model **out,
                                     fitline_error *error) {
    *out = NULL;
    const fl_regression *r = fl_regression_of(descent->objective);
    if (!r)
        return fl_fail(error, FITLINE_BAD_CALL, "only a descent on the cost of a formula gives a model");
    if (descent->summary.outcome == FITLINE_DIVERGED)
        return fl_fail(error, FITLINE_BAD_DATA, "the descent diverged, and so gives no model");
    fitline_model *model = NULL;
    FL_TRY(copy_model(r->model, &model, error));
    return fl_owner_hand_over(become_trained(model, descent, error), model, out);
}
