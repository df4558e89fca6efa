/* Reads a column of dates, one in each lane, by following the steps of their form. Each step is taken for a
 * whole group of cells before the next. */
#include "base/calendar.h"
#include "kernels/simd/decimal.h"

enum { VECTORS = GROUP / LANES, ABBREVIATION = 3 };

#define FIRST_THREE_BYTES 0xffffffu
#define LOWER_CASE EACH_BYTE(0x20)

typedef struct {
    const char *text;
    size_t vectors;
    int32_t at[GROUP];
    words faults[VECTORS];
    integers parts[FL_DATE_ROLES][VECTORS];
    integers decimals[VECTORS];
} date_group;

/* How many bytes come before the first that is not zero in `stops`. */
FL_INLINE integers bytes_before(words stops) {
    return sum_of_bytes((~stops & (stops - 1) & EACH_BYTE(0x80)) >> 7);
}

FL_INLINE integers take_digits(date_group *g, size_t v, const fl_date_step *step, words word) {
    words digits = word ^ EACH_BYTE('0');
    integers count = bytes_before(non_digits(digits));
    g->faults[v] |= (words)((count < step->fewest) | (count > step->most));
    g->parts[step->role][v] = (integers)value_of_digits(shifted_up(digits, (8 - count) << 3));
    if (step->role == FL_FRACTION)
        g->decimals[v] = count;
    return count;
}

/* Setting bit 5 makes a lower-case letter only of a letter. */
FL_INLINE integers find_month(words word) {
    integers month = {0};
    UNROLLED
    for (int candidate = 1; candidate <= FL_MONTHS; candidate++) {
        uint64_t name;
        memcpy(&name, fl_month_name(candidate), sizeof name);
        month |= (((word | LOWER_CASE) & FIRST_THREE_BYTES) == (name & FIRST_THREE_BYTES)) & candidate;
    }
    return month;
}

/* The first letter is known, which leaves at most eight. */
FL_INLINE integers take_rest_of_name(date_group *g, size_t v) {
    int32_t months[LANES];
    store_offsets(months, g->parts[FL_MONTH][v]);
    words wanted = load_words(fl_month_name(0) + 1, months, FL_MONTH_NAME_BYTES);
    words past_name = bytes_equal(wanted, 0);
    g->faults[v] |= ((load_words(g->text + 1, g->at + v * LANES, 1) | LOWER_CASE) ^ wanted) & ~past_name;
    return 1 + bytes_before(past_name & EACH_BYTE(0x80));
}

FL_INLINE integers take_half_day(date_group *g, size_t v, const fl_date_step *step, words word) {
    words letters = (word & 0xffff) ^ (step->is_lower_case ? 0x2020 : 0);
    integers is_afternoon = letters == ('P' | 'M' << 8);
    g->faults[v] |= (words)(~is_afternoon & (letters != ('A' | 'M' << 8)));
    g->parts[FL_HALF_DAY][v] = is_afternoon;
    return (integers){0} + 2;
}

FL_INLINE void take_step(date_group *g, const fl_date_step step, fl_date_role kind) {
    for (size_t v = 0; v < g->vectors; v++) {
        int32_t *at = g->at + v * LANES;
        words word = load_words(g->text, at, 1);
        integers size = {0};
        if (kind == FL_SHORT_MONTH_NAME || kind == FL_MONTH_NAME) {
            g->parts[FL_MONTH][v] = find_month(word);
            size = kind == FL_MONTH_NAME ? take_rest_of_name(g, v) : size + ABBREVIATION;
        } else if (kind < FL_DATE_ROLES) {
            size = kind == FL_HALF_DAY ? take_half_day(g, v, &step, word) : take_digits(g, v, &step, word);
        }
        g->faults[v] |= differs_from(shifted_down(word, size << 3), step.after);
        store_offsets(at, load_offsets(at) + size + (int64_t)step.after.size);
    }
}

static void take_steps(date_group *g, const fl_date_form *form) {
    for (const fl_date_step *step = form->steps; step < form->steps + form->count; step++)
        if (step->role < FL_HALF_DAY)
            take_step(g, *step, FL_YEAR); /* any part that is digits */
        else
            take_step(g, *step, step->role);
}

/* A quotient, for values below 2^15 and these divisors, as a product with 2^20 / divisor rounded up. */
FL_INLINE integers divided(integers value, uint32_t divisor) {
    return (integers)(times((words)value, ((1u << 20) + divisor - 1) / divisor) >> 20);
}

FL_INLINE integers scaled(integers value, uint32_t factor) {
    return (integers)times((words)value, factor);
}

/* As fl_days_since_1970, before its last subtraction. */
FL_INLINE integers count_days(integers year, integers month, integers day, words *faults) {
    integers century = divided(year, 100);
    integers is_leap = ((integers)choose(year == scaled(century, 100), (words)century, (words)year) & 3) == 0;
    integers last_day = (integers)choose(month == 2, (words)(28 - is_leap),
                                         (words)(30 + ((month + (integers)((words)month >> 3)) & 1)));
    *faults |= (words)((month < 1) | (month > FL_MONTHS) | (day < 1) | (day > last_day));
    integers is_early = month <= 2;
    integers years = year + FL_CYCLE_YEARS + is_early, months = month - 3 + (is_early & FL_MONTHS);
    words centuries = (words)divided(years, 100);
    integers leap_days = (integers)(((words)years >> 2) - centuries + (centuries >> 2));
    return scaled(years, 365) + leap_days + divided(scaled(months, 153) + 2, 5) + day - 1;
}

typedef struct {
    bool has[FL_NO_ROLE + 1];
    bool has_short_year;
} roles;

FL_INLINE reals count_seconds(date_group *g, size_t v, const roles *r, const fl_powers_of_ten *powers) {
    integers hour = g->parts[FL_HOUR][v], minute = g->parts[FL_MINUTE][v];
    integers second = r->has[FL_SECOND] ? g->parts[FL_SECOND][v] : (integers){0};
    g->faults[v] |= (words)((hour > (r->has[FL_HALF_DAY] ? 12 : 23)) | (minute > 59) | (second > 59));
    if (r->has[FL_HALF_DAY])
        hour = (hour & (hour != 12)) + (g->parts[FL_HALF_DAY][v] & 12);
    reals seconds = small_to_real((words)(scaled(hour, FL_SECONDS_PER_HOUR) + scaled(minute, 60) + second));
    if (!r->has[FL_FRACTION])
        return seconds;
    reals scale = look_up_small(powers->hi - FL_LEAST_POWER, g->decimals[v]);
    return seconds + small_to_real((words)g->parts[FL_FRACTION][v]) / scale;
}

static uint64_t finish(date_group *g, const int32_t *end, const roles *r, int zone,
                       const fl_powers_of_ten *powers, double *values) {
    uint64_t failed = 0;
    for (size_t v = 0; v < g->vectors; v++) {
        integers year = g->parts[FL_YEAR][v], day = r->has[FL_DAY] ? g->parts[FL_DAY][v] : (integers){0} + 1;
        if (r->has_short_year)
            year += 1900 + ((year < FL_FIRST_SHORT_YEAR) & 100);
        reals days = small_to_real((words)count_days(year, g->parts[FL_MONTH][v], day, &g->faults[v])) -
                     FL_DAYS_BEFORE_1970;
        if (r->has[FL_HOUR])
            days = (days * FL_SECONDS_PER_DAY - (double)zone + count_seconds(g, v, r, powers)) /
                   FL_SECONDS_PER_DAY;
        words faults =
            g->faults[v] | (words)(load_offsets(g->at + v * LANES) ^ load_offsets(end + v * LANES));
        store(values + v * LANES, (reals)choose(faults != 0, (words)splat(NAN), (words)days));
        failed |= (uint64_t)nonzero_lanes(faults) << v * LANES;
    }
    return failed;
}

size_t FL_KERNEL(read_dates)(const fl_spans *spans, const fl_date_form *form, const fl_powers_of_ten *powers,
                             double *values, uint64_t *declined) {
    roles r = {0};
    for (const fl_date_step *step = form->steps; step < form->steps + form->count; step++) {
        r.has[step->role] = true;
        r.has_short_year |= step->role == FL_YEAR && step->most == 2;
    }
    size_t gaps = 0;
    date_group g;
    g.text = spans->text;
    for (size_t from = 0; from < spans->count; from += GROUP) {
        g.vectors = (fl_min(GROUP, spans->count - from) + LANES - 1) / LANES;
        memcpy(g.at, spans->begin + from, g.vectors * LANES * sizeof *g.at);
        memset(g.faults, 0, sizeof g.faults);
        take_steps(&g, form);
        gaps += list_declined(spans, from,
                              finish(&g, spans->end + from, &r, form->zone, powers, values + from), declined);
    }
    return gaps;
}
