#include "inference/outer_products.h"

void fl_add_outer_products(const fl_kernels *kernels, double **columns, size_t size, size_t padded,
                           fl_dd_array sums, double *norms) {
    if (size == 0)
        return;
    fl_columns side = {.count = size, .hi = (const double *const *)columns, .norms = norms};
    for (size_t done = 0; done < padded;) {
        size_t rows = fl_min(FL_SUM_ROWS, padded - done);
        for (size_t j = 0; j < size && sums.lo; j++)
            norms[j] = kernels->norm(columns[j], rows);
        kernels->add_products(&(fl_products){.left = side,
                                             .right = side,
                                             .rows = rows,
                                             .is_exact = sums.lo != NULL,
                                             .sums = {sums.hi, sums.lo ? sums.lo : sums.hi},
                                             .stride = fl_products_stride(size),
                                             .prefetch = &(fl_prefetch){0}});
        done += rows;
        for (size_t j = 0; j < size; j++)
            columns[j] += rows;
    }
    for (size_t j = 0; j < size; j++)
        columns[j] -= padded;
}

void fl_add_level_products(const fl_fitted_rows *rows, size_t size, double *sums) {
    for (size_t row = 0; row < rows->count; row++) {
        double entry = rows->level_entries[row], *own = sums + rows->level_columns[row] * (size + 1);
        own[size] += entry * entry;
        for (size_t j = 0; j < size; j++)
            own[j] += entry * rows->whitened[j][row];
    }
}

static void add_entry(const fl_meat *meat, size_t row, size_t column, double factor, fl_dd value) {
    fl_dd sum = fl_dd_add_product(fl_meat_at(meat, row, column), fl_dd_of(factor), value);
    size_t at = fl_symmetric_index(meat->layout, meat->stride, row, column);
    size_t mirrored = fl_symmetric_index(meat->layout, meat->stride, column, row);
    meat->matrix.hi[at] = meat->matrix.hi[mirrored] = sum.hi;
    if (meat->matrix.lo)
        meat->matrix.lo[at] = meat->matrix.lo[mirrored] = sum.lo;
}

/* The first column of a meat, from j on, that has a whitened array. */
static size_t next_whitened(const fl_solution *solution, const fl_meat *meat, size_t j) {
    while (j < fl_joint_columns(solution) &&
           (solution->is_dropped[j % solution->column_count] || fl_is_in_block(meat->layout, j)))
        j++;
    return j;
}

void fl_add_to_meat(const fl_solution *solution, const fl_dd *totals, size_t size, double factor,
                    const fl_meat *meat) {
    for (size_t row = 0, j = 0; row < size; row++, j++) {
        j = next_whitened(solution, meat, j);
        for (size_t column = row, k = j; column < size; column++, k++) {
            k = next_whitened(solution, meat, k);
            add_entry(meat, j, k, factor, totals[row * fl_products_stride(size) + column]);
        }
    }
}

void fl_add_levels_to_meat(const fl_solution *solution, const fl_dd *totals, size_t size, double factor,
                           const fl_meat *meat) {
    for (size_t level = 0; level < solution->column_count; level++) {
        if (!fl_is_in_block(meat->layout, level))
            continue;
        const fl_dd *own = totals + level * (size + 1);
        add_entry(meat, level, level, factor, own[size]);
        for (size_t column = 0, k = 0; column < size; column++, k++) {
            k = next_whitened(solution, meat, k);
            add_entry(meat, level, k, factor, own[column]);
        }
    }
}
