/* The driver for no given rate. It begins with the method that was named; if that is not enough, stronger
 * ones take over, and the result says which. */
#ifndef FL_OPTIMIZE_DRIVERS_AUTOMATIC_STEP_SIZE_H
#define FL_OPTIMIZE_DRIVERS_AUTOMATIC_STEP_SIZE_H

#include "optimize/search/search.h"

fitline_status fl_run_automatic_step_size(fl_search *search);

#endif
