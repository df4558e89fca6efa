/* A pass that measures what some combinations of the monomials leave, for sums that have no factors. */
#ifndef FL_REMAINDERS_H
#define FL_REMAINDERS_H

#include "moments/moments.h"

/* Each row of `combinations` gives a remainder, which is formed exactly however much cancels. A row of
 * `products` gets that remainder's weighted products with each monomial, and then with each remainder. */
fitline_status fl_measure_remainders(const fl_bound_moments *moments, fitline_data *data,
                                     const fitline_run *run, const double *combinations, size_t count,
                                     fl_dd *products, fitline_error *error);

#endif
