/* Names may be numbers, such as wavelengths or doses. Only their contrast with the rows below shows it. */
#include <string.h>

#include "data/csv/dialect.h"

enum { JUDGED_FIELDS = 64, FEWEST_ROWS_BELOW = 3, FEWEST_IN_A_SERIES = 3 };

/* In widths of the range of the numbers below, from the nearer end of it. */
#define FAR_DISTANCE 5.0

typedef struct {
    const fl_chunk *chunk;
    size_t first;
    size_t below[FL_LAYOUT_ROWS], count;
} first_rows;

/* Counts of columns. */
typedef struct {
    size_t numbers;
    size_t far;          /* from the numbers below */
    size_t whole;        /* written with no fraction, where those below have one */
    size_t either;       /* far or whole */
    size_t rises, falls; /* from the number to its left */
    size_t lone,
        repeated; /* texts that no row below repeats, though others repeat; and texts that one does */
    double previous;
} contrasts;

static fl_cell cell_below(const first_rows *rows, size_t place, size_t field) {
    return fl_chunk_cell(rows->chunk, rows->below[place], field);
}

static bool has_fraction(fl_cell cell) {
    return memchr(cell.bytes, '.', cell.size) || memchr(cell.bytes, ',', cell.size);
}

static void compare_number(const first_rows *rows, size_t field, double name, contrasts *found) {
    double low = INFINITY, high = -INFINITY;
    size_t numbers = 0, fractions = 0;
    for (size_t place = 0; place < rows->count; place++) {
        double value;
        fl_cell cell = cell_below(rows, place, field);
        if (fl_classify_loosely(cell, &value) != FL_CELL_NUMBER)
            continue;
        numbers++;
        fractions += has_fraction(cell);
        low = fmin(low, value);
        high = fmax(high, value);
    }
    bool is_judged = numbers >= FEWEST_ROWS_BELOW;
    bool is_far = is_judged && high > low && fmax(low - name, name - high) > FAR_DISTANCE * (high - low);
    bool is_whole = is_judged && 4 * fractions >= 3 * numbers &&
                    !has_fraction(fl_chunk_cell(rows->chunk, rows->first, field));
    found->far += is_far;
    found->whole += is_whole;
    found->either += is_far || is_whole;
    found->rises += found->numbers > 0 && name > found->previous;
    found->falls += found->numbers > 0 && name < found->previous;
    found->numbers++;
    found->previous = name;
}

static bool is_among_first(const first_rows *rows, size_t count, size_t field, fl_cell cell) {
    for (size_t place = 0; place < count; place++) {
        fl_cell other = cell_below(rows, place, field);
        if (other.size == cell.size && memcmp(other.bytes, cell.bytes, cell.size) == 0)
            return true;
    }
    return false;
}

static void compare_text(const first_rows *rows, size_t field, fl_cell name, contrasts *found) {
    if (is_among_first(rows, rows->count, field, name)) {
        found->repeated++;
        return;
    }
    size_t repeats = 0;
    for (size_t place = 0; place < rows->count; place++)
        repeats += is_among_first(rows, place, field, cell_below(rows, place, field));
    found->lone += 2 * repeats >= rows->count;
}

static fl_row_role weigh(const contrasts *found) {
    size_t numbers = found->numbers;
    bool is_in_order = numbers > 0 && (found->rises == numbers - 1 || found->falls == numbers - 1);
    bool is_series = is_in_order && numbers >= FEWEST_IN_A_SERIES;
    if (numbers == 0 || found->repeated > 0)
        return FL_DATA_ROW;
    if (found->far == numbers && is_in_order && (found->lone > 0 || (is_series && found->whole == numbers)))
        return FL_HEADER_ROW;
    bool is_odd = found->lone > 0 || 2 * found->far > numbers || (is_series && found->either + 1 >= numbers);
    return is_odd ? FL_AMBIGUOUS_ROW : FL_DATA_ROW;
}

fl_row_role fl_judge_first_row(const fl_chunk *chunk, size_t row, size_t fields) {
    first_rows rows = {.chunk = chunk, .first = row};
    for (size_t next = row + 1; next < chunk->scan.row_count && rows.count < FL_LAYOUT_ROWS; next++)
        if (fl_chunk_field_count(chunk, next) == fields && !fl_chunk_row_is_blank(chunk, next))
            rows.below[rows.count++] = next;
    if (rows.count < FEWEST_ROWS_BELOW || fl_chunk_field_count(chunk, row) != fields)
        return FL_DATA_ROW;
    contrasts found = {0};
    for (size_t field = 0; field < fl_min(fields, JUDGED_FIELDS); field++) {
        fl_cell cell = fl_chunk_cell(chunk, row, field);
        double value;
        fl_cell_class class = fl_classify_loosely(cell, &value);
        if (class == FL_CELL_NUMBER)
            compare_number(&rows, field, value, &found);
        else if (class == FL_CELL_WORD)
            compare_text(&rows, field, cell, &found);
    }
    return weigh(&found);
}
