/* How well a delimiter splits a file's first rows into a table. */
#include "data/csv/dialect.h"

enum { JUDGED_ROWS = 5 };

static double share_of_numbers(const fl_chunk *chunk, const size_t *counts, size_t rows, size_t fields) {
    size_t numbers = 0, cells = 0;
    for (size_t row = rows, judged = 0; row-- > 0 && judged < JUDGED_ROWS;) {
        if (counts[row] != fields)
            continue;
        judged++;
        for (size_t field = 0; field < fl_min(fields, FL_JUDGED_FIELDS); field++, cells++) {
            double value;
            numbers += fl_has_value(fl_classify_loosely(fl_chunk_cell(chunk, row, field), &value));
        }
    }
    return (double)numbers / (double)cells;
}

bool fl_chunk_row_is_void(const fl_chunk *chunk, size_t row) {
    const char *text = chunk->scan.text + fl_chunk_row_start(chunk, row);
    return (text[0] == '#' && (text[1] == '#' || (unsigned char)text[1] <= ' ')) ||
           fl_chunk_row_is_blank(chunk, row);
}

static bool has_digit(const fl_chunk *chunk, size_t row) {
    for (size_t at = fl_chunk_row_start(chunk, row), end = fl_chunk_row_start(chunk, row + 1); at < end; at++)
        if (chunk->scan.text[at] >= '0' && chunk->scan.text[at] <= '9')
            return true;
    return false;
}

/* Sets each row's count of fields, or 0 if it says nothing of the table, and returns how many do. Rows with
 * no digit above some that have one are prose, unless the very next has one, as under a header. */
static size_t count_fields(const fl_chunk *chunk, size_t rows, size_t *counts) {
    size_t filled_rows = 0;
    bool is_above_digits = false, next_has_digit = false;
    for (size_t row = rows; row-- > 0;) {
        counts[row] = 0;
        if (fl_chunk_row_is_void(chunk, row))
            continue;
        bool is_numbered = has_digit(chunk, row);
        if (is_numbered || next_has_digit || !is_above_digits)
            counts[row] = fl_chunk_field_count(chunk, row);
        filled_rows += counts[row] > 0;
        is_above_digits |= next_has_digit && is_numbered;
        next_has_digit = is_numbered;
    }
    return filled_rows;
}

fl_split fl_judge_split(const fl_chunk *chunk) {
    size_t counts[FL_LAYOUT_ROWS];
    size_t rows = fl_min(chunk->scan.row_count, FL_LAYOUT_ROWS),
           filled_rows = count_fields(chunk, rows, counts);
    fl_split split = {.delimiter = chunk->scan.delimiter, .fields = 1};
    size_t most = 0;
    for (size_t first = 0; first < rows && most < rows - first; first++) {
        if (counts[first] == split.fields)
            continue;
        size_t alike = 0, from_here = 0;
        for (size_t row = first; row < rows && counts[first] > 1; row++) {
            alike += counts[row] == counts[first];
            from_here += counts[row] > 0;
        }
        bool starts_file = from_here == filled_rows;
        if (alike > most && (starts_file || (alike > 1 && 2 * alike >= from_here))) {
            most = alike;
            split.fields = counts[first];
        }
    }
    if (most > 0) {
        split.fit = (double)most / (double)filled_rows;
        split.numbers = share_of_numbers(chunk, counts, rows, split.fields);
    }
    return split;
}

bool fl_is_table_row(const fl_chunk *chunk, size_t row, const fl_layout *layout) {
    const fl_grid grid = fl_chunk_grid(chunk);
    return fl_chunk_field_count(chunk, row) == layout->shape.fields &&
           !fl_is_comment(&grid, row, &layout->shape);
}
