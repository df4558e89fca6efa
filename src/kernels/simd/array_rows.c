/* Copies rows out of the caller's arrays, where the steps cannot read them as they lie. */
#include "kernels/simd/update.h"

enum { STRETCH_ROWS = 128, ROWS_AHEAD = 24, COLUMN_BYTES_AHEAD = 384, CACHE_LINE = 64 };

FL_INLINE bool holds_floats(const fitline_column *column) {
    return column->type == FITLINE_FLOAT;
}

FL_INLINE const char *cell_of(const fitline_column *column, size_t row) {
    ptrdiff_t size = holds_floats(column) ? sizeof(float) : sizeof(double);
    return (const char *)column->values + (ptrdiff_t)row * column->stride * size;
}

FL_INLINE double value_of(const fitline_column *column, size_t row) {
    const void *cell = cell_of(column, row);
    return holds_floats(column) ? *(const float *)cell : *(const double *)cell;
}

FL_INLINE size_t row_at(const fl_array_rows *rows, size_t place) {
    return rows->order ? rows->order[rows->first + place] : rows->first + place;
}

/* Any layout: the columns from `first_column`, at the places from `start`. */
static void copy_cells(const fl_array_rows *rows, size_t first_column, size_t start, double *out) {
    for (; start < rows->count; start += STRETCH_ROWS)
        for (size_t c = first_column; c < rows->width; c++) {
            const fitline_column column = rows->columns[c];
            const fitline_column next = rows->columns[fl_min(c + 1, rows->width - 1)];
            for (size_t i = start; i < fl_min(start + STRETCH_ROWS, rows->count); i++) {
                __builtin_prefetch(cell_of(&next, row_at(rows, i)), 0, 2);
                out[i * rows->width + c] = value_of(&column, row_at(rows, i));
            }
        }
}

/* How many of the first columns are floats that are neighbours in each row. */
static size_t count_float_run(const fl_array_rows *rows) {
    const fitline_column *first = rows->columns;
    size_t count = 0;
    while (count < rows->width && holds_floats(&first[count]) && first[count].stride == first->stride &&
           (uintptr_t)first[count].values == (uintptr_t)first->values + count * sizeof(float))
        count++;
    return count;
}

static void widen_floats(const fl_array_rows *rows, size_t run, double *restrict out) {
    const fitline_column first = rows->columns[0];
    for (size_t i = 0; i < rows->count; i++, out += rows->width) {
        const float *cells = (const float *)cell_of(&first, row_at(rows, i));
        const char *later = cell_of(&first, row_at(rows, fl_min(i + ROWS_AHEAD, rows->count - 1)));
        for (size_t at = 0; at < run * sizeof(float) + CACHE_LINE; at += CACHE_LINE)
            __builtin_prefetch(later + fl_min(at, run * sizeof(float)));
        for (size_t c = 0; c < run; c++)
            out[c] = cells[c];
    }
}

static bool are_contiguous(const fl_array_rows *rows) {
    for (size_t c = 0; c < rows->width; c++)
        if (rows->columns[c].stride != 1)
            return false;
    return !rows->order;
}

/* A tile that is cut short by the last column spills into the start of each next row. */
FL_INLINE void transpose_tile(const fl_array_rows *rows, size_t place, size_t first_column, double *out) {
    reals tile[LANES];
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++) {
        const fitline_column *column = &rows->columns[fl_min(first_column + lane, rows->width - 1)];
        size_t size = holds_floats(column) ? sizeof(float) : sizeof(double);
        const char *cells = (const char *)column->values + (rows->first + place) * size;
        tile[lane] = load_as_reals(cells, holds_floats(column), 0);
        __builtin_prefetch(cells + COLUMN_BYTES_AHEAD);
    }
    transpose(tile);
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        store(out + (place + lane) * rows->width + first_column, tile[lane]);
}

/* Goes from right to left, which overwrites the spills, and stops short of the end. Returns the rows done. */
static size_t transpose_columns(const fl_array_rows *given, double *out) {
    const fl_array_rows rows = *given;
    size_t done = (fl_max(rows.count / LANES, 1) - 1) * LANES;
    for (size_t start = 0; start < done; start += STRETCH_ROWS)
        for (size_t end = fl_round_up(rows.width, LANES); end > 0; end -= LANES)
            for (size_t place = start; place < fl_min(start + STRETCH_ROWS, done); place += LANES)
                transpose_tile(&rows, place, end - LANES, out);
    return done;
}

void FL_KERNEL(copy_rows)(const fl_array_rows *rows, double *out) {
    size_t run = count_float_run(rows);
    if (are_contiguous(rows)) {
        copy_cells(rows, 0, transpose_columns(rows, out), out);
    } else if (run > 1) {
        widen_floats(rows, run, out);
        copy_cells(rows, run, 0, out);
    } else {
        copy_cells(rows, 0, 0, out);
    }
}
