/* A plane cut into cells, each with a count and its first row. The cells double in size to take in any row.
 */
#ifndef FL_PLOT_SCENE_CELLS_H
#define FL_PLOT_SCENE_CELLS_H

#include "plot/scene/sample.h"

enum { FL_CELLS_SIDE = 128, FL_CELL_COUNT = FL_CELLS_SIDE * FL_CELLS_SIDE };

typedef struct {
    double low, cells_a_unit; /* of halved values, so that no difference overflows */
} fl_cell_axis;

typedef struct {
    fl_plane plane;
    fl_cell_axis axes[2];
    int64_t counts[FL_CELL_COUNT];
    fl_row firsts[FL_CELL_COUNT];
} fl_cell_grid;

/* Sizes the cells of an empty grid to suit these rows, and adds them. */
void fl_cells_start(fl_cell_grid *grid, const fl_row *rows, size_t count);
void fl_cells_add(fl_cell_grid *grid, const fl_row *rows, size_t count);
/* The cell of a row that has been added. */
size_t fl_cells_find(const fl_cell_grid *grid, const fl_row *row);

#endif
