#include "dense/triangle.h"

#include "solve/cholesky.h"

/* As a share of the diagonal: a smaller pivot is mostly rounding. */
static const double LEAST_PIVOT = 1e-14;

fl_triangle fl_triangle_create(fl_arena *arena, const fl_dense_kernels *dense, size_t capacity) {
    size_t stride = fl_matrix_stride(capacity);
    return (fl_triangle){.dense = dense,
                         .capacity = capacity,
                         .stride = stride,
                         .lower = fl_arena_scratch(arena, capacity * stride, sizeof(double)),
                         .cosines = fl_vector(arena, capacity),
                         .sines = fl_vector(arena, capacity)};
}

bool fl_triangle_grow(fl_triangle *t) {
    double *row = fl_triangle_next(t);
    size_t last = t->size++;
    t->dense->solve_lower(t->lower, t->stride, last, row);
    double least = LEAST_PIVOT * row[last];
    double pivot = row[last] - t->dense->dot(row, row, last);
    row[last] = sqrt(pivot > least ? pivot : least);
    return pivot > least;
}

/* Each later row moves up with one entry too many, which a rotation of two columns clears. */
void fl_triangle_remove(fl_triangle *t, size_t place) {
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

bool fl_triangle_factor(fl_triangle *t, const double *upper, size_t stride, size_t size) {
    bool is_regular = true;
    t->size = 0;
    for (size_t j = 0; j < size; j++) {
        double *row = fl_triangle_next(t);
        for (size_t k = 0; k <= j; k++)
            row[k] = upper[k * stride + j];
        if (!fl_triangle_grow(t)) {
            row[j] = INFINITY;
            is_regular = false;
        }
    }
    return is_regular;
}

void fl_triangle_solve(const fl_triangle *t, double *vector) {
    t->dense->solve_lower(t->lower, t->stride, t->size, vector);
    t->dense->solve_upper(t->lower, t->stride, t->size, vector);
}
