/* The rows of a row-major array times a vector of coefficients, their transpose times a column, and their
 * columns. A row's last vector ends at its last cell, and so may overlap the one before. */
#include "kernels/family_kernels.h"
#include "kernels/simd/vector.h"

enum { STRIP_VECTORS = 4 }; /* of gradients, which stay in registers together */

FL_INLINE size_t count_vectors(const fl_row_map *m) {
    return (m->width + LANES - 1) / LANES;
}

FL_INLINE size_t first_column(const fl_row_map *m, size_t vector) {
    return fl_min(vector * LANES, m->width - LANES);
}

/* Ones in the lanes that no earlier vector holds, and else zeros. */
FL_INLINE reals own_lanes(const fl_row_map *m, size_t vector) {
    reals mask;
    for (size_t lane = 0; lane < LANES; lane++)
        mask[lane] = first_column(m, vector) + lane >= vector * LANES;
    return mask;
}

FL_INLINE reals load_cells(const fl_row_map *m, bool are_floats, size_t row, size_t column) {
    return load_as_reals(m->cells, are_floats, (ptrdiff_t)(row * m->stride + column));
}

/* The bytes to prefetch for each vector that is loaded. */
FL_INLINE size_t prefetch_step(const fl_row_map *m) {
    return m->ahead_bytes / count_vectors(m);
}

/* A tile past the last row repeats that row. */
FL_INLINE void predict(const fl_row_map *m, bool are_floats) {
    size_t vectors = count_vectors(m), step = prefetch_step(m);
    reals last_factors = load(m->coefficients + m->width - LANES) * own_lanes(m, vectors - 1);
    const char *ahead = m->ahead;
    for (size_t row = 0; row < m->rows; row += LANES) {
        reals sums[LANES] = {{0}};
        for (size_t vector = 0; vector < vectors; vector++) {
            size_t column = first_column(m, vector);
            reals centres = load(m->centres + column);
            reals factors = vector + 1 < vectors ? load(m->coefficients + column) : last_factors;
            UNROLLED
            for (size_t i = 0; i < LANES; i++, ahead += step) {
                reals x = load_cells(m, are_floats, fl_min(row + i, m->rows - 1), column) - centres;
                sums[i] = multiply_add(x, factors, sums[i]);
                __builtin_prefetch(ahead, 0, 2);
            }
        }
        transpose(sums);
        UNROLLED
        for (size_t i = 1; i < LANES; i++)
            sums[0] += sums[i];
        store(m->values + row, load(m->values + row) + sums[0]);
    }
}

FL_INLINE void project_strip(const fl_row_map *m, bool are_floats, size_t first, size_t count) {
    reals sums[STRIP_VECTORS] = {{0}}, centres[STRIP_VECTORS];
    size_t step = prefetch_step(m);
    const char *ahead = m->ahead + first * m->rows * step;
    UNROLLED
    for (size_t j = 0; j < count; j++)
        centres[j] = load(m->centres + first_column(m, first + j));
    for (size_t row = 0; row < m->rows; row++) {
        reals value = splat(m->values[row]);
        UNROLLED
        for (size_t j = 0; j < count; j++, ahead += step) {
            reals x = load_cells(m, are_floats, row, first_column(m, first + j)) - centres[j];
            sums[j] = multiply_add(x, value, sums[j]);
            __builtin_prefetch(ahead, 0, 2);
        }
    }
    UNROLLED
    for (size_t j = 0; j < count; j++) {
        double *out = m->coefficients + first_column(m, first + j);
        store(out, load(out) + sums[j] * own_lanes(m, first + j));
    }
}

FL_INLINE void project(const fl_row_map *m, bool are_floats) {
    size_t first = 0, vectors = count_vectors(m);
    for (; first + STRIP_VECTORS <= vectors; first += STRIP_VECTORS)
        project_strip(m, are_floats, first, STRIP_VECTORS);
    if (first + 3 == vectors)
        project_strip(m, are_floats, first, 3);
    else if (first + 2 == vectors)
        project_strip(m, are_floats, first, 2);
    else if (first + 1 == vectors)
        project_strip(m, are_floats, first, 1);
}

/* A tile past the last row repeats that row, whose value is then 0. */
FL_INLINE void weigh(const fl_row_map *m, bool are_floats, double *columns, size_t stride, double *peaks) {
    for (size_t row = 0; row < fl_round_up(m->rows, FL_MAX_LANES); row += LANES)
        for (size_t vector = 0; vector < count_vectors(m); vector++) {
            size_t column = first_column(m, vector);
            reals tile[LANES], centres = load(m->centres + column);
            integers most = (integers)load(peaks + column);
            UNROLLED
            for (size_t i = 0; i < LANES; i++) {
                tile[i] = load_cells(m, are_floats, fl_min(row + i, m->rows - 1), column) - centres;
                most = larger(most, (integers)magnitude(tile[i]));
            }
            store(peaks + column, (reals)most);
            transpose(tile);
            UNROLLED
            for (size_t j = 0; j < LANES; j++)
                store(columns + (column + j) * stride + row, tile[j] * load(m->values + row));
        }
}

void FL_KERNEL(weigh_rows)(const fl_row_map *map, double *columns, size_t stride, double *peaks) {
    const fl_row_map m = *map;
    if (m.are_floats)
        weigh(&m, true, columns, stride, peaks);
    else
        weigh(&m, false, columns, stride, peaks);
}

void FL_KERNEL(add_row_predictors)(const fl_row_map *map) {
    const fl_row_map m = *map;
    if (m.are_floats)
        predict(&m, true);
    else
        predict(&m, false);
}

void FL_KERNEL(add_row_gradients)(const fl_row_map *map) {
    const fl_row_map m = *map;
    if (m.are_floats)
        project(&m, true);
    else
        project(&m, false);
}
