/* The fixed point of reweighted least squares under Huber's loss, the scale being renewed at each step.
 * On long data Newton's steps reach the same point sooner, and are taken for as long as they shrink. */
#include "estimators/robust/robust.h"
#include "linalg/order.h"

enum { MOST_STEPS = 5000, NEWTON_ROWS_PER_TERM = 200 };
static const double MEDIAN_PER_SIGMA = 0.6745;
static const double TOLERANCE = 1e-12; /* of the scale, in a typical row's fit */

typedef struct {
    const fl_robust *fit;
    bool is_newton;
} huber_pass;

static void sum_equations(const void *context, const fl_sweep_block *block) {
    const huber_pass *pass = context;
    const double *restrict residuals = pass->fit->residuals + block->first;
    double *restrict clipped = fl_sweep_scratch(block, 0), *restrict weights = fl_sweep_scratch(block, 1);
    double bound = FL_HUBER_K * pass->fit->scale, beyond = pass->is_newton ? 0 : 1;
    for (size_t i = 0; i < block->count; i++)
        weights[i] = bound / fl_larger(fabs(residuals[i]), bound);
    for (size_t i = 0; i < block->count; i++) {
        clipped[i] = weights[i] * residuals[i];
        weights[i] *= weights[i] < 1 ? beyond : 1;
    }
    fl_sweep_add_gradient(block, clipped);
    fl_sweep_add_gram(block, weights);
}

static void sum_losses(const void *context, const fl_sweep_block *block) {
    const fl_robust *fit = context;
    double bound = FL_HUBER_K * fit->scale, losses = 0, squares = 0;
    size_t inside = 0;
    for (size_t i = block->first; i < block->first + block->count; i++) {
        double size = fabs(fit->residuals[i]), clipped = fl_smaller(size, bound);
        losses += clipped * (size - clipped / 2);
        squares += clipped * clipped;
        inside += size <= bound;
    }
    block->sums->totals[0] += losses;
    block->sums->totals[1] += squares;
    block->sums->totals[2] += (double)inside;
}

/* Huber's own covariance, with its correction for few rows, as MASS's summary.rlm has it. */
static fitline_status judge(fl_robust *fit, fitline_error *error) {
    FL_TRY(fl_sweep_run(&fit->sweep, sum_losses, fit, false, error));
    const double *totals = fit->sweep.sums.totals;
    double n = (double)fit->rows.rows, p = (double)fit->terms, inside = totals[2] / n;
    double correction = 1 + p * (1 - inside) / ((n - 1) * inside);
    fit->objective = totals[0];
    fit->error_scale = sqrt(totals[1] / (n - p)) * correction / inside;
    if (!fit->wants_bread || fit->scale == 0)
        return FITLINE_OK;
    FL_TRY(fl_sweep_run(&fit->sweep, sum_equations, &(huber_pass){fit, true}, true, error));
    if (!fl_gram_factor_update(&fit->bread, &fit->sweep))
        fit->error_scale = NAN;
    return FITLINE_OK;
}

fitline_status fl_solve_huber(fl_robust *fit, fitline_error *error) {
    const fl_sweep_sums *sums = &fit->sweep.sums;
    size_t count = fit->rows.rows, terms = fit->terms;
    huber_pass pass = {fit, count >= NEWTON_ROWS_PER_TERM * (terms + 5)};
    double former = INFINITY;
    for (int steps = 0;; steps++) {
        FL_TRY(fl_robust_residuals(fit, error));
        fit->scale = fl_quantile_of(fit->residuals, count, true, 0.5, fit->scratch) / MEDIAN_PER_SIGMA;
        double enough = TOLERANCE * fit->scale * sqrt((double)count) +
                        0x1p-50 * sqrt(fl_dot(fit->point, fit->point, terms));
        fit->converged = fit->scale == 0 || former <= enough;
        if (fit->converged || steps == MOST_STEPS)
            return judge(fit, error);
        FL_TRY(fl_sweep_run(&fit->sweep, sum_equations, &pass, true, error));
        bool is_regular = fl_gram_factor_update(&fit->bread, &fit->sweep);
        fl_gram_factor_solve(&fit->bread, sums->vector);
        double size = sqrt(fl_dot(sums->vector, sums->vector, terms));
        fit->iterations++;
        if (pass.is_newton &&
            !(is_regular && size < 0.7 * former && size < 2 * fit->scale * sqrt((double)count))) {
            pass.is_newton = false;
            continue;
        }
        fl_add_scaled(fit->point, fit->point, 1, sums->vector, terms);
        former = size;
    }
}
