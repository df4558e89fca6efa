/* Which coefficients of a quantile may be other than zero under a penalty of alpha |b|_1. */
#ifndef FL_ESTIMATORS_ROBUST_CANDIDATES_H
#define FL_ESTIMATORS_ROBUST_CANDIDATES_H

#include "linalg/matrix.h"

typedef struct {
    fl_matrix x;
    const double *y, *weights;
    bool has_intercept;
    double tau, alpha;
    /* Results. */
    double weight;   /* of all rows */
    double *spreads; /* each column's mean distance from its centre */
    size_t *columns, count;
    int64_t iterations;
    bool is_unproven; /* rounding left the choice in doubt, among too many columns to keep them all */
} fl_candidates;

fitline_status fl_find_candidates(fl_arena *arena, const fl_engine *engine, fl_candidates *candidates,
                                  fitline_error *error);

#endif
