#include "moments/centred.h"

#include "linalg/cholesky.h"
#include "moments/working.h"

fl_centred fl_centred_around(fl_arena *arena, size_t count, fl_dd_array cross, size_t stride) {
    return (fl_centred){.count = count,
                        .stride = stride,
                        .exponents = FL_NEW(arena, int, count),
                        .means = fl_dd_array_create(arena, stride + FL_MAX_LANES),
                        .cross = cross,
                        .sizes = fl_vector(arena, count)};
}

fl_centred fl_centred_create(fl_arena *arena, size_t count) {
    size_t stride = fl_matrix_stride(count);
    return fl_centred_around(arena, count, fl_dd_array_create(arena, count * stride + FL_MAX_LANES), stride);
}

void fl_centred_mirror(const fl_centred *c) {
    fl_square_mirror(c->cross.hi, c->count, c->stride);
    fl_square_mirror(c->cross.lo, c->count, c->stride);
}

/* Finds the weight, the means and all of `cross` from plain sums of products in its upper triangle. */
static void centre(fl_centred *c, const fl_sums *sums, const fl_kernels *kernels) {
    c->weight_exponent = sums->weight_exponent;
    c->is_exact = sums->is_exact;
    fl_centred_mirror(c);
    c->weight = fl_dd_get(c->cross, 0);
    for (size_t j = 0; j < c->count; j++)
        fl_dd_set(c->means, j, fl_dd_divide(fl_dd_get(c->cross, j), c->weight));
    for (size_t i = 1; i < c->count; i++) {
        kernels->add_multiple(fl_dd_negate(fl_dd_get(c->cross, i)), c->means, c->stride,
                              fl_centred_row(c, i));
        fl_dd_set(c->cross, i * c->stride, fl_dd_of(0));
    }
    fl_clear(c->cross.hi, c->stride);
    fl_clear(c->cross.lo, c->stride);
}

static void add_line(const fl_centred *c, size_t to, size_t from, size_t step, fl_dd factor) {
    for (size_t at = 0; at < c->count * step; at += step)
        fl_dd_set(c->cross, to + at,
                  fl_dd_add_product(fl_dd_get(c->cross, to + at), factor, fl_dd_get(c->cross, from + at)));
}

/* From working columns to design columns. Links lead to earlier columns, so the last goes first. */
static void follow_links(const fl_share_lists *links, fl_centred *c) {
    for (size_t j = c->count; j-- > 0;)
        for (size_t at = links->starts[j]; at < links->starts[j + 1]; at++) {
            const fl_share *link = &links->shares[at];
            fl_dd_set(
                c->means, j,
                fl_dd_add_product(fl_dd_get(c->means, j), link->factor, fl_dd_get(c->means, link->index)));
            if (link->index == 0)
                continue;
            c->sizes[j] += fabs(link->factor.hi) * c->sizes[link->index];
            add_line(c, j * c->stride, link->index * c->stride, 1, link->factor);
            add_line(c, j, link->index, c->stride, link->factor);
        }
}

fitline_status fl_centred_of_design(fl_arena *arena, const fl_sums *sums, const fl_design *design,
                                    uint32_t *const *codes, const fl_kernels *kernels, fl_centred *c,
                                    fitline_error *error) {
    fl_working working;
    FL_TRY(fl_working_with_constant(arena, sums, design, codes, &working, error));
    *c = fl_centred_create(arena, working.column_count);
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(fl_working_gram(arena, &working, NULL, c->cross, c->stride, c->sizes, error));
    c->exponents = working.exponents;
    centre(c, sums, kernels);
    follow_links(&working.links, c);
    return FITLINE_OK;
}

fitline_status fl_centred_of_variables(fl_sums *sums, const fl_kernels *kernels, fl_centred *c,
                                       fitline_error *error) {
    const fl_cell_sums *products = &sums->cells[0];
    *c = fl_centred_around(sums->arena, sums->basis->monomial_count, products->sums, products->shape->stride);
    FL_TRY(fl_arena_status(sums->arena, error));
    for (size_t j = 0; j < c->count; j++)
        c->sizes[j] = sqrt(c->cross.hi[j * (c->stride + 1)]);
    centre(c, sums, kernels);
    for (size_t j = 1; j < c->count; j++) {
        fl_origin origin = sums->origins[j - 1];
        fl_dd_set(c->means, j,
                  fl_dd_add(fl_dd_get(c->means, j), fl_dd_scale(fl_dd_of(origin.shift), -origin.exponent)));
        /* The least exponent is that of a column of zeros, which any other suits as well. */
        c->exponents[j] = c->sizes[j] == 0 && origin.shift == 0 ? 0 : origin.exponent;
    }
    return FITLINE_OK;
}

/* Each shift lies as far from its mean as the first one did, so that the sizes come back too. */
fitline_status fl_centred_to_sums(const fl_centred *c, const fl_kernels *kernels, fl_sums *sums,
                                  fitline_error *error) {
    fl_cell_sums *products = &sums->cells[0];
    uint32_t record;
    fl_dd_array offsets = fl_dd_array_create(sums->arena, c->stride);
    FL_TRY(fl_arena_status(sums->arena, error));
    FL_TRY(fl_cell_sums_add(products, sums->arena, NULL, &record, error));
    offsets.hi[0] = 1;
    for (size_t j = 1; j < c->count; j++) {
        double mean = c->means.hi[j], excess = c->sizes[j] * c->sizes[j] - c->cross.hi[j * (c->stride + 1)];
        double shift = mean - copysign(sqrt(fmax(excess, 0) / c->weight.hi), mean);
        bool is_zero = c->sizes[j] == 0 && mean == 0;
        fl_origin origin = {ldexp(shift, c->exponents[j]), is_zero ? FL_LEAST_EXPONENT : c->exponents[j]};
        sums->origins[j - 1] = origin;
        fl_dd_set(offsets, j,
                  fl_dd_subtract(fl_dd_get(c->means, j), fl_dd_of(ldexp(origin.shift, -origin.exponent))));
    }
    for (size_t i = 0; i < c->count; i++) {
        fl_dd_array row = fl_dd_from(products->sums, i * products->shape->stride);
        fl_dd_copy(row, fl_centred_row(c, i), c->count);
        kernels->add_multiple(fl_dd_multiply(fl_dd_get(offsets, i), c->weight), offsets,
                              fl_round_up(c->count, FL_MAX_LANES), row);
    }
    sums->weight_exponent = c->weight_exponent;
    sums->is_exact = c->is_exact;
    sums->has_origin = true;
    sums->rows = 1;
    return FITLINE_OK;
}
