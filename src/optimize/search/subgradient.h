/* Minima at kinks, where no single gradient is zero but a blend of the nearby ones is. */
#ifndef FL_OPTIMIZE_SEARCH_SUBGRADIENT_H
#define FL_OPTIMIZE_SEARCH_SUBGRADIENT_H

#include "optimize/search/search.h"

/* Whether gradients from within radii[i] of the point blend to zero. If not, `direction` is the best way
 * down that they show. A failure is recorded in the search's arena. */
bool fl_gradients_surround_zero(fl_search *search, const double *radii, double *direction);

#endif
