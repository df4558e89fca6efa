/* The tail is the incomplete beta function I(x; a, b), with a and b half the denominator's and the
 * numerator's degrees of freedom, and x = 1 / (1 + F b / a). That is x^a (1 - x)^b / (a B(a, b)) times a
 * continued fraction, which converges fast below x = (a + 1) / (a + b + 2). Above, it is 1 - I(1 - x; b, a).
 */
#include "inference/tails.h"

#include "inference/distributions.h"

enum { BATCH = 64 };

typedef struct {
    double a[BATCH], b[BATCH], x[BATCH], fractions[BATCH];
    double fronts[BATCH]; /* negative where the complement is found */
    size_t places[BATCH], count;
} batch;

static void add(batch *pending, size_t place, double f, double a, double b, double inverse_beta) {
    double odds = f * b / a, x = 1 / (1 + odds), rest = odds * x;
    double power = b == 0.5 ? sqrt(rest) : pow(rest, b);
    double front = exp(-a * log1p(odds)) * (power * inverse_beta);
    bool is_direct = x * (a + b + 2) < a + 1;
    size_t i = pending->count++;
    pending->a[i] = is_direct ? a : b;
    pending->b[i] = is_direct ? b : a;
    pending->x[i] = is_direct ? x : rest;
    pending->fronts[i] = (is_direct ? front : -front) / pending->a[i];
    pending->places[i] = place;
}

static void finish(batch *pending, const fl_kernels *kernels, double *tails) {
    kernels->beta_fractions(pending->a, pending->b, pending->x, fl_round_up(pending->count, FL_MAX_LANES),
                            pending->fractions);
    for (size_t i = 0; i < pending->count; i++)
        tails[pending->places[i]] =
            (signbit(pending->fronts[i]) != 0) + pending->fronts[i] * pending->fractions[i];
    pending->count = 0;
}

void fl_f_upper_tails(const double *f, int64_t numerator_df, const int64_t *denominator_df, size_t count,
                      fl_tail_constants *constants, const fl_kernels *kernels, double *tails) {
    batch pending = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t df = denominator_df[i];
        if (df > FL_MOST_QUICK_DF || !isfinite(f[i])) {
            tails[i] = fl_f_upper_tail(f[i], (double)numerator_df, (double)df);
            continue;
        }
        double a = (double)df / 2, b = (double)numerator_df / 2;
        if (constants->inverse_betas[df] == 0)
            constants->inverse_betas[df] = 1 / fl_beta(a, b);
        add(&pending, i, f[i], a, b, constants->inverse_betas[df]);
        if (pending.count == BATCH)
            finish(&pending, kernels, tails);
    }
    finish(&pending, kernels, tails);
}
