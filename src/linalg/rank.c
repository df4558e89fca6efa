#include "linalg/rank.h"

#include <math.h>

fl_combination_size fl_size_of_combination(const double *multiples, const double *norms, size_t count) {
    enum { CHAINS = 4 }; /* sums in flight, to hide the latency of an addition */
    double sums[CHAINS] = {0}, squares[CHAINS] = {0};
    size_t whole = count / CHAINS * CHAINS;
    for (size_t first = 0; first < whole; first += CHAINS)
        for (size_t c = 0; c < CHAINS; c++) {
            double norm = fabs(multiples[first + c]) * norms[first + c];
            sums[c] += norm;
            squares[c] += norm * norm;
        }
    fl_combination_size size = {(sums[0] + sums[1]) + (sums[2] + sums[3]),
                                (squares[0] + squares[1]) + (squares[2] + squares[3])};
    for (size_t k = whole; k < count; k++) {
        double norm = fabs(multiples[k]) * norms[k];
        size.sum += norm;
        size.squares += norm * norm;
    }
    return size;
}

size_t fl_last_dependent(const double *multiples, const double *norms, const bool *candidates, size_t first,
                         size_t end, double shifted_size, double given_size) {
    for (size_t k = end; k-- > first;)
        if (candidates[k] && fl_is_independent(fabs(multiples[k]) * norms[k], shifted_size, given_size))
            return k;
    return end;
}
