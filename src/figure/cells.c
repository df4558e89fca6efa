#include "figure/cells.h"

#include <float.h>

static double position(const fl_cell_axis *axis, double value) {
    return (value / 2 - axis->low) * axis->cells_a_unit;
}

static fl_cell_axis axis_over(const fl_row *rows, size_t count, fl_row_field field) {
    fl_extent extent = FL_NO_EXTENT;
    for (size_t i = 0; i < count; i++)
        fl_extend(&extent, rows[i].fields[field] / 2);
    /* Cells can only grow, so those of a field that is constant so far start as small as they can be. */
    double width = fmax(extent.high - extent.low, fmax(fabs(extent.low) * 1e-12, DBL_MIN * FL_CELLS_SIDE));
    return (fl_cell_axis){extent.low - width / 100, FL_CELLS_SIDE / 1.02 / width};
}

void fl_cells_start(fl_cell_grid *grid, const fl_row *rows, size_t count) {
    grid->axes[0] = axis_over(rows, count, grid->plane.across);
    grid->axes[1] = axis_over(rows, count, grid->plane.up);
    fl_cells_add(grid, rows, count);
}

static void move_cell(fl_cell_grid *grid, size_t from, size_t to) {
    if (from == to || grid->counts[from] == 0)
        return;
    if (grid->counts[to] == 0)
        grid->firsts[to] = grid->firsts[from];
    grid->counts[to] += grid->counts[from];
    grid->counts[from] = 0;
}

/* Joins the cells in pairs into the middle half of an axis, working outwards so that none is moved twice. */
static void double_cells(fl_cell_grid *grid, size_t axis) {
    enum { MIDDLE = FL_CELLS_SIDE / 2 };
    size_t along = axis == 0 ? 1 : FL_CELLS_SIDE;
    size_t across = axis == 0 ? FL_CELLS_SIDE : 1;
    for (size_t line = 0; line < FL_CELLS_SIDE; line++)
        for (size_t out = 0; out < MIDDLE; out++) {
            size_t start = line * across;
            move_cell(grid, start + (MIDDLE + out) * along, start + (MIDDLE + out / 2) * along);
            move_cell(grid, start + (MIDDLE - 1 - out) * along, start + (MIDDLE - 1 - out / 2) * along);
        }
    fl_cell_axis *grown = &grid->axes[axis];
    grown->low = fmax(grown->low - MIDDLE / grown->cells_a_unit, -DBL_MAX / 2);
    grown->cells_a_unit /= 2;
}

static bool is_on_axis(double place) {
    return place >= 0 && place < FL_CELLS_SIDE;
}

static size_t grow_to(fl_cell_grid *grid, size_t axis, double value) {
    while (!is_on_axis(position(&grid->axes[axis], value)))
        double_cells(grid, axis);
    return (size_t)position(&grid->axes[axis], value);
}

void fl_cells_add(fl_cell_grid *grid, const fl_row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t column = grow_to(grid, 0, rows[i].fields[grid->plane.across]);
        size_t cell = grow_to(grid, 1, rows[i].fields[grid->plane.up]) * FL_CELLS_SIDE + column;
        if (grid->counts[cell]++ == 0)
            grid->firsts[cell] = rows[i];
    }
}

static size_t index_on(const fl_cell_axis *axis, double value) {
    return (size_t)fmin(fmax(position(axis, value), 0), FL_CELLS_SIDE - 1);
}

size_t fl_cells_find(const fl_cell_grid *grid, const fl_row *row) {
    return index_on(&grid->axes[1], row->fields[grid->plane.up]) * FL_CELLS_SIDE +
           index_on(&grid->axes[0], row->fields[grid->plane.across]);
}
