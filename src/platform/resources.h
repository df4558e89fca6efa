/* How much of the machine this process may use. */
#ifndef FL_RESOURCES_H
#define FL_RESOURCES_H

#include "base/error.h"

/* Refuses a job that needs more bytes than the machine, or a cap on the process, allows. */
fitline_status fl_check_memory(double bytes, const char *job, fitline_error *error);

#endif
