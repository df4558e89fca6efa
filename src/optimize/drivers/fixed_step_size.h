/* The driver for a given rate: it does as it is told, and says what came of it. */
#ifndef FL_OPTIMIZE_DRIVERS_FIXED_STEP_SIZE_H
#define FL_OPTIMIZE_DRIVERS_FIXED_STEP_SIZE_H

#include "optimize/search/search.h"

fitline_status fl_follow_rate(fl_search *search);

#endif
