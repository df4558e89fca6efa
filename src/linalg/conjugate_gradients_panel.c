#include "linalg/conjugate_gradients_panel.h"

#include "base/vectors.h"
#include "platform/progress.h"

/* Once r'M^-1 r has fallen by this much, the residual that the steps carry along is mostly rounding. */
static const double MOST_REDUCTION = 1e-26;
/* A lower Rayleigh quotient is that of rounding in the null space. */
static const double LEAST_EIGENVALUE = 1e-12;
enum { UNJUDGED_STEPS = 2 }; /* the first steps say little of the rate */

typedef struct {
    fl_conjugate_gradients *cg;
    double *preconditioned, *direction, *image;
    double squares[FL_PANEL], first_squares[FL_PANEL]; /* r'M^-1 r */
    double lengths[FL_PANEL];                          /* p'Mp of the directions */
    bool is_active[FL_PANEL];
} iteration;

static void find_dots(const double *a, const double *b, size_t size, double *dots) {
    double sums[FL_PANEL] = {0};
    for (size_t i = 0; i < size; i++, a += FL_PANEL, b += FL_PANEL)
        for (size_t k = 0; k < FL_PANEL; k++)
            sums[k] += a[k] * b[k];
    fl_copy(dots, sums, FL_PANEL);
}

/* out = a + factors * b */
static void add_multiples(double *out, const double *a, const double *factors, const double *b, size_t size) {
    double own[FL_PANEL], row[FL_PANEL];
    fl_copy(own, factors, FL_PANEL);
    for (size_t at = 0; at < size * FL_PANEL; at += FL_PANEL) {
        for (size_t k = 0; k < FL_PANEL; k++)
            row[k] = a[at + k] + own[k] * b[at + k];
        fl_copy(out + at, row, FL_PANEL);
    }
}

/* Returns whether any system is still active. */
static bool judge(iteration *it) {
    fl_conjugate_gradients *cg = it->cg;
    bool goes_on = false;
    for (size_t k = 0; k < FL_PANEL; k++) {
        double norm = sqrt(fmax(it->squares[k], 0));
        cg->errors[k] = norm / sqrt(cg->least_eigenvalue);
        it->is_active[k] &= cg->errors[k] > cg->tolerances[k] && norm > cg->noise[k] &&
                            it->squares[k] > MOST_REDUCTION * it->first_squares[k];
        goes_on |= it->is_active[k];
    }
    return goes_on;
}

static fitline_status move(iteration *it, fitline_error *error) {
    fl_conjugate_gradients *cg = it->cg;
    double curvatures[FL_PANEL], forward[FL_PANEL], backward[FL_PANEL];
    FL_TRY(cg->multiply(cg->context, it->direction, it->image, error));
    find_dots(it->direction, it->image, cg->size, curvatures);
    for (size_t k = 0; k < FL_PANEL; k++) {
        it->is_active[k] &= curvatures[k] > 0;
        forward[k] = it->is_active[k] ? it->squares[k] / curvatures[k] : 0;
        backward[k] = -forward[k];
        if (it->is_active[k])
            cg->least_eigenvalue =
                fmax(fmin(cg->least_eigenvalue, curvatures[k] / it->lengths[k]), LEAST_EIGENVALUE);
    }
    add_multiples(cg->solution, cg->solution, forward, it->direction, cg->size);
    add_multiples(cg->residual, cg->residual, backward, it->image, cg->size);
    return fl_check_cancelled(cg->run, error);
}

static void turn(iteration *it) {
    fl_conjugate_gradients *cg = it->cg;
    double squares[FL_PANEL], ratios[FL_PANEL];
    cg->precondition(cg->context, cg->residual, it->preconditioned);
    find_dots(cg->residual, it->preconditioned, cg->size, squares);
    for (size_t k = 0; k < FL_PANEL; k++) {
        ratios[k] = it->is_active[k] && it->squares[k] > 0 ? squares[k] / it->squares[k] : 0;
        it->lengths[k] = squares[k] + ratios[k] * ratios[k] * it->lengths[k];
        it->squares[k] = squares[k];
    }
    add_multiples(it->direction, it->preconditioned, ratios, it->direction, cg->size);
}

/* The largest share of its residual that the steps so far have left to a system, on average each. */
static double slowest_rate(const iteration *it) {
    double left = 0;
    for (size_t k = 0; k < FL_PANEL; k++)
        left = it->is_active[k] ? fmax(left, it->squares[k] / it->first_squares[k]) : left;
    return pow(left, 0.5 / (double)it->cg->steps);
}

fitline_status fl_conjugate_gradients_run(fl_conjugate_gradients *cg, fitline_error *error) {
    size_t count = cg->size * FL_PANEL;
    iteration it = {.cg = cg,
                    .preconditioned = cg->scratch,
                    .direction = cg->scratch + count,
                    .image = cg->scratch + 2 * count};
    fl_clear(it.direction, count);
    turn(&it);
    fl_copy(it.first_squares, it.squares, FL_PANEL);
    memset(it.is_active, true, sizeof it.is_active);
    for (cg->steps = 0; !(cg->is_solved = !judge(&it)) && cg->steps < cg->most_steps; cg->steps++) {
        if (cg->slowest_rate > 0 && cg->steps >= UNJUDGED_STEPS && slowest_rate(&it) > cg->slowest_rate)
            break;
        FL_TRY(move(&it, error));
        turn(&it);
    }
    return FITLINE_OK;
}
