#include "estimators/descent/exact_solution.h"

#include "base/digits.h"
#include "base/vectors.h"
#include "estimators/descent/regression.h"

static const double SAME_VALUE = 1e-14;
/* A term this small beside the others is what the rounding of the data leaves of zero. */
static const double ZERO_SHARE = 1e-13;

/* The least squares solution that keeps `point`'s coefficients of dependent terms. */
static void least_squares_near(const fl_regression *r, const double *point, double *solution) {
    const fl_quadratic *q = &r->squares;
    for (size_t k = 0; k < r->responses; k++, point += r->terms, solution += r->terms) {
        const double *centre = q->centre.hi + k * q->stride;
        if (r->is_full_rank)
            fl_clear(solution, r->terms);
        for (size_t i = r->terms; !r->is_full_rank && i-- > 0;) {
            const double *row = q->factor + i * q->stride;
            double sum = fl_dot(row + i + 1, solution + i + 1, r->terms - i - 1);
            solution[i] = row[i] == 0 ? point[i] - centre[i] : -sum / row[i];
        }
        fl_add_scaled(solution, centre, 1, solution, r->terms);
    }
}

bool fl_has_exact_solution(const fitline_objective *objective) {
    const fl_regression *fit = fl_regression_of(objective);
    return fl_is_least_squares(fit) || fit->minimum;
}

static double least_cost(const fl_regression *fit) {
    return fl_is_least_squares(fit) ? fit->squares.least : fit->least_cost;
}

void fl_exact_solution(const fitline_objective *objective, const double *point, double *solution,
                       double *value) {
    const fl_regression *fit = fl_regression_of(objective);
    *value = least_cost(fit);
    if (fit->penalty.name) {
        fl_copy(solution, fit->minimum, objective->size);
        return;
    }
    least_squares_near(fit, point, solution);
    /* What was added to the centre changes no prediction, and so suits any loss. */
    for (size_t i = 0; fit->minimum && i < objective->size; i++) {
        double centre = fit->squares.centre.hi[i / fit->terms * fit->squares.stride + i % fit->terms];
        solution[i] = fit->minimum[i] + (solution[i] - centre);
    }
}

double fl_exact_solution_size(const fitline_objective *objective) {
    const fl_regression *fit = fl_regression_of(objective);
    return fl_largest(fit->squares.centre.hi, fl_packed_size(fit, FL_FOR_MOMENTS));
}

static double column_size(const fl_regression *fit, size_t term) {
    return fabs(fit->means[term]) + fit->deviations[term];
}

/* Each coefficient is measured against its own exact value. Zero has no size to be relative to, so there
 * the measure is the coefficient that would explain the response; but not under MAE, where outliers make
 * the response's standard deviation no measure of anything. */
static fl_evidence compare_response(const fl_regression *fit, size_t response, const double *point,
                                    const double *move, double tolerance) {
    double deviation = fit->response_deviations[response];
    double total = deviation;
    for (size_t j = 0; j < fit->terms; j++)
        total += fabs(point[j] + move[j]) * column_size(fit, j);
    fl_evidence evidence = FL_NEAR_SOLUTION;
    for (size_t j = 0; j < fit->terms; j++) {
        double exact = fabs(point[j] + move[j]);
        if (fabs(move[j]) <= tolerance * exact)
            continue;
        bool is_zero = fit->cost != FITLINE_MAE && exact * column_size(fit, j) <= ZERO_SHARE * total;
        if (!is_zero || !(fabs(move[j]) * column_size(fit, j) <= tolerance * deviation))
            return FL_NO_EVIDENCE;
        evidence = FL_NEAR_SOLUTION_WITH_ZEROS;
    }
    return evidence;
}

static fl_evidence compare_coefficients(const fl_regression *fit, const double *point, const double *move,
                                        double tolerance) {
    fl_evidence evidence = FL_NEAR_SOLUTION;
    for (size_t k = 0; k < fit->responses && evidence != FL_NO_EVIDENCE; k++) {
        fl_evidence own = compare_response(fit, k, point + k * fit->terms, move + k * fit->terms, tolerance);
        evidence = own == FL_NEAR_SOLUTION ? evidence : own;
    }
    return evidence;
}

/* The least absolute error may be shared by a whole face of points. An equal value does not show that the
 * point is on it, since one outlier can hide a long way in the value's rounding; a gradient of zero does. */
static bool has_zero_gradient(const fitline_objective *objective, const double *gradient, double *scratch) {
    fl_copy(scratch, gradient, objective->size);
    fl_gradient_to_standard(objective, scratch);
    return fl_largest(scratch, objective->size) <= SAME_VALUE;
}

fl_evidence fl_compare_with_exact(const fitline_objective *objective, const fl_state *state,
                                  const double *move, double tolerance, double *scratch) {
    const fl_regression *fit = fl_regression_of(objective);
    double least = least_cost(fit);
    double excess = state->value - least;
    double allowed = tolerance * least;
    if (fit->cost != FITLINE_MAE) {
        double error = tolerance * fl_largest(fit->response_deviations, fit->responses);
        allowed = fl_larger(allowed, error * error * fit->loss_weight * fit->total_weight);
    } else if (excess <= SAME_VALUE * least && has_zero_gradient(objective, state->gradient, scratch)) {
        return FL_LEAST_VALUE;
    }
    return excess <= allowed ? compare_coefficients(fit, state->point, move, tolerance) : FL_NO_EVIDENCE;
}

void fl_add_exact_verdict(fl_text *text, fl_evidence evidence, double tolerance) {
    if (evidence == FL_LEAST_VALUE)
        fl_text_add(text,
                    "The gradient is zero and the cost equals the exact minimum, which other points share.");
    else
        fl_text_format(text, "Every coefficient is within %s of the exact solution, relative to its size.",
                       fl_show_number(tolerance, 0).text);
    if (evidence == FL_NEAR_SOLUTION_WITH_ZEROS)
        fl_text_add(text, " Where that is zero, the tolerance is relative to the response.");
}
