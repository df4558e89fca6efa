/* A pass that measures what some combinations of the monomials leave, for sums that have no factors. */
#ifndef FL_REMAINDERS_H
#define FL_REMAINDERS_H

#include "moments/moments.h"

typedef struct {
    const uint32_t *monomials;  /* all of them, in the order of the columns below */
    const double *combinations; /* a row for each remainder, which is formed exactly however much cancels */
    size_t count;
    /* A row for each remainder gets its weighted products with each column, then with each remainder. */
    fl_dd *products;
} fl_remainders;

fitline_status fl_measure_remainders(const fl_bound_moments *moments, fitline_data *data,
                                     const fitline_run *run, const fl_remainders *remainders,
                                     fitline_error *error);

#endif
