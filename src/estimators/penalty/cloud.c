#include "estimators/penalty/cloud.h"

#include "linalg/cholesky.h"

fl_cloud fl_cloud_create(fl_arena *arena, size_t count) {
    size_t stride = fl_matrix_stride(count);
    return (fl_cloud){.count = count,
                      .stride = stride,
                      .exponents = FL_NEW(arena, int, count),
                      .means = fl_dd_array_create(arena, stride + FL_MAX_LANES),
                      .cross = fl_square_create(arena, count),
                      .sizes = fl_vector(arena, count)};
}

void fl_cloud_mirror(const fl_cloud *c) {
    fl_square_mirror(c->cross.hi, c->count, c->stride);
    fl_square_mirror(c->cross.lo, c->count, c->stride);
}

void fl_cloud_centre(fl_cloud *c, const fl_kernels *kernels) {
    fl_cloud_mirror(c);
    c->weight = fl_dd_get(c->cross, 0);
    for (size_t j = 0; j < c->count; j++)
        fl_dd_set(c->means, j, fl_dd_divide(fl_dd_get(c->cross, j), c->weight));
    for (size_t i = 1; i < c->count; i++) {
        kernels->add_multiple(fl_dd_negate(fl_dd_get(c->cross, i)), c->means, c->stride, fl_cloud_row(c, i));
        fl_dd_set(c->cross, i * c->stride, fl_dd_of(0));
    }
    fl_clear(c->cross.hi, c->stride);
    fl_clear(c->cross.lo, c->stride);
}
