#include "plot/scene/cells.h"

#include <float.h>
#include <stdlib.h>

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

static void move_line(fl_cell_grid *grid, size_t axis, size_t from, size_t to) {
    size_t along = axis == 0 ? 1 : FL_CELLS_SIDE;
    size_t across = axis == 0 ? FL_CELLS_SIDE : 1;
    for (size_t i = 0; i < FL_CELLS_SIDE; i++)
        move_cell(grid, i * across + from * along, i * across + to * along);
}

/* Joins the cells in pairs into the middle half of an axis, working outwards so that none is moved twice. */
static void double_cells(fl_cell_grid *grid, size_t axis) {
    enum { MIDDLE = FL_CELLS_SIDE / 2 };
    for (size_t out = 0; out < MIDDLE; out++) {
        move_line(grid, axis, MIDDLE + out, MIDDLE + out / 2);
        move_line(grid, axis, MIDDLE - 1 - out, MIDDLE - 1 - out / 2);
    }
    fl_cell_axis *grown = &grid->axes[axis];
    grown->low = fmax(grown->low - MIDDLE / grown->cells_a_unit, -DBL_MAX / 2);
    grown->cells_a_unit /= 2;
}

/* Moves the grid along an axis to centre its rows and a new place, if they fit. Sorted rows grow at one end
 * only, and doubling alone would leave most of the grid empty. */
static bool slide_to(fl_cell_grid *grid, size_t axis, double place) {
    fl_extent used = {floor(place), floor(place)};
    for (size_t cell = 0; cell < FL_CELL_COUNT; cell++) {
        size_t line = axis == 0 ? cell % FL_CELLS_SIDE : cell / FL_CELLS_SIDE;
        if (grid->counts[cell] > 0)
            fl_extend(&used, (double)line);
    }
    double spare = FL_CELLS_SIDE - 1 - (used.high - used.low);
    if (!(spare >= 2))
        return false;
    long shift = lround(floor(spare / 2) - used.low);
    for (long i = 0; i < FL_CELLS_SIDE - labs(shift); i++) {
        long to = shift > 0 ? FL_CELLS_SIDE - 1 - i : i;
        move_line(grid, axis, (size_t)(to - shift), (size_t)to);
    }
    fl_cell_axis *moved = &grid->axes[axis];
    moved->low = fmax(moved->low - (double)shift / moved->cells_a_unit, -DBL_MAX / 2);
    return true;
}

static bool is_on_axis(double place) {
    return place >= 0 && place < FL_CELLS_SIDE;
}

static size_t grow_to(fl_cell_grid *grid, size_t axis, double value) {
    double place = position(&grid->axes[axis], value);
    for (bool may_slide = true; !is_on_axis(place); place = position(&grid->axes[axis], value)) {
        /* A slide that rounding undid must not be tried again. */
        bool has_slid = may_slide && slide_to(grid, axis, place);
        if (!has_slid)
            double_cells(grid, axis);
        may_slide = !has_slid;
    }
    return (size_t)place;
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
