/* From a caller's options to settings that a search can trust. */
#ifndef FL_OPTIMIZE_SEARCH_SETTINGS_H
#define FL_OPTIMIZE_SEARCH_SETTINGS_H

#include "optimize/search/search.h"

/* Checks `options`, which may be NULL, and loads whatever of the objective the search will need. */
fitline_status fl_resolve_settings(fitline_objective *objective, const fitline_descent_options *options,
                                   fl_search_settings *settings, fitline_error *error);

#endif
