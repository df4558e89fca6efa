/* Runs a search with the driver that its options call for. */
#ifndef FL_OPTIMIZE_DRIVERS_DRIVER_H
#define FL_OPTIMIZE_DRIVERS_DRIVER_H

#include "optimize/search/search.h"

/* Runs the search's method to its end. */
fitline_status fl_search_run(fl_search *search);

#endif
