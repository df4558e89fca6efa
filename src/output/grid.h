/* A table of text whose columns line up on a terminal, whatever the script. */
#ifndef FL_OUTPUT_GRID_H
#define FL_OUTPUT_GRID_H

#include "base/text.h"

/* Starts as {.columns = N}. Cells are added row by row. The first column is flush left, the rest right. */
typedef struct {
    size_t columns;
    fl_text cells; /* each printable and zero-terminated */
} fl_grid;

void fl_grid_add(fl_grid *grid, const char *text);
/* With so many significant digits; "NA" where there is no finite value. */
void fl_grid_add_number(fl_grid *grid, double value, int digits);

/* Appends the table to `out`, and frees the grid. */
void fl_grid_finish(fl_grid *grid, fl_text *out);

#endif
