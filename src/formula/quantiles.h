/* Exact quantiles of any number of values, in bounded memory. */
#ifndef FL_FORMULA_QUANTILES_H
#define FL_FORMULA_QUANTILES_H

#include "platform/spill.h"

/* R's type 7, of a spill of at least one finite double. The probabilities may be in any order. */
fitline_status fl_quantiles(const fl_spill *values, const double *probabilities, size_t count, double *out,
                            fitline_error *error);

#endif
