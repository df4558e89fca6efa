/* Rows of cells as text, from a delimited file or a sheet: all that finding the table needs of a source. */
#ifndef FL_DATA_LAYOUT_GRID_H
#define FL_DATA_LAYOUT_GRID_H

#include "data/cell.h"

/* A sheet gives its numbers and dates as plain text, such as 12.5 and 2024-03-09, and every row one width. */
typedef struct {
    const void *source;
    size_t row_count;
    size_t (*field_count)(const void *source, size_t row);
    fl_cell (*cell)(const void *source, size_t row, size_t field);
    char delimiter; /* ' ' for runs of spaces; 0 for a sheet */
} fl_grid;

static inline size_t fl_grid_field_count(const fl_grid *grid, size_t row) {
    return grid->field_count(grid->source, row);
}

static inline fl_cell fl_grid_cell(const fl_grid *grid, size_t row, size_t field) {
    return grid->cell(grid->source, row, field);
}

/* A lone "" is how CSV writers spell a missing value in a table of one column. */
static inline bool fl_grid_row_is_blank(const fl_grid *grid, size_t row) {
    size_t count = fl_grid_field_count(grid, row);
    for (size_t field = 0; field < count; field++) {
        fl_cell cell = fl_grid_cell(grid, row, field);
        if (cell.size > 0 || (count == 1 && cell.was_quoted))
            return false;
    }
    return true;
}

#endif
