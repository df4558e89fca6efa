/* The kernels for amounts and dates may decline any cell, but a value that they give is the scalar reader's.
 */
#include <math.h>
#include <stdio.h>

#include "data/amount_form.h"
#include "data/dates.h"
#include "support/check.h"

enum { CELLS = 1024, CELL_BYTES = 64 };

typedef struct {
    char text[2 * FL_TEXT_MARGIN + CELLS * CELL_BYTES];
    int32_t begin[CELLS], end[CELLS];
    fl_spans spans;
} column;

static size_t draw(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX */
    return (size_t)(*state >> 33) % limit;
}

/* The samples themselves, then copies with other digits, and in the second half with a byte changed, added or
 * removed. */
static void fill(column *c, const char *const *samples, size_t count) {
    uint64_t state = 1;
    char *text = c->text + FL_TEXT_MARGIN, *at = text;
    for (size_t row = 0; row < CELLS; row++) {
        size_t size = (size_t)snprintf(at, CELL_BYTES, "%s", samples[row % count]);
        for (size_t i = 0; i < size && row >= count; i++)
            if (at[i] >= '0' && at[i] <= '9' && draw(&state, 3) == 0)
                at[i] = (char)('0' + draw(&state, 10));
        size_t place = draw(&state, size), change = row < CELLS / 2 ? 3 : draw(&state, 3);
        if (change < 2) {
            memmove(at + place + change, at + place + 1 - change, size - place);
            size = size + 2 * change - 1;
        }
        if (change == 1 || change == 2)
            at[place] = "0129,.-() /:$%aPM"[draw(&state, 17)];
        c->begin[row] = (int32_t)(at - text);
        c->end[row] = c->begin[row] + (int32_t)size;
        at += size;
        *at++ = ';';
    }
    c->spans = (fl_spans){text, c->begin, c->end, CELLS};
}

static void compare(const fl_notation *notation, const column *c, const double *values, const char *symbol,
                    size_t samples) {
    for (size_t row = 0; row < CELLS; row++) {
        fl_cell cell = fl_cell_of(c->spans.text + c->begin[row], (size_t)(c->end[row] - c->begin[row]));
        fl_cell_reading want;
        fl_read_cell(notation, cell, &want);
        if (isnan(values[row]) ? row < samples
                               : values[row] != want.value || strcmp(symbol, want.symbol) != 0)
            fail_msg("'%.*s' gives %.17g for %.17g", (int)cell.size, cell.bytes, values[row], want.value);
    }
}

/* The form of the first sample must take all of them. */
static void expect_agreement(fl_notation notation, const char *const *samples) {
    static column c;
    static fl_powers_of_ten powers;
    size_t count = 0;
    while (samples[count])
        count++;
    fill(&c, samples, count);
    fl_powers_of_ten_fill(&powers);
    fl_cell first = fl_cell_of(samples[0], strlen(samples[0]));
    fl_cell_reading reading;
    fl_read_cell(&notation, first, &reading);
    fl_amount_form amount;
    fl_date_form date;
    bool is_date = reading.class == FL_CELL_DATE;
    assert_true(is_date ? fl_find_date_form(notation.date_order, first, &date)
                        : fl_find_amount_form(&notation, first, &amount));
    for (size_t set = 0; fl_kernels_available(set); set++) {
        double values[CELLS];
        uint64_t declined[CELLS / 64];
        if (is_date)
            fl_kernels_available(set)->read_dates(&c.spans, &date, &powers, values, declined);
        else
            fl_kernels_available(set)->read_amounts(&c.spans, &amount, &powers, values, declined);
        compare(&notation, &c, values, reading.symbol, count);
    }
}

#define AGREE(notation, ...) expect_agreement(notation, (const char *const[]){__VA_ARGS__, NULL})

TEST(the_kernels_read_amounts_as_the_scalar_reader_does) {
    const fl_notation point = {.decimal = '.'}, comma = {.decimal = ','};
    AGREE(point, "$5", "-$1,200.50", "$-3.25", "($12,345,678.90)", "$(7)", "$1,234,567,890.12", "$1250.5");
    AGREE(point, "(12.5)", "1,250", "-1,250,000", "0.125", "999,999,999,999");
    AGREE(point, "7.3%", "-12%", "(0.05%)", "1,250.5%");
    AGREE(point, "EUR 1'250.5", "EUR 12", "EUR -1'000'000");
    AGREE(point, "₩1,250", "-₩48,000");
    AGREE(point, "12.5 kg", "3 kg", "-1,250 kg");
    AGREE(comma, "1.250,50 €", "-3,5 €", "12 €", "1.250.000 €");
    AGREE(comma, "1\u00a0250,5", "12\u00a0345\u00a0678", "7");
    AGREE(((fl_notation){.decimal = '.', .doubts_commas = true}), "$5", "$1250");
}

TEST(a_unit_that_would_change_the_reading_of_other_numbers_is_left_to_the_scalar_reader) {
    fl_amount_form form;
    assert_true(fl_find_amount_form(&(fl_notation){.decimal = '.'}, fl_cell_of("5kg", 3), &form));
    assert_false(fl_find_amount_form(&(fl_notation){.decimal = '.'}, fl_cell_of("5Sep", 4), &form));
    assert_false(fl_find_amount_form(&(fl_notation){.decimal = '.'}, fl_cell_of("2038.e", 6), &form));
    assert_false(fl_find_amount_form(&(fl_notation){.decimal = '.'}, fl_cell_of("755/4/2069", 10), &form));
    const fl_notation ungrouped = {.decimal = '.', .doubts_commas = true};
    assert_false(fl_find_amount_form(&ungrouped, fl_cell_of(".9e\u06f4", 5), &form)); /* a Persian 4 */
}

TEST(the_kernels_read_dates_as_the_scalar_reader_does) {
    const fl_notation by_day = {.decimal = '.', .date_order = FITLINE_DAY_FIRST};
    const fl_notation by_month = {.decimal = '.', .date_order = FITLINE_MONTH_FIRST};
    AGREE(by_day, "2024-02-29", "1900-02-28", "2000-2-29", "0000-01-01", "9999-12-31");
    AGREE(by_day, "1960-01", "2024-12");
    AGREE(by_day, "29.02.24", "31.12.69");
    AGREE(by_day, "9-Mar-24", "31-DEC-68", "01-may-99");
    AGREE(by_day, "2024년 3월 9일", "2023년 11월 30일");
    AGREE(by_day, "2024-03-09T14:05:30.250+09:00", "1969-12-31T23:59:59.9999999+09:00");
    AGREE(by_day, "09MAR2024:14:05:00");
    AGREE(((fl_notation){.decimal = '.', .date_order = FITLINE_YEAR_FIRST}), "24-6-09", "99-12-31", "24-3-9");
    AGREE(by_month, "1/31/2022", "12/1/1999", "02/29/2000");
    AGREE(by_month, "3/9/24 2:05 PM", "12/31/99 12:00 AM", "1/1/00 12:59 PM");
    AGREE(by_month, "March 9, 2024", "September 30, 2023", "May 1, 2020");
}
