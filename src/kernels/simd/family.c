/* From a linear predictor and a response to the deviance and its first two derivatives. Tails are taken in
 * logarithms and ratios, so that none overflows and no probability is taken away from 1. */
#include <float.h>

#include "kernels/family_kernels.h"
#include "kernels/simd/elementary.h"
#include "kernels/simd/text_vector.h"

/* A mean m as a function of the predictor. */
typedef struct {
    reals mean;
    reals log_excess; /* log(m / mean): 0 unless `mean` was held above underflow */
    reals rate, bend; /* m' / m and m'' / m' */
} link_values;

/* The log of the chance of one outcome, the size of its slope, and minus its second derivative. */
typedef struct {
    reals chance, log, rate, curvature;
} outcome;

typedef struct {
    outcome success, failure;
    integers is_valid;
} trial;

typedef struct {
    reals deviance, score, expected, observed;
    integers is_valid;
} contribution;

FL_INLINE outcome either_outcome(integers condition, outcome a, outcome b) {
    return (outcome){either(condition, a.chance, b.chance), either(condition, a.log, b.log),
                     either(condition, a.rate, b.rate), either(condition, a.curvature, b.curvature)};
}

FL_INLINE trial symmetric_trial(reals predictor, outcome likely, outcome unlikely) {
    integers is_positive = predictor > 0;
    return (trial){either_outcome(is_positive, likely, unlikely),
                   either_outcome(is_positive, unlikely, likely), ~(integers){0}};
}

FL_INLINE trial logit_trial(reals predictor) {
    reals size = magnitude(predictor), odds = normal_exponential(at_least(-size, -NORMAL_EXPONENT));
    reals likely = 1 / (1 + odds), unlikely = odds * likely, log = -log_one_plus(odds);
    return symmetric_trial(predictor, (outcome){likely, log, unlikely, likely * unlikely},
                           (outcome){unlikely, log - size, likely, likely * unlikely});
}

FL_INLINE trial probit_trial(reals predictor) {
    const double log_root_two_pi = 0.91893853320467274178;
    reals size = magnitude(predictor), ratio = mills_ratio(size);
    reals log_density = multiply_add(-0.5 * size, size, splat(-log_root_two_pi));
    reals density = normal_exponential(at_least(log_density, -NORMAL_EXPONENT));
    reals tail = density * ratio, hazard = 1 / ratio, rate = density / (1 - tail);
    /* Far out, hazard - size cancels, and the curvature is 1 to eight digits. */
    reals curvature = either(size > 1e4, splat(1), hazard * (hazard - size));
    return symmetric_trial(predictor, (outcome){1 - tail, log_one_plus(-tail), rate, rate * (rate + size)},
                           (outcome){tail, log_density + logarithm(ratio), hazard, curvature});
}

FL_INLINE trial cloglog_trial(reals predictor) {
    reals floored = at_least(predictor, -NORMAL_EXPONENT);
    reals hazard = normal_exponential(at_most(floored, NORMAL_EXPONENT));
    reals bounded = at_most(hazard, NORMAL_EXPONENT / 2);
    reals chance = -exponential_less_one(-bounded), survival = normal_exponential(-bounded);
    reals rate = bounded * survival / chance;
    reals log = log_ratio(chance, splat(1), -survival) + (predictor - floored);
    return (trial){{chance, log, rate, at_least(rate * ((rate - 1) + bounded), 0)},
                   {survival, -hazard, hazard, hazard},
                   ~(integers){0}};
}

FL_INLINE link_values plain_link(fl_link link, reals predictor) {
    if (link == FL_IDENTITY)
        return (link_values){predictor, {0}, 1 / predictor, {0}};
    if (link == FL_INVERSE) {
        reals mean = 1 / predictor;
        return (link_values){mean, {0}, -mean, -2 * mean};
    }
    reals floored = at_least(predictor, -NORMAL_EXPONENT);
    reals mean = normal_exponential(at_most(floored, NORMAL_EXPONENT));
    return (link_values){either(predictor > NORMAL_EXPONENT, splat(INFINITY), mean), predictor - floored,
                         splat(1), splat(1)};
}

FL_INLINE trial plain_trial(fl_link link, reals predictor) {
    link_values m = plain_link(link, predictor);
    reals rest = 1 - m.mean, rate = m.rate * m.mean / rest;
    return (trial){{m.mean, logarithm(m.mean) + m.log_excess, m.rate, m.rate * (m.rate - m.bend)},
                   {rest, log_one_plus(-m.mean), rate, rate * (rate + m.bend)},
                   (m.mean > 0) & (rest > 0)};
}

FL_INLINE trial trial_of(fl_link link, reals predictor) {
    if (link == FL_LOGIT)
        return logit_trial(predictor);
    if (link == FL_PROBIT)
        return probit_trial(predictor);
    return link == FL_CLOGLOG ? cloglog_trial(predictor) : plain_trial(link, predictor);
}

/* The log-likelihood of shares that are predicted exactly. */
static reals saturated(reals y) {
    return y * logarithm(at_least(y, DBL_MIN)) + (1 - y) * log_ratio(at_least(1 - y, DBL_MIN), splat(1), -y);
}

FL_INLINE contribution binomial(fl_link link, reals predictor, reals y) {
    trial t = trial_of(link, predictor);
    reals rest = 1 - y, log = multiply_add(y, t.success.log, rest * t.failure.log);
    if (nonzero_lanes((words)(y * rest != 0)))
        log -= saturated(y);
    reals expected = t.success.rate * t.failure.rate;
    if (link == FL_CLOGLOG) /* the first rate was held above underflow, and so must the second be below */
        expected = t.success.rate * at_most(t.failure.rate, NORMAL_EXPONENT);
    reals observed = link == FL_LOGIT ? expected : y * t.success.curvature + rest * t.failure.curvature;
    return (contribution){-2 * log, y * t.success.rate - rest * t.failure.rate, expected, observed,
                          t.is_valid};
}

FL_INLINE contribution poisson(fl_link link, reals predictor, reals y) {
    link_values m = plain_link(link, predictor);
    /* A count of 0 needs no logarithm, and a stand-in near 0 would make slow, subnormal differences. */
    reals gap = y - m.mean, log = log_ratio(either(y < DBL_MIN, splat(1), y), m.mean, gap) - m.log_excess;
    reals expected = m.rate * m.rate * m.mean;
    return (contribution){2 * (y * log - gap), m.rate * gap, expected,
                          expected + m.rate * gap * (m.rate - m.bend), (m.mean > 0) & (m.mean <= DBL_MAX)};
}

FL_INLINE contribution gamma_contribution(fl_link link, reals predictor, reals y) {
    link_values m = plain_link(link, predictor);
    reals gap = y - m.mean, excess = gap / m.mean, log = log_ratio(y, m.mean, gap) - m.log_excess;
    reals expected = m.rate * m.rate;
    reals observed = link == FL_LOG ? y / m.mean : expected + m.rate * excess * (2 * m.rate - m.bend);
    return (contribution){2 * (excess - log), m.rate * excess, expected, observed,
                          (m.mean > 0) & (m.mean <= DBL_MAX)};
}

FL_INLINE reals load_rows(const double *values, size_t at, size_t count) {
    return at + LANES <= count ? load(values + at) : load_some(values + at, count > at ? count - at : 0);
}

/* Zeros past the last row. */
FL_INLINE reals load_weights(const double *weights, size_t at, size_t count) {
    static const double ones[FL_MAX_LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
    return weights ? load_rows(weights, at, count) : load_rows(ones, 0, count > at ? count - at : 0);
}

FL_INLINE reals weigh(reals weights, reals values) {
    return either(weights == 0, (reals){0}, weights * values);
}

FL_INLINE double evaluate_as(const fl_family_rows *given, fl_distribution distribution, fl_link link) {
    const fl_family_rows rows = *given;
    reals total = {0};
    for (size_t i = 0; i < fl_round_up(rows.count, FL_MAX_LANES); i += LANES) {
        for (size_t lane = 0; lane < LANES && rows.ahead; lane++)
            __builtin_prefetch(rows.ahead + (i + lane) * FL_AHEAD_BYTES, 0, 2);
        reals predictor = load_rows(rows.predictor, i, rows.count);
        reals y = load_rows(rows.response, i, rows.count), w = load_weights(rows.weights, i, rows.count);
        contribution c = distribution == FL_BINOMIAL  ? binomial(link, predictor, y)
                         : distribution == FL_POISSON ? poisson(link, predictor, y)
                                                      : gamma_contribution(link, predictor, y);
        reals deviance = weigh(w, either(c.is_valid, c.deviance, splat(INFINITY)));
        total += deviance;
        if (rows.deviance)
            store(rows.deviance + i, deviance);
        if (rows.score)
            store(rows.score + i, weigh(w, c.score));
        if (rows.information)
            store(rows.information + i, weigh(w, rows.is_observed ? c.observed : c.expected));
    }
    double sum = sum_of_lanes(total);
    return isnan(sum) ? INFINITY : sum;
}

/* The common cases have loops of their own, free of tests. */
static double evaluate(const fl_family_rows *rows) {
    if (rows->distribution == FL_BINOMIAL && rows->link == FL_LOGIT)
        return evaluate_as(rows, FL_BINOMIAL, FL_LOGIT);
    if (rows->distribution == FL_POISSON && rows->link == FL_LOG)
        return evaluate_as(rows, FL_POISSON, FL_LOG);
    return evaluate_as(rows, rows->distribution, rows->link);
}

static void inverse_link(fl_link link, const double *predictor, size_t count, double *mean, double *slope) {
    for (size_t i = 0; i < fl_round_up(count, FL_MAX_LANES); i += LANES) {
        reals x = load_rows(predictor, i, count), is_row = load_weights(NULL, i, count), value, rise;
        if (link < FL_LOG) {
            outcome success = trial_of(link, x).success;
            value = success.chance;
            rise = value * success.rate;
        } else {
            value = link == FL_LOG ? exponential(x) : link == FL_INVERSE ? 1 / x : x;
            rise = link == FL_LOG ? value : link == FL_INVERSE ? -value * value : splat(1);
        }
        if (mean)
            store(mean + i, weigh(is_row, value));
        if (slope)
            store(slope + i, weigh(is_row, rise));
    }
}

/* The deviances of one vector of rows. With the largest predictor taken away, the sum of the exponentials is
 * 1 and a rest, which is kept apart so that a near certainty has its digits. */
FL_INLINE reals softmax_vector(const fl_class_rows *rows, size_t at) {
    double *values = rows->values + at;
    reals y = load_rows(rows->response, at, rows->count), w = load_weights(rows->weights, at, rows->count);
    reals largest = load(values), own = {0}, others = {0}, own_share = {0};
    for (size_t k = 1; k < rows->classes; k++) {
        reals predictor = load(values + k * rows->stride);
        largest = either(predictor > largest, predictor, largest);
    }
    for (size_t k = 0; k < rows->classes; k++) {
        reals gap = load(values + k * rows->stride) - largest;
        reals share = normal_exponential(at_least(gap, -NORMAL_EXPONENT));
        integers is_own = y == (double)k;
        own = either(is_own, gap, own);
        own_share = either(is_own, share, own_share);
        others += either(is_own, (reals){0}, share);
        store(values + k * rows->stride, share);
    }
    reals scale = 1 / (others + own_share);
    for (size_t k = 0; k < rows->classes; k++) {
        reals chance = load(values + k * rows->stride) * scale;
        store(values + k * rows->stride, chance);
        if (rows->scores)
            store(rows->scores + at + k * rows->stride,
                  weigh(w, either(y == (double)k, others * scale, -chance)));
    }
    return weigh(w, 2 * (log_one_plus(others + (own_share - 1)) - own));
}

static double softmax(const fl_class_rows *given) {
    const fl_class_rows rows = *given;
    reals total = {0};
    for (size_t i = 0; i < fl_round_up(rows.count, FL_MAX_LANES); i += LANES) {
        reals deviance = softmax_vector(&rows, i);
        total += deviance;
        if (rows.deviance)
            store(rows.deviance + i, deviance);
    }
    double sum = sum_of_lanes(total);
    return isnan(sum) ? INFINITY : sum;
}

static bool are_between(const double *values, size_t count, double least, double most) {
    integers strays = {0};
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        strays |= (load(values + at) < least) | (load(values + at) > most);
    for (; at < count; at++)
        strays[0] |= values[at] < least || values[at] > most;
    return !nonzero_lanes((words)strays);
}

void FL_KERNEL(add_predictors)(const fl_linear_map *map);
void FL_KERNEL(add_gradients)(const fl_linear_map *map);
void FL_KERNEL(add_row_predictors)(const fl_row_map *map);
void FL_KERNEL(add_row_gradients)(const fl_row_map *map);
void FL_KERNEL(weigh_rows)(const fl_row_map *map, double *columns, size_t stride, double *peaks);

const fl_family_kernels FL_KERNEL(family_kernels) = {
    .evaluate = evaluate,
    .softmax = softmax,
    .inverse_link = inverse_link,
    .are_between = are_between,
    .add_predictors = FL_KERNEL(add_predictors),
    .add_gradients = FL_KERNEL(add_gradients),
    .add_row_predictors = FL_KERNEL(add_row_predictors),
    .add_row_gradients = FL_KERNEL(add_row_gradients),
    .weigh_rows = FL_KERNEL(weigh_rows),
};
