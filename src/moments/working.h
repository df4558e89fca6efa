/* The design in terms of the sums: the columns that are actually factored.
 *
 * A design column such as x^2 is a sum of elements (cells times monomials in the shifted variables):
 * t^2 + 2st + s^2. Where an element is by itself an earlier working column, it is left out and noted as a
 * link. That keeps the working columns centred wherever the formula allows it, and changes no span:
 *
 *     design column j = working column j + the sum over its links of factor * working column k */
#ifndef FL_MOMENTS_WORKING_H
#define FL_MOMENTS_WORKING_H

#include "formula/design.h"
#include "linalg/arrowhead.h"
#include "moments/sums.h"

typedef struct {
    size_t index; /* of an element, or of a column */
    fl_dd factor;
} fl_share;

typedef struct {
    fl_share *shares;
    size_t count, capacity;
    size_t *starts; /* for each list, and one more */
} fl_share_lists;

/* The design's columns come first, then the responses. */
typedef struct {
    const fl_sums *sums;
    size_t column_count;
    size_t *first_elements; /* for each group, and one more */
    fl_share_lists elements, links;
    int *exponents; /* a column as the user knows it is 2^exponent times the one here */
} fl_working;

/* `is_dropped` marks design columns that others must not link to. */
fitline_status fl_working_create(fl_arena *arena, const fl_sums *sums, const fl_design *design,
                                 uint32_t *const *codes, const bool *is_dropped, fl_working *working,
                                 fitline_error *error);

/* The same with none dropped, and after a constant column if the design has no intercept. */
fitline_status fl_working_with_constant(fl_arena *arena, const fl_sums *sums, const fl_design *design,
                                        uint32_t *const *codes, fl_working *working, fitline_error *error);

/* Adds the working columns' cross-products to the upper triangle of `gram`. `sizes` gets, for each column,
 * the sum of its elements' norms, which is what its rounding errors are in proportion to. */
fitline_status fl_working_gram(fl_arena *arena, const fl_working *working, const fl_arrowhead *layout,
                               fl_dd_array gram, size_t stride, double *sizes, fitline_error *error);

/* Turns a combination of the first `count` working columns into the same combination of design columns.
 * With `lo` NULL it works in doubles. */
void fl_working_to_design(const fl_working *working, fl_dd_array combination, size_t count);

#endif
