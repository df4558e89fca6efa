#include "data/arrow/periods.h"
#include "base/calendar.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum { FIRST_YEAR = 1970 };

/* Week 0 ends on or after Sunday 28 December 1969, and weekday 0 is the Thursday that follows. */
enum { FIRST_SUNDAY = -4, FIRST_MONDAY = -3, DAYS_FROM_MONDAY_TO_THURSDAY = 3 };

/* No date lies this many seconds from 1970, and no product below overflows short of it. */
#define LARGEST_ORDINAL ((int64_t)1 << 40)

/* With the spellings of pandas before 2.2. */
static const struct {
    const char *name;
    fl_period_unit unit;
} units[] = {{"Y", FL_IN_YEARS},  {"A", FL_IN_YEARS},     {"Q", FL_IN_QUARTERS}, {"M", FL_IN_MONTHS},
             {"W", FL_IN_WEEKS},  {"B", FL_IN_WEEKDAYS},  {"D", FL_IN_DAYS},     {"h", FL_IN_HOURS},
             {"H", FL_IN_HOURS},  {"min", FL_IN_MINUTES}, {"T", FL_IN_MINUTES},  {"s", FL_IN_SECONDS},
             {"S", FL_IN_SECONDS}};

/* A multiple, as in 2M, changes the length of a period but not its ordinal or its name. */
fl_frequency fl_read_frequency(const char *metadata) {
    static const char days[][5] = {"-SUN", "-MON", "-TUE", "-WED", "-THU", "-FRI", "-SAT"};
    fl_frequency frequency = {FL_NO_PERIODS, 0};
    const char *name = strchr(metadata, ':');
    if (!name)
        return frequency;
    name += strspn(name, ": \"0123456789");
    size_t size = strcspn(name, "-\"");
    for (size_t i = 0; i < FL_COUNT(units); i++)
        if (strlen(units[i].name) == size && strncmp(name, units[i].name, size) == 0)
            frequency.unit = units[i].unit;
    for (size_t day = 0; day < FL_COUNT(days); day++)
        if (strncmp(name + size, days[day], strlen(days[day])) == 0)
            frequency.last_day = (int)day;
    return frequency;
}

static int64_t floor_remainder(int64_t count, int64_t size) {
    return (count % size + size) % size;
}

static int64_t floor_quotient(int64_t count, int64_t size) {
    return (count - floor_remainder(count, size)) / size;
}

/* `finest` is FL_IN_DAYS, FL_IN_MINUTES or FL_IN_SECONDS. */
static void add_time(fl_text *text, time_t seconds, fl_period_unit finest) {
    struct tm t = {0};
    gmtime_r(&seconds, &t);
    fl_text_format(text, "%04d-%02d-%02d", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday);
    if (finest != FL_IN_DAYS)
        fl_text_format(text, " %02d:%02d", t.tm_hour, t.tm_min);
    if (finest == FL_IN_SECONDS)
        fl_text_format(text, ":%02d", t.tm_sec);
}

static void add_day(fl_text *text, int64_t day) {
    add_time(text, day * FL_SECONDS_PER_DAY, FL_IN_DAYS);
}

static void add_week(fl_text *text, int64_t last_day) {
    add_day(text, last_day - 6);
    fl_text_add(text, "/");
    add_day(text, last_day);
}

static int64_t day_of_weekday(int64_t ordinal) {
    int64_t from_monday = ordinal + DAYS_FROM_MONDAY_TO_THURSDAY;
    return FIRST_MONDAY + 7 * floor_quotient(from_monday, 5) + floor_remainder(from_monday, 5);
}

void fl_text_add_period(fl_text *text, fl_frequency frequency, int64_t ordinal) {
    fl_period_unit unit = frequency.unit;
    if (ordinal == INT64_MIN) /* NaT */
        return;
    if (ordinal < -LARGEST_ORDINAL || ordinal > LARGEST_ORDINAL)
        fl_text_format(text, "%" PRId64, ordinal);
    else if (unit == FL_IN_YEARS)
        fl_text_format(text, "%" PRId64, FIRST_YEAR + ordinal);
    else if (unit == FL_IN_QUARTERS)
        fl_text_format(text, "%" PRId64 "Q%" PRId64, FIRST_YEAR + floor_quotient(ordinal, 4),
                       floor_remainder(ordinal, 4) + 1);
    else if (unit == FL_IN_MONTHS)
        fl_text_format(text, "%" PRId64 "-%02" PRId64, FIRST_YEAR + floor_quotient(ordinal, 12),
                       floor_remainder(ordinal, 12) + 1);
    else if (unit == FL_IN_WEEKS)
        add_week(text, FIRST_SUNDAY + frequency.last_day + 7 * ordinal);
    else if (unit == FL_IN_WEEKDAYS || unit == FL_IN_DAYS)
        add_day(text, unit == FL_IN_DAYS ? ordinal : day_of_weekday(ordinal));
    else if (unit == FL_IN_HOURS || unit == FL_IN_MINUTES)
        add_time(text, ordinal * (unit == FL_IN_HOURS ? FL_SECONDS_PER_HOUR : 60), FL_IN_MINUTES);
    else
        add_time(text, ordinal, FL_IN_SECONDS);
}
