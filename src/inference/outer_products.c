#include "inference/outer_products.h"

#include "base/vectors.h"
#include "linalg/column_products.h"

void fl_add_outer_products(const fl_kernels *kernels, double **columns, size_t size, size_t padded,
                           fl_dd_array sums, double *norms) {
    if (size == 0)
        return;
    fl_column_cursors side = {.count = size, .hi = (const double **)columns, .norms = norms};
    fl_add_column_products(kernels, &(fl_column_products){.left = &side,
                                                          .right = &side,
                                                          .rows = padded,
                                                          .is_exact = sums.lo != NULL,
                                                          .sums = {sums.hi, sums.lo ? sums.lo : sums.hi},
                                                          .stride = fl_products_stride(size),
                                                          .prefetch = &(fl_prefetch){0}});
}

fitline_status fl_outer_sum_init(fl_arena *arena, size_t size, bool is_exact, fl_dd *totals,
                                 const fitline_run *run, fl_outer_sum *sum, fitline_error *error) {
    size_t count = fl_product_count(size);
    *sum = (fl_outer_sum){.size = size,
                          .sign = 1,
                          .columns = FL_NEW(arena, double *, size),
                          .block = {fl_vector(arena, count), is_exact ? fl_vector(arena, count) : NULL},
                          .norms = fl_vector(arena, size),
                          .totals = totals};
    for (size_t j = 0; j < size && sum->columns; j++)
        sum->columns[j] = FL_NEW(arena, double, FL_SUM_ROWS + FL_MAX_LANES);
    FL_TRY(fl_arena_status(arena, error));
    return fl_kernels_select(run, &sum->kernels, error);
}

void fl_outer_sum_flush(fl_outer_sum *sum) {
    size_t padded = fl_round_up(sum->pending, FL_MAX_LANES);
    for (size_t j = 0; j < sum->size; j++)
        memset(sum->columns[j] + sum->pending, 0, (padded - sum->pending) * sizeof(double));
    fl_add_outer_products(sum->kernels, sum->columns, sum->size, padded, sum->block, sum->norms);
    for (size_t i = 0; i < fl_product_count(sum->size); i++) {
        fl_dd more = {sum->sign * sum->block.hi[i], sum->block.lo ? sum->sign * sum->block.lo[i] : 0};
        sum->totals[i] = fl_dd_add(sum->totals[i], more);
    }
    fl_clear(sum->block.hi, fl_product_count(sum->size));
    if (sum->block.lo)
        fl_clear(sum->block.lo, fl_product_count(sum->size));
    sum->pending = 0;
}

void fl_outer_sum_add(fl_outer_sum *sum, const double *vector) {
    for (size_t j = 0; j < sum->size; j++)
        sum->columns[j][sum->pending] = vector[j];
    if (++sum->pending == FL_SUM_ROWS)
        fl_outer_sum_flush(sum);
}

FL_INLINE void add_product(fl_dd_array sums, size_t at, double a, double b, bool is_exact) {
    if (is_exact)
        fl_dd_set(sums, at, fl_dd_add(fl_dd_get(sums, at), fl_dd_product(a, b)));
    else
        sums.hi[at] += a * b;
}

void fl_add_level_products(const fl_fitted_rows *rows, size_t depth, double *const *columns, size_t size,
                           double *const *entries, fl_dd_array sums) {
    for (size_t s = 0; s < depth; s++)
        for (size_t row = 0; row < rows->count; row++) {
            size_t first = fl_level_products_at(depth, size, rows->levels[row], s);
            double entry = entries[s][row];
            for (size_t j = 0; j < size; j++)
                add_product(sums, first + j, entry, columns[j][row], sums.lo != NULL);
            for (size_t t = 0; t <= s; t++)
                add_product(sums, first + size + t, entry, entries[t][row], sums.lo != NULL);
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
    const fl_arrowhead *layout = meat->layout;
    for (size_t j = 0; j < solution->column_count; j++) {
        if (!fl_is_in_block(layout, j))
            continue;
        const fl_dd *own =
            totals + fl_level_products_at(layout->depth, size, layout->levels[j], layout->rows[j]);
        for (size_t t = 0; t <= layout->rows[j]; t++)
            add_entry(meat, j, fl_level_of(layout, j).columns[t], factor, own[size + t]);
        for (size_t place = 0; place < layout->border_count; place++)
            if (!solution->is_dropped[layout->border[place]])
                add_entry(meat, j, layout->border[place], factor, *own++);
    }
}
