/* How far to go in a direction. */
#ifndef FL_OPTIMIZE_SEARCH_LINE_SEARCH_H
#define FL_OPTIMIZE_SEARCH_LINE_SEARCH_H

#include "optimize/search/search.h"

/* Looks along now + t * direction, from t = `first`, for a lower point at which the slope has risen to
 * `slope_share` times what it was (the weak Wolfe conditions, which suit non-smooth functions too). Moves
 * there and returns t, leaving the former state in `trial`; or returns 0. Changes the length of `direction`.
 */
double fl_line_search(fl_search *search, double *direction, double first, double slope_share);

/* A first t that moves the point by a modest share of its size. */
double fl_cautious_step_size(const fl_search *search, const double *direction);

/* Whether the state has gone so far down that there can be no minimum that way. */
bool fl_is_unbounded(const fl_search *search, const fl_state *state);

#endif
