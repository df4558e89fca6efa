#include "output/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"
#include "base/unicode.h"

enum { GUTTER = 2 };

void fl_grid_add(fl_grid *grid, const char *text) {
    fl_text_add_printable(&grid->cells, text, strlen(text));
    fl_text_repeat(&grid->cells, '\0', 1);
}

void fl_grid_add_number(fl_grid *grid, double value, int digits) {
    fl_number_text shown = fl_show_number(value, digits);
    fl_grid_add(grid, isfinite(value) ? shown.text : "NA");
}

static void lay_out(const fl_grid *grid, size_t *widths, fl_text *out) {
    const char *first = grid->cells.bytes;
    const char *end = first + grid->cells.size;
    size_t column = 0;
    for (const char *cell = first; cell < end; cell += strlen(cell) + 1) {
        widths[column] = fl_max(widths[column], fl_display_width(cell, strlen(cell)));
        column = (column + 1) % grid->columns;
    }
    column = 0;
    size_t spaces = 0; /* held back, so that no line ends in them */
    for (const char *cell = first; cell < end; cell += strlen(cell) + 1) {
        size_t padding = widths[column] - fl_display_width(cell, strlen(cell));
        spaces += column ? GUTTER + padding : 0;
        if (*cell) {
            fl_text_repeat(out, ' ', spaces);
            fl_text_add(out, cell);
            spaces = 0;
        }
        spaces += column ? 0 : padding;
        if (++column == grid->columns) {
            fl_text_add(out, "\n");
            column = spaces = 0;
        }
    }
}

void fl_grid_finish(fl_grid *grid, fl_text *out) {
    size_t *widths = calloc(grid->columns, sizeof *widths);
    if (!widths || grid->cells.failed)
        out->failed = true;
    else if (grid->cells.size)
        lay_out(grid, widths, out);
    free(widths);
    fl_text_free(&grid->cells);
}
