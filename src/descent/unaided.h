/* The driver for no given rate. It begins with the method that was named; if that is not enough, stronger
 * ones take over, and the result says which. */
#ifndef FL_UNAIDED_H
#define FL_UNAIDED_H

#include "descent/search.h"

fitline_status fl_descend_unaided(fl_search *search);

#endif
