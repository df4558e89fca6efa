#include "linalg/schur.h"

#include "base/vectors.h"
#include "platform/progress.h"

static fl_dd_array border_row(const fl_schur *schur, size_t place) {
    return fl_dd_from(schur->matrix, (place + 1) * schur->stride);
}

/* Leaves zeros in the border's own places. */
static void take_border(const fl_schur *schur, const fl_cholesky *complement) {
    const fl_arrowhead *layout = schur->layout;
    for (size_t i = 0; i < layout->border_count; i++)
        for (size_t k = i; k < layout->border_count; k++) {
            fl_dd_array row = border_row(schur, i);
            fl_dd_set(complement->gram, i * complement->stride + k, fl_dd_get(row, layout->border[k]));
            fl_dd_set(row, layout->border[k], fl_dd_of(0));
        }
}

static void divide_by_roots(const fl_schur *schur, const fl_kernels *kernels) {
    for (size_t i = 0; i < schur->layout->border_count; i++)
        kernels->multiply(border_row(schur, i), schur->matrix, schur->stride, border_row(schur, i));
}

static fitline_status subtract_products(fl_arena *scratch, const fl_schur *schur,
                                        const fl_cholesky *complement, fitline_error *error) {
    size_t size = complement->size, stride = fl_round_up(size + FL_SUM_MARGIN, FL_MAX_LANES);
    fl_dd_array sums = fl_dd_array_create(scratch, size * stride);
    const double **hi = FL_NEW(scratch, const double *, size), **lo = FL_NEW(scratch, const double *, size);
    double *norms = fl_vector(scratch, size);
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t first = 0; first < schur->stride; first += FL_SUM_ROWS) {
        size_t count = fl_min(FL_SUM_ROWS, schur->stride - first);
        for (size_t i = 0; i < size; i++) {
            hi[i] = border_row(schur, i).hi + first;
            lo[i] = border_row(schur, i).lo + first;
            norms[i] = complement->kernels->norm(hi[i], count);
        }
        fl_columns side = {size, hi, lo, norms};
        complement->kernels->add_products(
            &(fl_products){side, side, count, true, sums, stride, &(fl_prefetch){0}});
        FL_TRY(fl_check_cancelled(complement->run, error));
    }
    for (size_t i = 0; i < size; i++)
        for (size_t k = i, at = i * complement->stride + i; k < size; k++, at++)
            fl_dd_set(complement->gram, at,
                      fl_dd_subtract(fl_dd_get(complement->gram, at), fl_dd_get(sums, i * stride + k)));
    return FITLINE_OK;
}

fitline_status fl_schur_eliminate(fl_arena *scratch, const fl_schur *schur, const fl_cholesky *complement,
                                  fitline_error *error) {
    for (size_t j = 0; j < schur->count; j++)
        if (fl_is_in_block(schur->layout, j))
            fl_dd_set(schur->matrix, j, fl_dd_divide(fl_dd_of(1), fl_dd_sqrt(fl_dd_get(schur->matrix, j))));
    take_border(schur, complement);
    divide_by_roots(schur, complement->kernels);
    FL_TRY(subtract_products(scratch, schur, complement, error));
    divide_by_roots(schur, complement->kernels);
    return FITLINE_OK;
}

void fl_schur_expand(const fl_schur *schur, const fl_kernels *kernels, fl_dd_array combination, size_t count,
                     fl_dd_array out) {
    for (size_t i = 0; i < count; i++)
        if (combination.hi[i] != 0)
            kernels->add_multiple(fl_dd_negate(fl_dd_get(combination, i)), border_row(schur, i),
                                  schur->stride, out);
    for (size_t i = 0; i < count; i++)
        fl_dd_set(out, schur->layout->border[i], fl_dd_get(combination, i));
}
