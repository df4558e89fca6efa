/* Dates in cells. */
#ifndef FL_DATA_DATES_H
#define FL_DATA_DATES_H

#include "base/error.h"

/* Reads 2024-03-09, with an optional time (T or a space, then 14:05, 14:05:30 or 14:05:30.25) and an
 * optional zone (Z, +09, +0900 or +09:00), as days since 1970. A time with no zone is taken as UTC. */
bool fl_read_iso_date(const char *bytes, size_t size, double *days);
/* The same, with the time as it is written, whatever its zone. */
bool fl_read_iso_time(const char *bytes, size_t size, double *days, double *local_days);

/* Whether text spells a date or a time some other way: 3/9/2024, 9-Mar-24, 2024년 3월 9일. */
bool fl_looks_like_date(const char *bytes, size_t size);

#endif
