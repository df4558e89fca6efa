#include "data/formats/readstat/time_formats.h"

#include <math.h>
#include <string.h>

#include "base/calendar.h"

enum { MILLISECONDS_PER_DAY = 1000 * FL_SECONDS_PER_DAY, WEEKS_PER_YEAR = 52 };
/* Days since 1970: 1960-01-01, and the eve of the Gregorian calendar, 1582-10-14. */
enum { EPOCH_1960 = -3653, EPOCH_SPSS = -141428 };

typedef struct {
    const char *names; /* each between spaces */
    fl_time_scale scale;
} format_family;

static const format_family spss_formats[] = {
    {" DATE ADATE EDATE JDATE SDATE QYR MOYR WKYR DATETIME YMDHMS ",
     {.kind = FL_INSTANT, .per_day = FL_SECONDS_PER_DAY, .epoch = EPOCH_SPSS}},
    {" TIME DTIME MTIME ", {.kind = FL_DURATION, .per_day = FL_SECONDS_PER_DAY}},
};

static const format_family sas_formats[] = {
    {" DATE DAY DOWNAME JULDAY JULIAN MONNAME MONTH MONYY NLDATE QTR WEEKDATE WEEKDATX WEEKDAY WORDDATE "
     "WORDDATX"
     " YEAR YYMON E8601DA B8601DA IS8601DA DDMMYY DDMMYYB DDMMYYC DDMMYYD DDMMYYN DDMMYYP DDMMYYS MMDDYY "
     "MMDDYYB"
     " MMDDYYC MMDDYYD MMDDYYN MMDDYYP MMDDYYS YYMMDD YYMMDDB YYMMDDC YYMMDDD YYMMDDN YYMMDDP YYMMDDS MMYY "
     "MMYYC"
     " MMYYD MMYYN MMYYP MMYYS YYMM YYMMC YYMMD YYMMN YYMMP YYMMS YYQ YYQC YYQD YYQN YYQP YYQS ",
     {.kind = FL_INSTANT, .per_day = 1, .epoch = EPOCH_1960}},
    {" DATETIME DATEAMPM DTDATE DTMONYY DTWKDATX MDYAMPM NLDATM E8601DT B8601DT IS8601DT E8601DN B8601DN "
     "E8601DZ"
     " B8601DZ E8601DX ",
     {.kind = FL_INSTANT, .per_day = FL_SECONDS_PER_DAY, .epoch = EPOCH_1960}},
    {" TIME TIMEAMPM TOD HHMM HOUR MMSS E8601TM B8601TM IS8601TM ",
     {.kind = FL_DURATION, .per_day = FL_SECONDS_PER_DAY}},
};

/* A format is a name, and then perhaps a width and decimals, as in DATETIME20.3. */
static fl_time_scale find_scale(const format_family *families, size_t count, const char *format) {
    size_t size = strlen(format);
    while (size > 0 && strchr("0123456789.", format[size - 1]))
        size--;
    char name[sizeof " DATETIME " + 1] = " ";
    if (size + strlen("  ") >= sizeof name)
        return (fl_time_scale){0};
    for (size_t i = 0; i < size; i++)
        name[i + 1] = (char)(format[i] >= 'a' && format[i] <= 'z' ? format[i] - 'a' + 'A' : format[i]);
    name[size + 1] = ' ';
    for (size_t i = 0; i < count; i++)
        if (strstr(families[i].names, name))
            return families[i].scale;
    return (fl_time_scale){0};
}

/* %td, %-tm and the like; %d is an old spelling of %td. Years (%ty) stay numbers. */
static fl_time_scale stata_scale(const char *format) {
    static const char parts[] = "wmqh";
    static const int parts_per_year[] = {WEEKS_PER_YEAR, FL_MONTHS, 4, 2};
    format += strspn(format, "%-");
    char unit = (char)(format[0] == 't' ? format[1] : format[0] == 'd' ? 'd' : '\0');
    if (unit == 'd' || unit == 'c' || unit == 'C')
        return (fl_time_scale){
            .kind = FL_INSTANT, .per_day = unit == 'd' ? 1 : MILLISECONDS_PER_DAY, .epoch = EPOCH_1960};
    const char *part = unit ? strchr(parts, unit) : NULL;
    return part ? (fl_time_scale){.kind = FL_PART_OF_YEAR, .per_year = parts_per_year[part - parts]}
                : (fl_time_scale){0};
}

fl_time_scale fl_time_scale_of(fl_format format, const char *display_format) {
    if (format == FL_FORMAT_STATA)
        return stata_scale(display_format);
    if (format == FL_FORMAT_SPSS || format == FL_FORMAT_SPSS_PORTABLE)
        return find_scale(spss_formats, FL_COUNT(spss_formats), display_format);
    return find_scale(sas_formats, FL_COUNT(sas_formats), display_format);
}

/* Stata's weeks start afresh with each year. */
static double first_day(int per_year, double parts) {
    enum { LAST_YEAR = 9999 };
    double years = floor(parts / per_year);
    if (!(1960 + years >= 0 && 1960 + years <= LAST_YEAR))
        return INFINITY;
    int year = 1960 + (int)years, part = (int)(floor(parts) - years * per_year);
    if (per_year == WEEKS_PER_YEAR)
        return fl_days_since_1970(year, 1, 1) + 7 * part;
    return fl_days_since_1970(year, 1 + part * (FL_MONTHS / per_year), 1);
}

int64_t fl_time_ticks(const fl_time_scale *scale, double value) {
    double ticks = scale->kind == FL_PART_OF_YEAR
                       ? first_day(scale->per_year, value) * FL_TICKS_PER_DAY
                       : (value + scale->epoch * scale->per_day) * (FL_TICKS_PER_DAY / scale->per_day);
    return fabs(ticks) < 0x1p63 ? llround(ticks) : INT64_MAX;
}
