/* Chooses the shift and the scale of each variable. */
#include "moments/origin.h"

#include "base/vectors.h"
#include "kernels/dense_kernels.h"

/* In standard deviations: a mean that is nearer 0 is not worth subtracting. Exact sums of first powers have
 * digits to spare; others need every one. */
static const double TOLERATED_MEAN = 1, TOLERATED_EXACT_MEAN = 64;
/* In standard deviations: a value this near the mean serves as well as the nearest. */
static const double NEAR_MEAN = 1.0 / 16;
/* A bounded shift is given up at the first value that is under this share of it. */
static const double LEAST_SHARE_OF_SHIFT = 0.25;

enum { SAMPLED_ROWS = 128 };

int fl_exponent_for(double largest, uint32_t degree) {
    if (largest == 0)
        return FL_LEAST_EXPONENT;
    if (degree <= 2 && largest > 0x1p-64 && largest < 0x1p64)
        return 0;
    return (int)fmin(fmax(ilogb(largest), FL_LEAST_EXPONENT), FL_GREATEST_EXPONENT);
}

static bool follows_weight(const fl_sums *sums, size_t variable) {
    return sums->basis->is_weighted && !sums->basis->is_local[variable];
}

/* A value near the mean: one of the values, so that a constant column becomes exactly zero. Or 0, which saves
 * a subtraction. */
static double choose_shift(const fl_sums *sums, const fl_rows *rows, fitline_rows sample, size_t v,
                           const fl_kernels *kernels, const fl_origin_scratch *scratch) {
    const fl_dense_kernels *dense = kernels->dense;
    size_t count = sample.count, padded = fl_round_up(count, FL_MAX_LANES);
    const double *values = rows->variables[v] + sample.first;
    int exponent = scratch->origins[v].exponent;
    double scale = exponent ? ldexp(1, -exponent) : 1, mean, squares;
    kernels->shift(values, count, scale, 0, scratch->values, NULL);
    if (follows_weight(sums, v)) {
        mean = dense->dot(scratch->values, scratch->shares, padded);
        dense->multiply(scratch->values, scratch->values, padded, scratch->values);
        squares = dense->dot(scratch->values, scratch->shares, padded);
    } else {
        mean = kernels->sum_present(scratch->values, padded) / (double)count;
        squares = dense->dot(scratch->values, scratch->values, padded) / (double)count;
    }
    double deviation = sqrt(fl_larger(squares - mean * mean, 0));
    bool has_spare_digits = sums->is_exact && sums->basis->highest_degrees[v] == 1;
    if (fabs(mean) <= (has_spare_digits ? TOLERATED_EXACT_MEAN : TOLERATED_MEAN) * deviation)
        return 0;
    for (size_t row = 0; row < count; row++)
        if (fabs(values[row] * scale - mean) <= NEAR_MEAN * deviation)
            return values[row];
    double nearest = values[0];
    for (size_t row = 1; row < count; row++)
        if (fabs(values[row] * scale - mean) < fabs(nearest * scale - mean))
            nearest = values[row];
    return nearest;
}

/* Rounded sums are judged afterwards, so some rows will do, if one is about as heavy as any. */
static fitline_rows choose_sample(const fl_sums *sums, const fl_rows *rows, double heaviest) {
    if (sums->is_exact || rows->count <= SAMPLED_ROWS)
        return (fitline_rows){.count = rows->count};
    size_t first = 0;
    while (rows->weights && first + SAMPLED_ROWS < rows->count && rows->weights[first] < heaviest / 2)
        first++;
    return (fitline_rows){.first = first, .count = SAMPLED_ROWS};
}

static void find_shares(const double *weights, size_t count, double heaviest, const fl_kernels *kernels,
                        double *shares) {
    kernels->shift(weights, count, ldexp(1, -fl_exponent_for(heaviest, 1)), 0, shares, NULL);
    fl_scale(shares, 1 / kernels->sum_present(shares, count), count);
}

static bool has_value_below(const double *values, size_t count, double bound) {
    double below = 0;
    for (size_t row = 0; row < count; row++)
        below = fabs(values[row]) < bound ? 1 : below;
    return below > 0;
}

void fl_fit_origin(fl_sums *sums, const fl_rows *rows, const fl_kernels *kernels,
                   const fl_origin_scratch *scratch) {
    const fl_basis *basis = sums->basis;
    double heaviest = rows->weights ? kernels->largest(rows->weights, rows->count) : 1;
    int weight_exponent = fl_weight_exponent_for(heaviest);
    if (sums->has_origin && sums->weight_exponent > weight_exponent)
        weight_exponent = sums->weight_exponent;
    bool is_outweighed = !sums->has_origin || fl_outweighs(heaviest, sums->origin_weight);
    bool has_moved = is_outweighed || weight_exponent != sums->weight_exponent;
    if (!has_moved && !rows->largest)
        return;
    if (is_outweighed)
        sums->origin_weight = heaviest;
    fitline_rows sample = choose_sample(sums, rows, heaviest);
    if (is_outweighed && rows->weights)
        find_shares(rows->weights + sample.first, sample.count, heaviest, kernels, scratch->shares);
    for (size_t v = 0; v < basis->variable_count; v++) {
        fl_origin *origin = &scratch->origins[v];
        uint32_t degree = basis->highest_degrees[v];
        *origin = sums->origins[v];
        if (degree == 0)
            continue;
        int exponent = rows->largest ? fl_exponent_for(rows->largest[v], degree) : origin->exponent;
        if (!sums->has_origin || exponent > origin->exponent) {
            origin->exponent = exponent;
            has_moved = true;
        }
        if (!sums->has_origin || (is_outweighed && follows_weight(sums, v)))
            origin->shift = choose_shift(sums, rows, sample, v, kernels, scratch);
        if (origin->shift != 0 && fl_has_bounded_shift(sums, v) &&
            has_value_below(rows->variables[v], rows->count, LEAST_SHARE_OF_SHIFT * fabs(origin->shift))) {
            origin->shift = 0;
            has_moved = true;
        }
    }
    if (has_moved)
        fl_sums_move_origin(sums, scratch->origins, weight_exponent);
    sums->has_origin = true;
}
