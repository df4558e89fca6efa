/* A date is two or three parts, each a number or a month's name, and then maybe a time. The parts are found
 * first, and are given their roles by their lengths, their marks and the column's order. */
#include "data/dates.h"

#include "base/calendar.h"
#include "base/digits.h"
#include "data/cursor.h"

enum { LONGEST_DATE = 64, MOST_PARTS = 3, ABBREVIATION = 3, MOST_FORM_DECIMALS = 7 };

typedef struct {
    fl_cell text; /* empty if the date lacks this part */
    int value;
    bool is_name;
    char mark; /* that follows it: / for 년 and 월, and a space for anything but / - and . */
} part;

typedef struct {
    part parts[MOST_PARTS];
    size_t count;
    bool names_year; /* with 년 or 年 */
    part roles[FL_DATE_ROLES];
    double fraction;
    int zone; /* seconds ahead of UTC */
} date;

static part take_number(fl_cursor *c) {
    part found = {.text = fl_take_while(c, fl_is_digit)};
    for (size_t i = 0; i < fl_min(found.text.size, 4); i++)
        found.value = 10 * found.value + found.text.bytes[i] - '0';
    return found;
}

/* Whether the word is the name, or at least its first three letters. */
static bool abbreviates(fl_cell word, const char *name) {
    size_t at = 0;
    while (at < word.size && fl_lower(word.bytes[at]) == name[at])
        at++;
    return at == word.size && at >= ABBREVIATION;
}

static part take_month(fl_cursor *c) {
    fl_cursor ahead = *c;
    fl_cell word = fl_take_while(&ahead, fl_is_letter);
    for (int month = 0; month < FL_MONTHS && word.size >= ABBREVIATION; month++) {
        const char *name = fl_month_name(month + 1);
        if (abbreviates(word, name) &&
            (word.size == ABBREVIATION || !name[word.size] || fl_cell_reads(word, "sept"))) {
            *c = ahead;
            return (part){.text = word, .value = month + 1, .is_name = true};
        }
    }
    return (part){0};
}

static bool is_gap(char byte) {
    return byte == ' ' || byte == ',' || byte == '.';
}

static void skip_weekday(fl_cursor *c) {
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    static const char *const korean[] = {"월", "화", "수", "목", "금", "토", "일"};
    fl_cursor ahead = *c;
    bool is_bracketed = fl_skip(&ahead, '(');
    fl_cell word = fl_take_while(&ahead, fl_is_letter);
    bool may_be_korean = word.size == 0 && (unsigned char)fl_peek(&ahead, 0) >= 0x80;
    for (size_t i = 0; i < FL_COUNT(days) && (may_be_korean || word.size >= ABBREVIATION); i++)
        if (may_be_korean ? fl_skip_text(&ahead, korean[i]) : abbreviates(word, days[i])) {
            fl_skip_text(&ahead, "요일");
            fl_skip(&ahead, is_bracketed ? ')' : ' ');
            fl_take_while(&ahead, is_gap);
            *c = ahead;
            return;
        }
}

/* Moves past what may follow a part, and notes it. */
static void take_mark(fl_cursor *c, date *d, part *last) {
    static const char *const fillers[] = {"st", "nd", "rd", "th", "일", "日"};
    bool names_year = fl_skip_text(c, "년") || fl_skip_text(c, "年");
    d->names_year |= names_year && d->count == 1;
    last->mark = names_year || fl_skip_text(c, "월") || fl_skip_text(c, "月") ? '/' : ' ';
    for (size_t i = 0; i < FL_COUNT(fillers) && !last->is_name && (unsigned char)fl_peek(c, 0) > '9'; i++)
        fl_skip_text(c, fillers[i]);
    char mark = fl_peek(c, 0);
    if (mark == '.' || (d->count < MOST_PARTS && (mark == '/' || mark == '-')))
        last->mark = *c->at++;
    fl_skip(c, ',');
    fl_skip_spaces(c);
    if (!fl_skip_text(c, "of "))
        fl_skip_text(c, "at ");
}

static bool starts_time(const fl_cursor *c) {
    return fl_is_digit(fl_peek(c, 0)) &&
           (fl_peek(c, 1) == ':' || (fl_is_digit(fl_peek(c, 1)) && fl_peek(c, 2) == ':'));
}

static void take_parts(fl_cursor *c, date *d) {
    while (d->count < MOST_PARTS && !starts_time(c)) {
        part *next = &d->parts[d->count];
        *next = fl_is_digit(fl_peek(c, 0)) ? take_number(c) : take_month(c);
        if (next->text.size == 0)
            return;
        d->count++;
        take_mark(c, d, next);
    }
}

static void take_half_day(fl_cursor *c, part *half) {
    static const char *const words[] = {"AM",   "PM",   "am",   "pm",   "a.m.",
                                        "p.m.", "오전", "오후", "午前", "午後"};
    for (size_t i = 0; i < FL_COUNT(words) && half->text.size == 0 && (unsigned char)fl_peek(c, 0) >= 'A';
         i++)
        if (fl_skip_text(c, words[i]))
            *half = (part){.text = {c->at - strlen(words[i]), strlen(words[i]), false}, .value = (int)i % 2};
    fl_skip_spaces(c);
}

/* Of the zones' abbreviations, only common ones with a single meaning. */
static bool take_zone(fl_cursor *c, int *seconds_ahead) {
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"KST", 9},  {"JST", 9},  {"CET", 1}, {"CEST", 2},
                 {"EST", -5}, {"EDT", -4}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}};
    for (size_t i = 0; i < FL_COUNT(zones) && fl_is_letter(fl_peek(c, 0)); i++)
        if (fl_skip_text(c, zones[i].name))
            *seconds_ahead = FL_SECONDS_PER_HOUR * zones[i].hours;
    int sign = fl_skip(c, '-') ? -1 : fl_skip(c, '+');
    if (sign == 0)
        return true;
    part hours = take_number(c), minutes = {0};
    if (hours.text.size == 4)
        minutes.value = hours.value % 100, hours.value /= 100;
    else if (fl_skip(c, ':') && (minutes = take_number(c)).text.size != 2)
        return false;
    *seconds_ahead = sign * (FL_SECONDS_PER_HOUR * hours.value + 60 * minutes.value);
    return hours.text.size > 0 && hours.text.size <= 4 && hours.text.size != 3 && hours.value < 24 &&
           minutes.value < 60;
}

static bool take_time(fl_cursor *c, date *d) {
    part *roles = d->roles;
    take_half_day(c, &roles[FL_HALF_DAY]);
    if (!starts_time(c))
        return false;
    roles[FL_HOUR] = take_number(c);
    fl_skip(c, ':');
    if ((roles[FL_MINUTE] = take_number(c)).text.size != 2 ||
        (fl_skip(c, ':') && (roles[FL_SECOND] = take_number(c)).text.size != 2))
        return false;
    if (roles[FL_SECOND].text.size && (fl_skip(c, '.') || fl_skip(c, ','))) {
        char plain[LONGEST_DATE] = ".";
        fl_cell digits = roles[FL_FRACTION].text = fl_take_while(c, fl_is_digit);
        memcpy(plain + 1, digits.bytes, digits.size);
        if (!fl_read_number(plain, digits.size + 1, &d->fraction))
            return false;
    }
    fl_skip_spaces(c);
    take_half_day(c, &roles[FL_HALF_DAY]);
    bool has_half = roles[FL_HALF_DAY].text.size > 0;
    int hour = roles[FL_HOUR].value;
    if (has_half)
        roles[FL_HOUR].value = hour % 12 + 12 * roles[FL_HALF_DAY].value;
    return hour <= (has_half ? 12 : 24) && roles[FL_MINUTE].value < 60 && roles[FL_SECOND].value <= 60 &&
           take_zone(c, &d->zone);
}

/* Returns whether the rest of the cell is nothing, or a time. */
static bool take_rest(fl_cursor *c, date *d) {
    if (c->at < c->end && !fl_skip(c, 'T') && !fl_skip(c, ':'))
        skip_weekday(c);
    if (c->at == c->end)
        return c->end[-1] != 'T' && c->end[-1] != ':' && c->end[-1] != '/' && c->end[-1] != '-';
    if (!take_time(c, d))
        return false;
    fl_skip_spaces(c);
    if (d->count == 2 && d->parts[0].is_name) /* as C writes it: Mar 9 14:05:00 2024 */
        d->parts[d->count++] = take_number(c);
    return c->at == c->end;
}

static bool is_short(part p) {
    return !p.is_name && (p.text.size == 1 || p.text.size == 2);
}

static bool is_long_year(part p) {
    return !p.is_name && p.text.size == 4;
}

static bool is_year(part p) {
    return is_long_year(p) || (!p.is_name && p.text.size == 2);
}

typedef enum { NO_DATE, UNCLEAR, ORDERED, UNORDERED } shape;

static shape assign(date *d, part year, part month, part day) {
    d->roles[FL_YEAR] = year;
    d->roles[FL_MONTH] = month;
    d->roles[FL_DAY] = day;
    return ORDERED;
}

static shape shape_of_month(date *d) {
    const part *p = d->parts, none = {0};
    if (p[0].is_name != p[1].is_name) {
        part name = p[p[1].is_name], number = p[p[0].is_name];
        /* Spreadsheets write a month as Mar-24, and a day with no year as 9-Mar. */
        if (is_long_year(number) || (p[0].is_name && p[0].mark == '-' && is_year(number)))
            return assign(d, number, name, none);
        return is_short(number) && p[1].text.bytes > p[0].text.bytes + p[0].text.size ? UNCLEAR : NO_DATE;
    }
    if (p[0].mark != '-' && p[0].mark != '/')
        return NO_DATE;
    /* 2019-20 is a season, and 2024-1 a term. */
    bool is_month = is_short(p[1]) && p[1].value <= FL_MONTHS && p[1].value > 0 &&
                    (p[1].text.size == 2 || p[0].mark == '/');
    if (is_month && (is_long_year(p[0]) || (d->names_year && is_year(p[0]))))
        return assign(d, p[0], p[1], none);
    bool is_reversed = is_short(p[0]) && p[0].value <= FL_MONTHS && is_long_year(p[1]) && p[0].mark == '/';
    return is_reversed ? assign(d, p[1], p[0], none) : NO_DATE;
}

static shape shape_of_day(date *d, fitline_date_order order) {
    const part *p = d->parts;
    if (p[0].is_name)
        return is_short(p[1]) && is_year(p[2]) ? assign(d, p[2], p[0], p[1]) : NO_DATE;
    if (p[1].is_name && is_long_year(p[0]))
        return is_short(p[2]) ? assign(d, p[0], p[1], p[2]) : NO_DATE;
    if (p[1].is_name)
        return is_short(p[0]) && is_year(p[2]) ? assign(d, p[2], p[1], p[0]) : NO_DATE;
    if (p[0].mark == ' ' || p[0].mark != p[1].mark || !is_short(p[1]))
        return NO_DATE;
    if (is_long_year(p[0]) || (d->names_year && is_year(p[0])))
        return is_short(p[2]) ? assign(d, p[0], p[1], p[2]) : NO_DATE;
    /* Unless the year is said to come first, 24-3-9 is as likely a code; and 24.3.9 is a version. */
    if (order == FITLINE_YEAR_FIRST && p[0].mark != '.' && is_year(p[0]) && is_short(p[2]))
        return UNORDERED;
    if (!is_short(p[0]) || !is_year(p[2]))
        return NO_DATE;
    bool may_be_version = p[0].mark == '.' && p[2].text.size == 2 && p[0].text.size + p[1].text.size < 4;
    return may_be_version ? UNCLEAR : UNORDERED;
}

static shape find_shape(fl_cell cell, fitline_date_order order, date *d) {
    fl_cursor c = {cell.bytes, cell.bytes + cell.size};
    if (cell.size > LONGEST_DATE || cell.size < sizeof "1May" - 1)
        return NO_DATE;
    if (!fl_is_digit(*c.at))
        skip_weekday(&c);
    take_parts(&c, d);
    if (d->count < 2)
        return NO_DATE;
    bool has_time = memchr(c.at, ':', (size_t)(c.end - c.at));
    bool is_whole = take_rest(&c, d);
    shape found = d->count == 2 ? shape_of_month(d) : shape_of_day(d, order);
    if (found == NO_DATE || (is_whole && (d->count == MOST_PARTS || !has_time)))
        return found;
    return has_time ? UNCLEAR : NO_DATE;
}

/* Returns whether the day exists. */
static bool count_days(const date *d, int *days) {
    const part *roles = d->roles;
    int year = roles[FL_YEAR].value, month = roles[FL_MONTH].value;
    int day = roles[FL_DAY].text.size ? roles[FL_DAY].value : 1;
    if (roles[FL_YEAR].text.size == 2)
        year += year >= FL_FIRST_SHORT_YEAR ? 1900 : 2000;
    if (month < 1 || month > FL_MONTHS || day < 1 || day > fl_days_in_month(year, month))
        return false;
    *days = fl_days_since_1970(year, month, day);
    return true;
}

static bool exists_in_order(date *d, fitline_date_order order, int *days) {
    const part *p = d->parts;
    if (order == FITLINE_YEAR_FIRST)
        assign(d, p[0], p[1], p[2]);
    else
        assign(d, p[2], p[order == FITLINE_DAY_FIRST], p[order == FITLINE_MONTH_FIRST]);
    return is_year(d->roles[FL_YEAR]) && is_short(d->roles[FL_DAY]) && count_days(d, days);
}

static fl_cell_class settle_order(date *d, fitline_date_order order, int *days, fl_clue *clue) {
    bool by_day = exists_in_order(d, FITLINE_DAY_FIRST, days);
    bool by_month = exists_in_order(d, FITLINE_MONTH_FIRST, days);
    if (by_day != by_month)
        *clue = by_day ? FL_SHOWS_DAY_FIRST : FL_SHOWS_MONTH_FIRST;
    if (order != FITLINE_ORDER_DETECT && exists_in_order(d, order, days))
        return FL_CELL_DATE;
    if (!by_day && !by_month)
        return FL_CELL_BAD_DATE;
    if (order != FITLINE_ORDER_DETECT)
        return FL_CELL_OTHER_ORDER;
    return d->parts[0].value == d->parts[1].value ? FL_CELL_DATE : FL_CELL_AMBIGUOUS_DATE;
}

bool fl_read_date(fitline_date_order order, fl_cell cell, fl_cell_reading *reading) {
    date d = {0};
    int days = 0;
    shape found = find_shape(cell, order, &d);
    if (found == NO_DATE)
        return false;
    if (found == UNORDERED)
        reading->class = settle_order(&d, order, &days, &reading->clue);
    else
        reading->class = found == ORDERED && count_days(&d, &days) ? FL_CELL_DATE : FL_CELL_BAD_DATE;
    if (reading->class != FL_CELL_DATE)
        return true;
    const part *roles = d.roles;
    double seconds = FL_SECONDS_PER_HOUR * roles[FL_HOUR].value + 60 * roles[FL_MINUTE].value +
                     roles[FL_SECOND].value + d.fraction;
    reading->value = ((double)days * FL_SECONDS_PER_DAY - d.zone + seconds) / FL_SECONDS_PER_DAY;
    reading->local_time = ((double)days * FL_SECONDS_PER_DAY + seconds) / FL_SECONDS_PER_DAY;
    memcpy(reading->symbol, FL_DATE_SYMBOL, sizeof FL_DATE_SYMBOL);
    return true;
}

bool fl_read_plain_date(const char *bytes, size_t size, double *days) {
    fl_cell_reading reading = {.class = FL_CELL_WORD};
    fl_read_date(FITLINE_ORDER_DETECT, (fl_cell){bytes, size, false}, &reading);
    *days = reading.value;
    return reading.class == FL_CELL_DATE;
}

/* The role whose text is the first at or after `at`, or FL_DATE_ROLES. */
static fl_date_role next_role(const date *d, const char *at) {
    fl_date_role next = FL_DATE_ROLES;
    for (fl_date_role role = 0; role < FL_DATE_ROLES; role++) {
        fl_cell text = d->roles[role].text;
        if (text.size && text.bytes >= at &&
            (next == FL_DATE_ROLES || text.bytes < d->roles[next].text.bytes))
            next = role;
    }
    return next;
}

static bool describe_step(const date *d, fl_date_role role, fl_date_step *step) {
    const part *p = &d->roles[role];
    /* Where a part's length helped to tell the date's shape, others must have that length. */
    bool is_free = d->count == MOST_PARTS && (d->parts[0].mark != '.' || is_long_year(d->roles[FL_YEAR]));
    bool varies = role == FL_HOUR || role == FL_FRACTION || ((role == FL_MONTH || role == FL_DAY) && is_free);
    *step = (fl_date_step){
        .role = role, .fewest = varies ? 1 : (int)p->text.size, .most = varies ? 2 : (int)p->text.size};
    step->most = role == FL_FRACTION ? MOST_FORM_DECIMALS : step->most;
    if (p->is_name)
        step->role = p->text.size == ABBREVIATION ? FL_SHORT_MONTH_NAME : FL_MONTH_NAME;
    return role != FL_HALF_DAY || fl_cell_reads(p->text, "am") || fl_cell_reads(p->text, "pm");
}

bool fl_find_date_form(fitline_date_order order, fl_cell cell, fl_date_form *form) {
    date d = {0};
    int days;
    shape found = find_shape(cell, order, &d);
    if (found != ORDERED &&
        (found != UNORDERED || order == FITLINE_ORDER_DETECT || !exists_in_order(&d, order, &days)))
        return false;
    *form = (fl_date_form){.zone = d.zone};
    const char *at = cell.bytes, *end = at + cell.size;
    for (fl_date_role role = next_role(&d, at); at < end; role = next_role(&d, at)) {
        if (form->count == FL_COUNT(form->steps))
            return false;
        fl_date_step *step = &form->steps[form->count++];
        *step = (fl_date_step){.role = FL_NO_ROLE};
        if (role != FL_DATE_ROLES && d.roles[role].text.bytes == at) {
            if (!describe_step(&d, role, step))
                return false;
            step->is_lower_case = fl_lower(*at) == *at;
            at += d.roles[role].text.size;
            role = next_role(&d, at);
        }
        /* The kernel sees a step's part and what follows it in one word. */
        size_t gap = (size_t)((role == FL_DATE_ROLES ? end : d.roles[role].text.bytes) - at);
        size_t room = step->role == FL_MONTH_NAME ? 0 : sizeof(uint64_t) - (size_t)step->most;
        fl_make_literal(at, fl_min(gap, room), &step->after);
        at += step->after.size;
    }
    return true;
}
