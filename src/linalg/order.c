#include "linalg/order.h"

#include "base/vectors.h"

enum { SAMPLE = 8192, SAMPLE_MARGIN = 200 /* over four standard deviations of a rank in the sample */ };

/* Moves the values below the pivot, or those not above it, to the front. Returns how many they are. */
static size_t partition(double *values, size_t count, double pivot, bool takes_ties) {
    size_t split = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[split];
        values[split] = value;
        split += takes_ties ? !(value > pivot) : value < pivot;
    }
    return split;
}

/* Quickselect. It leaves no smaller value after `rank`. */
static double select_rank(double *values, size_t count, size_t rank) {
    for (uint64_t random = count;;) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        double pivot = values[(size_t)((__uint128_t)random * count >> 64)];
        size_t below = partition(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        if (below == 0)
            below = partition(values, count, pivot, true);
        if (rank < below)
            return pivot;
        values += below;
        count -= below;
        rank -= below;
    }
}

static double interpolate(double *values, size_t count, size_t rank, double beyond) {
    double low = select_rank(values, count, rank), high = INFINITY;
    if (beyond == 0)
        return low;
    for (size_t i = rank + 1; i < count; i++)
        high = values[i] < high ? values[i] : high;
    return low + beyond * (high - low);
}

typedef struct {
    double low, high;
    size_t below, within;
} bracket;

/* A sample tells between which values the quantile almost surely lies (Floyd and Rivest). */
static bracket guess_bracket(const double *values, size_t count, bool of_magnitudes, double share,
                             double *scratch) {
    bracket b = {.low = -INFINITY, .high = INFINITY};
    if (count < 4 * (size_t)SAMPLE)
        return b;
    size_t step = count / SAMPLE, middle = (size_t)(share * SAMPLE);
    for (size_t i = 0; i < SAMPLE; i++) {
        double value = values[i * count / SAMPLE + (i * 2654435761u >> 8) % step];
        scratch[i] = of_magnitudes ? fabs(value) : value;
    }
    if (middle > SAMPLE_MARGIN)
        b.low = select_rank(scratch, SAMPLE, middle - SAMPLE_MARGIN);
    if (middle + SAMPLE_MARGIN < SAMPLE)
        b.high = select_rank(scratch, SAMPLE, middle + SAMPLE_MARGIN);
    return b;
}

static bracket collect(const double *values, size_t count, bool of_magnitudes, bracket b, double *scratch) {
    for (size_t i = 0; i < count; i++) {
        double value = of_magnitudes ? fabs(values[i]) : values[i];
        size_t is_below = value<b.low, is_above = value> b.high;
        scratch[b.within] = value;
        b.below += is_below;
        b.within += 1 - is_below - is_above;
    }
    return b;
}

double fl_quantile_of(const double *values, size_t count, bool of_magnitudes, double share, double *scratch) {
    double place = share * (double)(count - 1);
    size_t rank = (size_t)place;
    bracket b = guess_bracket(values, count, of_magnitudes, share, scratch);
    b = collect(values, count, of_magnitudes, b, scratch);
    if (rank < b.below || fl_min(rank + 2, count) > b.below + b.within)
        b = collect(values, count, of_magnitudes, (bracket){.low = -INFINITY, .high = INFINITY}, scratch);
    return interpolate(scratch, b.within, rank - b.below, place - (double)rank);
}

int fl_falling(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a < b) - (a > b);
}
