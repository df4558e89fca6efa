/* Centred moments: some rows' means, and their cross-products about those. Column 0 is the constant; the
 * responses come last. */
#ifndef FL_MOMENTS_CENTRED_H
#define FL_MOMENTS_CENTRED_H

#include "formula/design.h"
#include "linalg/matrix.h"
#include "moments/sums.h"

typedef struct {
    size_t count, stride;
    int *exponents; /* a column as the user knows it is 2^exponent times the one here */
    int weight_exponent;
    bool is_exact;
    fl_dd weight;
    fl_dd_array means, cross;
    double *sizes; /* the norms that rounding errors are in proportion to */
} fl_centred;

/* A failure is recorded in the arena. */
fl_centred fl_centred_create(fl_arena *arena, size_t count);
/* The same, around a matrix that has FL_MAX_LANES of room after it. */
fl_centred fl_centred_around(fl_arena *arena, size_t count, fl_dd_array cross, size_t stride);

/* Copies the upper triangle of `cross` to the lower. */
void fl_centred_mirror(const fl_centred *moments);

/* Of a design's columns. `codes` are from fl_find_coding. */
fitline_status fl_centred_of_design(fl_arena *arena, const fl_sums *sums, const fl_design *design,
                                    uint32_t *const *codes, const fl_kernels *kernels, fl_centred *out,
                                    fitline_error *error);

/* Of bare variables. The result takes over the memory of the sums. */
fitline_status fl_centred_of_variables(fl_sums *sums, const fl_kernels *kernels, fl_centred *out,
                                       fitline_error *error);
/* The reverse, into empty sums, which then count as one row. */
fitline_status fl_centred_to_sums(const fl_centred *moments, const fl_kernels *kernels, fl_sums *sums,
                                  fitline_error *error);

static inline fl_dd_array fl_centred_row(const fl_centred *moments, size_t row) {
    return fl_dd_from(moments->cross, row * moments->stride);
}

static inline void fl_dd_copy(fl_dd_array to, fl_dd_array from, size_t count) {
    fl_copy(to.hi, from.hi, count);
    fl_copy(to.lo, from.lo, count);
}

#endif
