#include "data/dates.h"

#include <string.h>

#include "base/digits.h"
#include "data/cell.h"

enum { SECONDS_PER_DAY = 86400, LONGEST_DATE = 64 };

typedef struct {
    const char *at, *end;
} cursor;

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool skip(cursor *c, char wanted) {
    bool is_there = c->at < c->end && *c->at == wanted;
    c->at += is_there;
    return is_there;
}

FL_INLINE bool take_number(cursor *c, int digits, int most, int *value) {
    *value = 0;
    for (; digits > 0; digits--, c->at++) {
        if (c->at == c->end || !is_digit(*c->at))
            return false;
        *value = 10 * *value + (*c->at - '0');
    }
    return *value <= most;
}

static int leap_years_before(int signed_year) {
    unsigned year = (unsigned)signed_year; /* which divides faster */
    return (int)((year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400);
}

static bool take_date(cursor *c, int *days) {
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int year, month, day;
    if (!take_number(c, 4, 9999, &year) || !skip(c, '-') || !take_number(c, 2, 12, &month) || !skip(c, '-') ||
        !take_number(c, 2, 31, &day) || month == 0 || day == 0)
        return false;
    int leap_day = leap_years_before(year + 1) - leap_years_before(year);
    *days = 365 * (year - 1970) + leap_years_before(year) - leap_years_before(1970) + days_before[month - 1] +
            (month > 2 ? leap_day : 0) + day - 1;
    return day <= days_before[month] - days_before[month - 1] + (month == 2 ? leap_day : 0);
}

static bool take_time(cursor *c, double *seconds) {
    int hour, minute, second = 0;
    if (!take_number(c, 2, 24, &hour) || !skip(c, ':') || !take_number(c, 2, 59, &minute))
        return false;
    if (skip(c, ':') && !take_number(c, 2, 60, &second))
        return false;
    double fraction = 0;
    const char *point = c->at;
    if (skip(c, '.')) {
        while (c->at < c->end && is_digit(*c->at))
            c->at++;
        if (!fl_read_number(point, (size_t)(c->at - point), &fraction))
            return false;
    }
    *seconds = 3600 * hour + 60 * minute + second + fraction;
    return true;
}

static bool take_zone(cursor *c, int *seconds_ahead) {
    skip(c, ' ');
    if (c->at == c->end || skip(c, 'Z') || (skip(c, 'U') && skip(c, 'T') && skip(c, 'C')))
        return true;
    int sign = skip(c, '-') ? -1 : skip(c, '+');
    int hours, minutes = 0;
    if (sign == 0 || !take_number(c, 2, 23, &hours))
        return false;
    if ((skip(c, ':') || c->at < c->end) && !take_number(c, 2, 59, &minutes))
        return false;
    *seconds_ahead = sign * (3600 * hours + 60 * minutes);
    return true;
}

bool fl_read_iso_time(const char *bytes, size_t size, double *days, double *local_days) {
    cursor c = {bytes, bytes + size};
    int date, zone = 0;
    double seconds = 0;
    if (size < 10 || bytes[4] != '-' || !take_date(&c, &date))
        return false;
    if ((skip(&c, 'T') || skip(&c, ' ')) && !(take_time(&c, &seconds) && take_zone(&c, &zone)))
        return false;
    if (c.at != c.end)
        return false;
    *days = ((double)date * SECONDS_PER_DAY - zone + seconds) / SECONDS_PER_DAY;
    *local_days = zone ? ((double)date * SECONDS_PER_DAY + seconds) / SECONDS_PER_DAY : *days;
    return true;
}

bool fl_read_iso_date(const char *bytes, size_t size, double *days) {
    double local_days;
    return fl_read_iso_time(bytes, size, days, &local_days);
}

static bool is_among(fl_cell word, const char *const *list) {
    for (; *list; list++) {
        if ((word.bytes[0] | ' ') != (**list | ' '))
            continue;
        char short_form[4] = {0};
        memcpy(short_form, *list, strnlen(*list, 3));
        if (fl_cell_reads(word, *list) || fl_cell_reads(word, short_form))
            return true;
    }
    return false;
}

/* M for a month's name or the sign for "month", nothing for a word that dates may carry, else ?. */
static char shape_of_word(fl_cell word) {
    static const char *const months[] = {"january", "february", "march",    "april", "may",
                                         "june",    "july",     "august",   "sept",  "september",
                                         "october", "november", "december", NULL};
    static const char *const fillers[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday",
                                          "sunday", "st",      "nd",        "rd",       "th",     "of",
                                          "am",     "pm",      "t",         "z",        "utc",    "gmt",
                                          "일",     "日",      "오전",      "오후",     NULL};
    if (fl_cell_reads(word, "년") || fl_cell_reads(word, "年") || fl_cell_reads(word, "월") ||
        fl_cell_reads(word, "月"))
        return '/';
    return (char)(is_among(word, months) ? 'M' : is_among(word, fillers) ? '\0' : '?');
}

/* Spells each run of digits as its length, each word by shape_of_word, and drops spaces and commas. */
static void find_shape(const char *bytes, size_t size, char *shape) {
    for (size_t at = 0, length; at < size; at += length) {
        char symbol = bytes[at];
        length = 1;
        if (is_digit(symbol)) {
            while (at + length < size && is_digit(bytes[at + length]))
                length++;
            symbol = (char)('0' + fl_min(length, 9));
        } else if ((unsigned char)symbol >= 'A') {
            while (at + length < size && (unsigned char)bytes[at + length] >= 'A')
                length++;
            symbol = shape_of_word((fl_cell){bytes + at, length, false});
        }
        if (symbol && symbol != ' ' && symbol != ',')
            *shape++ = symbol;
    }
    *shape = '\0';
}

static bool is_short(char length) {
    return length == '1' || length == '2';
}

bool fl_looks_like_date(const char *bytes, size_t size) {
    char shape[LONGEST_DATE + 6] = {0};
    if (size > LONGEST_DATE)
        return false;
    find_shape(bytes, size, shape);
    if (strchr(shape, '?'))
        return false;
    if (strchr(shape, 'M'))
        return strpbrk(shape, "124") != NULL;
    if (!shape[1] || !strchr("-/.:", shape[1]) || !is_short(shape[2]))
        return strcmp(shape, "2/4") == 0 || strcmp(shape, "1/4") == 0; /* a month and a year */
    if (shape[3] != shape[1] || shape[4] == '\0') {
        bool is_season = shape[1] == '-' && size == 7 && memcmp(bytes + 5, "12", 2) > 0; /* 2019-20 */
        return shape[0] == '4' && shape[1] != '.' && !is_season;
    }
    return shape[0] == '4' ? is_short(shape[4]) : is_short(shape[0]) && (shape[4] == '2' || shape[4] == '4');
}
