/* How much of the machine this process may use. */
#ifndef FL_PLATFORM_RESOURCES_H
#define FL_PLATFORM_RESOURCES_H

#include "base/error.h"

/* The cores that it may run on, or fewer under a container's CPU quota. */
size_t fl_usable_cores(void);

/* Whether it may take so many bytes more than it holds, under the machine's memory and every limit. */
bool fl_has_memory_for(double bytes);

/* The one check before a large allocation. Its message is "JOB needs N MB ...; ADVICE". */
fitline_status fl_check_memory_for(double bytes, const char *job, const char *advice, fitline_error *error);

/* The same, for whatever grows with the width of a model. */
#define fl_check_memory(bytes, job, error) fl_check_memory_for(bytes, job, "use fewer terms or levels", error)

#endif
