/* Pattern search, for the methods that use no gradient: they try points one step away, and move if one is
 * lower.
 */
#ifndef FL_OPTIMIZE_DRIVERS_PATTERN_SEARCH_H
#define FL_OPTIMIZE_DRIVERS_PATTERN_SEARCH_H

#include "optimize/search/search.h"

fitline_status fl_run_pattern_search(fl_search *search);

#endif
