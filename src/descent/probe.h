/* The driver for the methods that use no gradient: they try points one stride away, and move if one is lower.
 */
#ifndef FL_PROBE_H
#define FL_PROBE_H

#include "descent/search.h"

fitline_status fl_probe(fl_search *search);

#endif
