/* What the absorbed effects explain of the cross-products of the columns. */
#ifndef FL_ABSORB_BETWEEN_H
#define FL_ABSORB_BETWEEN_H

#include "absorb/projection.h"
#include "moments/working.h"

/* Subtracts from the upper triangle of `gram`, which is of the working columns, what the effects explain
 * beyond the intercept. `weight_exponent` is that of the projection's sums. An error in the effects enters
 * only as its square. */
fitline_status fl_subtract_between(const fl_projection *projection, int weight_exponent,
                                   const fl_working *working, fl_dd_array gram, size_t stride,
                                   fitline_error *error);

#endif
