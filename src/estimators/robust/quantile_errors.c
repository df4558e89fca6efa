/* Powell's kernel sandwich, with Hall and Sheather's bandwidth: quantreg's se = "ker". */
#include "estimators/robust/robust.h"
#include "inference/distributions.h"
#include "linalg/order.h"

typedef struct {
    const fl_robust *fit;
    double bandwidth;
} kernel_pass;

static double normal_quantile(double share) {
    return share == 0.5 ? 0 : copysign(fl_t_critical(fabs(2 * share - 1), INFINITY), share - 0.5);
}

static void sum_losses(const void *context, const fl_sweep_block *block) {
    const fl_robust *fit = context;
    const double *residuals = fit->residuals + block->first;
    double sum = 0, losses = 0;
    for (size_t i = 0; i < block->count; i++) {
        sum += residuals[i];
        losses += fl_larger(fit->tau * residuals[i], (fit->tau - 1) * residuals[i]);
    }
    block->sums->totals[0] += losses;
    block->sums->totals[1] += sum;
    block->sums->totals[2] += block->sweep->engine->dense->dot(residuals, residuals, block->count);
    fl_sweep_add_gram(block, NULL);
}

static void sum_densities(const void *context, const fl_sweep_block *block) {
    const kernel_pass *pass = context;
    const double *residuals = pass->fit->residuals + block->first;
    double *weights = fl_sweep_scratch(block, 0), factor = -0.5 / (pass->bandwidth * pass->bandwidth);
    for (size_t i = 0; i < block->count; i++)
        weights[i] = factor * residuals[i] * residuals[i];
    block->sweep->engine->dense->exp(weights, block->padded, weights);
    fl_sweep_add_gram(block, weights);
}

static double bandwidth_of(const fl_robust *fit, double deviation) {
    size_t count = fit->rows.rows;
    double tau = fit->tau, z = normal_quantile(tau), critical = normal_quantile(0.975);
    double density_squared = exp(-z * z) / (2 * M_PI);
    double h = cbrt(critical * critical * 1.5 * density_squared / (2 * z * z + 1) / (double)count);
    while (tau - h < 0 || tau + h > 1)
        h /= 2;
    double range = fl_quantile_of(fit->residuals, count, false, 0.75, fit->scratch) -
                   fl_quantile_of(fit->residuals, count, false, 0.25, fit->scratch);
    /* With half the rows on the fit, the range is only rounding. */
    double scale = range > 1e-13 * deviation ? fmin(deviation, range / 1.34) : deviation;
    return (normal_quantile(tau + h) - normal_quantile(tau - h)) * scale;
}

fitline_status fl_judge_quantile(fl_robust *fit, fitline_error *error) {
    const fl_sweep_sums *sums = &fit->sweep.sums;
    double n = (double)fit->rows.rows;
    FL_TRY(fl_sweep_run(&fit->sweep, sum_losses, fit, true, error));
    fit->objective = sums->totals[0];
    fit->meat = fl_duplicate(fit->arena, sums->gram.hi, fit->sweep.terms * fit->sweep.stride);
    fit->level_meat = fl_duplicate(fit->arena, sums->level_gram, fit->rows.levels * (fit->sweep.terms + 1));
    FL_TRY(fl_arena_status(fit->arena, error));
    fl_square_mirror(fit->meat, fit->sweep.terms, fit->sweep.stride);
    double deviation = sqrt((sums->totals[2] - sums->totals[1] * sums->totals[1] / n) / (n - 1));
    kernel_pass pass = {fit, bandwidth_of(fit, deviation)};
    FL_TRY(fl_sweep_run(&fit->sweep, sum_densities, &pass, true, error));
    bool is_regular = fl_gram_factor_update(&fit->bread, &fit->sweep);
    fit->error_scale = is_regular ? sqrt(2 * M_PI * fit->tau * (1 - fit->tau)) * pass.bandwidth : NAN;
    return FITLINE_OK;
}
