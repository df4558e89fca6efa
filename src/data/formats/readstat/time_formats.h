/* Stata, SPSS and SAS store a date or a time as a number, which only its display format explains. */
#ifndef FL_DATA_FORMATS_READSTAT_TIME_FORMATS_H
#define FL_DATA_FORMATS_READSTAT_TIME_FORMATS_H

#include "data/formats/signature.h"

#define FL_TICKS_PER_DAY 86400e6

typedef struct {
    enum { FL_NOT_A_TIME, FL_DURATION, FL_INSTANT, FL_PART_OF_YEAR } kind;
    double per_day; /* of a duration or an instant */
    double epoch;   /* of an instant, in days since 1970 */
    int per_year;   /* of weeks, months, quarters or half-years since 1960 */
} fl_time_scale;

fl_time_scale fl_time_scale_of(fl_format format, const char *display_format);

/* Since 1970 for a date; a part of a year gives its first day. Out of range is INT64_MAX. */
int64_t fl_time_ticks(const fl_time_scale *scale, double value);

#endif
