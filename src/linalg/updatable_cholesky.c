#include "linalg/updatable_cholesky.h"

#include "linalg/cholesky.h"

/* As a share of the diagonal: a smaller pivot is mostly rounding. */
static const double LEAST_PIVOT = 1e-14;

fl_updatable_cholesky fl_updatable_cholesky_create(fl_arena *arena, const fl_engine *engine,
                                                   size_t capacity) {
    size_t stride = fl_matrix_stride(capacity), rows = fl_round_up(capacity, FL_ELIMINATION_ROWS) + 1;
    return (fl_updatable_cholesky){.kernels = engine->kernels,
                                   .dense = engine->dense,
                                   .capacity = capacity,
                                   .stride = stride,
                                   .lower = fl_arena_scratch(arena, rows * stride, sizeof(double)),
                                   .cosines = fl_vector(arena, capacity),
                                   .sines = fl_vector(arena, capacity)};
}

void fl_updatable_cholesky_reduce(const fl_updatable_cholesky *t, size_t count) {
    double *rows = fl_updatable_cholesky_next(t);
    for (size_t i = 0; i < t->size; i++) {
        const double *own = t->lower + i * t->stride;
        for (double *row = rows; row < rows + count * t->stride; row += t->stride)
            row[i] = (row[i] - t->dense->dot(own, row, i)) * (1 / own[i]);
    }
}

bool fl_updatable_cholesky_grow(fl_updatable_cholesky *t, size_t reduced) {
    double *row = fl_updatable_cholesky_next(t);
    size_t last = t->size++;
    for (size_t i = reduced; i < last && reduced > 0; i++)
        row[i] -= t->dense->dot(t->lower + i * t->stride, row, reduced);
    t->dense->solve_lower(t->lower + reduced * (t->stride + 1), t->stride, last - reduced, row + reduced);
    double least = LEAST_PIVOT * row[last];
    double pivot = row[last] - t->dense->dot(row, row, last);
    row[last] = sqrt(pivot > least ? pivot : least);
    return pivot > least;
}

/* Each later row moves up with one entry too many, which a rotation of two columns clears. */
void fl_updatable_cholesky_remove(fl_updatable_cholesky *t, size_t place) {
    t->size--;
    for (size_t i = place; i < t->size; i++) {
        double *to = t->lower + i * t->stride;
        const double *from = to + t->stride;
        fl_copy(to, from, place);
        double carried = from[place];
        for (size_t k = place; k < i; k++) {
            to[k] = t->cosines[k] * carried + t->sines[k] * from[k + 1];
            carried = t->cosines[k] * from[k + 1] - t->sines[k] * carried;
        }
        to[i] = hypot(carried, from[i + 1]);
        t->cosines[i] = carried / to[i];
        t->sines[i] = from[i + 1] / to[i];
    }
}

/* Subtracts from `height` rows of the upper factor their parts along the rows from `source` up to them. */
static void reduce(const fl_updatable_cholesky *t, size_t row, size_t height, size_t source) {
    size_t column = row / FL_MAX_LANES * FL_MAX_LANES;
    double *sources = t->lower + source * t->stride;
    t->kernels->eliminate(&(fl_elimination){.target_count = height,
                                            .source_count = row - source,
                                            .width = fl_round_up(t->size, FL_MAX_LANES) - column,
                                            .stride = t->stride,
                                            .factor_stride = t->stride,
                                            .targets = {t->lower + row * t->stride + column, NULL},
                                            .sources = {sources + column, NULL},
                                            .factors = {sources + row, NULL}});
}

/* Leaves zeros wherever the kernel's whole vectors reach beyond the triangle. */
static void copy_upper(const fl_updatable_cholesky *t, const double *upper, size_t stride) {
    size_t size = t->size, padded = fl_round_up(size, FL_MAX_LANES);
    for (size_t i = 0; i < fl_round_up(size, FL_ELIMINATION_ROWS); i++) {
        double *row = t->lower + i * t->stride;
        if (i < size && upper != t->lower)
            fl_copy(row + i, upper + i * stride + i, size - i);
        fl_clear(row + i - i % FL_MAX_LANES, i % FL_MAX_LANES);
        fl_clear(row + size, padded - size);
    }
}

/* The upper factor is made first, as the kernel takes several of its rows at a time, and then mirrored. */
bool fl_updatable_cholesky_factor(fl_updatable_cholesky *t, const double *upper, size_t stride, size_t size) {
    bool is_regular = true;
    double *floors = t->sines;
    t->size = size;
    copy_upper(t, upper, stride);
    for (size_t j = 0; j < size; j++)
        floors[j] = LEAST_PIVOT * t->lower[j * (t->stride + 1)];
    for (size_t j = 0; j < size; j++) {
        double *pivot = t->lower + j * (t->stride + 1);
        if (j % FL_ELIMINATION_ROWS == 0)
            reduce(t, j, FL_ELIMINATION_ROWS, 0);
        else
            reduce(t, j, 1, j - j % FL_ELIMINATION_ROWS);
        is_regular &= *pivot > floors[j];
        *pivot = *pivot > floors[j] ? sqrt(*pivot) : INFINITY;
        fl_scale(pivot + 1, 1 / *pivot, size - j - 1);
    }
    fl_square_mirror(t->lower, size, t->stride);
    return is_regular;
}

void fl_updatable_cholesky_solve(const fl_updatable_cholesky *t, double *vector) {
    t->dense->solve_lower(t->lower, t->stride, t->size, vector);
    t->dense->solve_upper(t->lower, t->stride, t->size, vector);
}
