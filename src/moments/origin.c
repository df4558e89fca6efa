/* Chooses the shift and the scale of each variable. */
#include "moments/origin.h"

#include "moments/accumulate.h"

int fl_exponent_for(double largest, uint32_t degree) {
    if (largest == 0)
        return FL_LEAST_EXPONENT;
    if (degree <= 2 && largest > 0x1p-64 && largest < 0x1p64)
        return 0;
    return (int)fmin(fmax(ilogb(largest), FL_LEAST_EXPONENT), FL_GREATEST_EXPONENT);
}

double fl_shift_for(const double *values, size_t count, double scale, double tolerated) {
    double sum = 0, squares = 0;
    for (size_t row = 0; row < count; row++) {
        sum += values[row] * scale;
        squares += (values[row] * scale) * (values[row] * scale);
    }
    double mean = sum / (double)count;
    if (mean * mean <= tolerated * tolerated * (squares / (double)count - mean * mean))
        return 0;
    double nearest = values[0];
    for (size_t row = 1; row < count; row++)
        if (fabs(values[row] * scale - mean) < fabs(nearest * scale - mean))
            nearest = values[row];
    return nearest;
}

/* A bounded shift is given up at the first value that is under this share of it. */
static const double LEAST_SHARE_OF_SHIFT = 0.25;

static bool has_value_below(const double *values, size_t count, double bound) {
    double below = 0;
    for (size_t row = 0; row < count; row++)
        below = fabs(values[row]) < bound ? 1 : below;
    return below > 0;
}

void fl_fit_origin(fl_sums *sums, const fl_rows *rows, const fl_kernels *kernels, fl_origin *spare) {
    const fl_basis *basis = sums->basis;
    int weight_exponent =
        rows->weights ? fl_exponent_for(kernels->largest(rows->weights, rows->count), 1) / 2 * 2 : 0;
    if (sums->has_origin && sums->weight_exponent > weight_exponent)
        weight_exponent = sums->weight_exponent;
    bool has_moved = !sums->has_origin || weight_exponent != sums->weight_exponent;
    for (size_t v = 0; v < basis->schema->variable_count; v++) {
        uint32_t degree = basis->highest_degrees[v];
        int exponent = degree ? fl_exponent_for(rows->largest[v], degree) : 0;
        spare[v] = sums->origins[v];
        if (!sums->has_origin) {
            /* Exact sums of first powers have digits to spare; others need every one. */
            double tolerated = sums->is_exact && degree == 1 ? 64 : 0.5;
            double shift =
                degree ? fl_shift_for(rows->variables[v], rows->count, ldexp(1, -exponent), tolerated) : 0;
            spare[v] = (fl_origin){shift, exponent};
        } else if (exponent > spare[v].exponent) {
            spare[v].exponent = exponent;
            has_moved = true;
        }
        if (spare[v].shift != 0 && fl_has_bounded_shift(sums, v) &&
            has_value_below(rows->variables[v], rows->count, LEAST_SHARE_OF_SHIFT * fabs(spare[v].shift))) {
            spare[v].shift = 0;
            has_moved = true;
        }
    }
    if (has_moved)
        fl_sums_move_origin(sums, spare, weight_exponent);
    sums->has_origin = true;
}
