/* The warnings that go with a result. */
#ifndef FL_WARNINGS_H
#define FL_WARNINGS_H

#include "base/names.h"

/* In order of arrival, without repeats. A failure is recorded in the arena. */
typedef fl_names fl_warnings;

FL_PRINTF(2) void fl_warn(fl_warnings *warnings, const char *format, ...);
void fl_warnings_add_all(fl_warnings *into, const fl_warnings *from);

#endif
