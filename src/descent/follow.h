/* The driver for a given rate: it does as it is told, and says what came of it. */
#ifndef FL_FOLLOW_H
#define FL_FOLLOW_H

#include "descent/search.h"

fitline_status fl_follow_rate(fl_search *search);

#endif
