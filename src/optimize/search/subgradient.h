/* Non-differentiable minima, where no one gradient is zero but a convex combination of nearby ones is. */
#ifndef FL_OPTIMIZE_SEARCH_SUBGRADIENT_H
#define FL_OPTIMIZE_SEARCH_SUBGRADIENT_H

#include "optimize/search/search.h"

/* Whether zero is in the convex hull of gradients from within radii[i] of the point. If not, `direction` is
 * the best way down that they show. A failure is recorded in the search's arena. */
bool fl_has_zero_subgradient(fl_search *search, const double *radii, double *direction);

#endif
