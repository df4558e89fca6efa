/* Names may be numbers, such as wavelengths or doses. Only their contrast with the rows below shows it. */
#include <string.h>

#include "data/layout/profile.h"

enum {
    JUDGED_ROWS = 100,
    FEWEST_ROWS_BELOW = 3,
    FEWEST_IN_A_SERIES = 3,
    FIRST_YEAR = 1900,
    LAST_YEAR = 2100
};

/* In widths of the range of the numbers below, from the nearer end of it. */
#define FAR_DISTANCE 5.0

typedef struct {
    const fl_grid *grid;
    size_t first;
    size_t below[JUDGED_ROWS], count;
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
    return fl_grid_cell(rows->grid, rows->below[place], field);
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
                    !has_fraction(fl_grid_cell(rows->grid, rows->first, field));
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
        if (fl_cells_are_equal(cell, cell_below(rows, place, field)))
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

static bool is_year(double value) {
    return value >= FIRST_YEAR && value <= LAST_YEAR && value == floor(value);
}

/* Years at even steps above other values, or 0, 1, 2 above fractions. */
static bool counts_columns(const first_rows *rows, size_t fields) {
    double first = NAN, step = 1, count = 0;
    bool years_below = false, all_fractions_below = true;
    for (size_t field = 0; field < fl_min(fields, FL_JUDGED_FIELDS); field++) {
        double name, below;
        if (fl_classify_loosely(fl_grid_cell(rows->grid, rows->first, field), &name) != FL_CELL_NUMBER)
            continue;
        first = count == 0 ? name : first;
        step = count == 1 && is_year(first) && is_year(name) ? name - first : step;
        if (name != first + step * count++)
            return false;
        fl_classify_loosely(cell_below(rows, 0, field), &below);
        years_below |= is_year(below);
        all_fractions_below &= below != floor(below);
    }
    if (first == 0)
        return all_fractions_below &&
               (count >= FEWEST_IN_A_SERIES || fl_grid_cell(rows->grid, rows->first, 0).size == 0);
    bool is_series = fabs(step) == 1 ? count >= 2 : step != 0 && count >= FEWEST_IN_A_SERIES;
    return is_series && is_year(first) && !years_below;
}

fl_row_role fl_judge_first_row(const fl_grid *grid, size_t row, size_t fields) {
    first_rows rows = {.grid = grid, .first = row};
    for (size_t next = row + 1; next < grid->row_count && rows.count < JUDGED_ROWS; next++)
        if (fl_grid_field_count(grid, next) == fields && !fl_grid_row_is_blank(grid, next))
            rows.below[rows.count++] = next;
    if (rows.count == 0 || fl_grid_field_count(grid, row) != fields)
        return FL_DATA_ROW;
    if (counts_columns(&rows, fields))
        return FL_HEADER_ROW;
    if (rows.count < FEWEST_ROWS_BELOW)
        return FL_DATA_ROW;
    contrasts found = {0};
    for (size_t field = 0; field < fl_min(fields, FL_JUDGED_FIELDS); field++) {
        fl_cell cell = fl_grid_cell(grid, row, field);
        double value;
        fl_cell_class class = fl_classify_loosely(cell, &value);
        if (class == FL_CELL_NUMBER)
            compare_number(&rows, field, value, &found);
        else if (class == FL_CELL_WORD)
            compare_text(&rows, field, cell, &found);
    }
    return weigh(&found);
}
