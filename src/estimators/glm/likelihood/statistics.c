/* The sums that only the last pass needs: for the dispersion, the likelihood and the null model. */
#include <float.h>

#include "estimators/glm/likelihood/block.h"

/* log(n!) - (n log n - n), which is all of a factorial that a deviance leaves out. Stirling's series to the
 * eleventh power has every digit from 15 on, and a smaller n is first raised by n! = (n + 1)! / (n + 1). */
static double factorial_rest(double n) {
    static const double series[] = {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                    1.0 / 1260,      -1.0 / 360, 1.0 / 12};
    const double least_for_series = 15;
    if (n <= 0)
        return 0;
    double raised = n, product = 1, sum = 0;
    while (raised < least_for_series)
        product *= ++raised;
    for (size_t i = 0; i < FL_COUNT(series); i++)
        sum = sum / (raised * raised) + series[i];
    double rest = log(2 * M_PI * raised) / 2 + sum / raised;
    return raised == n ? rest : rest + (raised * log(raised) - raised - log(product)) - (n * log(n) - n);
}

void fl_fill_factorial_rests(double rests[FL_TABLED_COUNTS]) {
    for (int n = 0; n < FL_TABLED_COUNTS; n++)
        rests[n] = factorial_rest(n);
}

double fl_factorial_rest(const double *rests, double n) {
    bool is_tabled = n < FL_TABLED_COUNTS && n == (int)n;
    return is_tabled ? rests[(int)n] : factorial_rest(n);
}

double fl_saturated_binomial(const double *rests, double share, double weight, double trials) {
    if (share * (1 - share) == 0 || weight == 0)
        return 0;
    return weight / trials *
           (fl_factorial_rest(rests, trials) - fl_factorial_rest(rests, trials * share) -
            fl_factorial_rest(rests, trials - trials * share));
}

double fl_gamma_log_likelihood(double deviance, double weight, double saturated) {
    double shape = weight / deviance;
    return weight * (log(shape) - factorial_rest(shape) - 0.5) + saturated;
}

static double saturated_binomial(const fl_glm_block *b, const double *weights) {
    const double *y = b->rows.outcomes.response, *trials = b->rows.outcomes.trials;
    double sum = 0;
    for (size_t row = 0; weights && row < b->rows.count; row++)
        sum += fl_saturated_binomial(b->likelihood->factorial_rests, y[row], weights[row],
                                     trials ? trials[row] : weights[row]);
    return sum;
}

static double saturated(const fl_glm_block *b, const double *weights) {
    const double *y = b->rows.outcomes.response;
    fl_distribution distribution = b->likelihood->family->distribution;
    if (distribution == FL_BINOMIAL)
        return saturated_binomial(b, weights);
    for (size_t row = 0; row < b->rows.count; row++)
        b->spare.hi[row] = distribution == FL_POISSON
                               ? fl_factorial_rest(b->likelihood->factorial_rests, y[row])
                               : log(y[row]);
    return -fl_block_total(b, weights, b->spare.hi);
}

static void add_residuals(const fl_glm_block *b, const double *weights, fl_glm_sums *sums) {
    const fl_likelihood *l = b->likelihood;
    const double *y = b->rows.outcomes.response;
    double *squares = b->spare.hi;
    size_t count = b->rows.count;
    /* A squared Pearson residual is the squared score over its expected information. */
    for (size_t row = 0; l->family->estimates_dispersion && row < count; row++)
        squares[row] = b->scores[row] / fl_larger(b->information[row], DBL_MIN) * b->scores[row];
    if (l->family->estimates_dispersion)
        fl_add_to_sum(sums->totals, FL_PEARSON, fl_block_total(b, NULL, squares));
    b->kernels->family->inverse_link(l->link, b->predictors, count, squares, NULL);
    for (size_t row = 0; row < count; row++)
        squares[row] = (y[row] - squares[row]) * (y[row] - squares[row]);
    for (size_t row = 0; weights && row < count; row++)
        squares[row] = weights[row] > 0 ? squares[row] : 0;
    fl_add_to_sum(sums->totals, FL_SQUARED_ERRORS, fl_block_total(b, weights, squares));
}

void fl_block_add_statistics(const fl_glm_block *b, const double *weights, fl_glm_sums *sums) {
    const fl_likelihood *l = b->likelihood;
    const double *y = b->rows.outcomes.response;
    if (fl_is_multinomial(l->family)) {
        for (size_t row = 0; row < b->rows.count; row++)
            sums->class_weights.hi[(size_t)y[row]] += weights ? weights[row] : 1;
        return;
    }
    add_residuals(b, weights, sums);
    if (l->family->has_likelihood)
        fl_add_to_sum(sums->totals, FL_SATURATED, saturated(b, weights));
    double predictor = fl_link_of(l->family->link, l->mean);
    for (size_t row = 0; row < b->rows.count; row++)
        b->spare.hi[row] = predictor;
    fl_family_rows rows = {l->family->distribution, l->family->link, b->rows.count, b->spare.hi, y, weights,
                           .is_observed = false};
    fl_add_to_sum(sums->totals, FL_DEVIANCE_OF_MEAN, b->kernels->family->evaluate(&rows));
}
