/* The proleptic Gregorian calendar, for years from 0 on. */
#ifndef FL_CALENDAR_H
#define FL_CALENDAR_H

#include <stdbool.h>
#include <stddef.h>

enum {
    FL_MONTHS = 12,
    FL_SECONDS_PER_HOUR = 3600,
    FL_SECONDS_PER_DAY = 86400,
    FL_FIRST_SHORT_YEAR = 69, /* as POSIX's %y, two digits are a year from 1969 to 2068 */
    FL_MONTH_NAME_BYTES = 16,
    /* Years that start in March end with the leap day. Those are counted from one whole cycle before year 0.
     */
    FL_CYCLE_YEARS = 400,
    FL_DAYS_BEFORE_1970 = 719468 + 146097
};

/* In lower case. The names of months 0 to 15 lie FL_MONTH_NAME_BYTES apart, and all but twelve are empty. */
static inline const char *fl_month_name(int month) {
    static const char names[16][FL_MONTH_NAME_BYTES] = {
        "",     "january", "february",  "march",   "april",    "may",     "june",
        "july", "august",  "september", "october", "november", "december"};
    return (const char *)names + (ptrdiff_t)month * FL_MONTH_NAME_BYTES;
}

static inline int fl_days_in_month(int year, int month) {
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % FL_CYCLE_YEARS == 0);
    return month == 2 ? 28 + is_leap : 30 + ((month + month / 8) & 1);
}

/* From March on, each five months have 153 days (Hinnant, "Low-Level Date Algorithms"). */
static inline int fl_days_since_1970(int year, int month, int day) {
    int years = year + FL_CYCLE_YEARS - (month <= 2), months = (month + 9) % FL_MONTHS;
    int leap_days = years / 4 - years / 100 + years / FL_CYCLE_YEARS;
    return 365 * years + leap_days + (153 * months + 2) / 5 + day - 1 - FL_DAYS_BEFORE_1970;
}

#endif
