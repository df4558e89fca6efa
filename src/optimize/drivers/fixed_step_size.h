/* The driver for a given rate: it takes the method's steps unchanged, and says how they behaved. */
#ifndef FL_OPTIMIZE_DRIVERS_FIXED_STEP_SIZE_H
#define FL_OPTIMIZE_DRIVERS_FIXED_STEP_SIZE_H

#include "optimize/search/search.h"

fitline_status fl_run_fixed_step_size(fl_search *search);

#endif
