#include "estimators/arrays/inverse.h"

#include <limits.h>

#include "linalg/rank.h"

/* A column with a smaller share in a dependency has no part in it. */
static const double LEAST_SHARE = 0x1p-42;

void fl_inverse_products(const fl_inverse *v, size_t column, fl_dd_array out) {
    const fl_centred *centred = &v->of->centred;
    size_t size = v->of->size, padded = fl_round_up(size, FL_MAX_LANES);
    fl_dd_copy(out, fl_dd_from(fl_centred_row(centred, column), 1), size);
    if (!v->of->has_intercept)
        v->engine->kernels->add_multiple(fl_dd_multiply(fl_dd_get(centred->means, column), centred->weight),
                                         fl_dd_from(centred->means, 1), padded, out);
    fl_clear(out.hi + size, padded - size);
    fl_clear(out.lo + size, padded - size);
}

static void shorten(const fl_inverse *v, double *vector, size_t count) {
    const fl_dense_kernels *dense = v->engine->dense;
    for (int round = 0; round < 2; round++)
        for (size_t k = 0; k < v->null_count; k++) {
            double part = dense->dot(vector, v->nulls[k], count);
            if (part != 0)
                dense->add_scaled(vector, -part, v->nulls[k], count);
        }
}

void fl_inverse_shorten(const fl_inverse *v, double *vector) {
    shorten(v, vector, v->of->size);
}

static void add_null(fl_inverse *v, const double *combination, size_t count, double norm) {
    const int *exponents = v->of->centred.exponents + 1;
    double *null = fl_vector(v->arena, v->cholesky.stride);
    if (!null)
        return;
    int least = INT_MAX;
    for (size_t k = 0; k < count; k++) {
        null[k] =
            fabs(combination[k]) * v->norms[k] > LEAST_SHARE * norm || k + 1 == count ? combination[k] : 0;
        least = null[k] != 0 && exponents[k] < least ? exponents[k] : least;
    }
    for (size_t k = 0; k < count; k++)
        null[k] = fl_dd_scale(fl_dd_of(null[k]), least - exponents[k]).hi;
    shorten(v, null, count);
    double length = sqrt(v->engine->dense->dot(null, null, count));
    fl_scale(null, length > 0 ? 1 / length : 0, count);
    v->nulls[v->null_count++] = null;
}

/* The caller's tolerance may drop a column that the rank rule would keep. So may rounded sums that have kept
 * no digit of it, and then only exact ones can tell. */
static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    fl_inverse *v = context;
    if (v->needs_exact_sums && v->stops_early)
        return false;
    fl_combination_size shifted = fl_size_of_combination(combination.hi, v->sizes, j + 1);
    double given = fl_size_of_combination(combination.hi, v->given_norms, j + 1).sum;
    double norm = sqrt(fl_size_of_combination(combination.hi, v->norms, j + 1).squares);
    double left = sqrt(left_over.hi), tolerated = v->tolerance * norm;
    double rounding = v->of->centred.is_exact ? 0 : sqrt(shifted.squares / fl_tolerated_growth(FL_ANY_DIGIT));
    bool is_kept = left > fl_larger(tolerated, rounding) && fl_is_independent(left, shifted.sum, given);
    if (is_kept) {
        fl_digits digits = v->ridge > 0 ? FL_RIDGE_DIGITS : FL_FIT_DIGITS;
        v->needs_exact_sums |= rounding > 0 && !fl_keeps_digits(shifted.squares, left_over.hi, digits);
    } else {
        v->needs_exact_sums |= rounding > tolerated && fl_is_independent(rounding, shifted.sum, given);
        add_null(v, combination.hi, j + 1, norm);
    }
    return is_kept;
}

static void fill_row(fl_inverse *v, size_t j) {
    const fl_centred *centred = &v->of->centred;
    fl_dd_array row = fl_dd_from(v->cholesky.gram, j * v->cholesky.stride);
    fl_inverse_products(v, j + 1, row);
    double ridge = fmin(ldexp(v->ridge, -2 * centred->exponents[j + 1] - centred->weight_exponent), 0x1p1000);
    double mean_size = fabs(centred->means.hi[j + 1]) * sqrt(centred->weight.hi);
    fl_dd_set(row, j, fl_dd_add(fl_dd_get(row, j), fl_dd_of(ridge)));
    v->norms[j] = sqrt(fl_larger(row.hi[j], 0));
    v->sizes[j] = centred->sizes[j + 1] + (v->of->has_intercept ? 0 : mean_size);
    v->given_norms[j] = ridge > 0 ? 0 : mean_size + centred->sizes[j + 1];
}

fitline_status fl_inverse_create(fl_arena *arena, fl_inverse *v, fitline_error *error) {
    size_t size = v->of->size;
    v->arena = arena;
    v->norms = fl_vector(arena, size);
    v->sizes = fl_vector(arena, size);
    v->given_norms = fl_vector(arena, size);
    v->nulls = FL_NEW(arena, double *, size);
    v->scratch = fl_dd_array_create(arena, fl_matrix_stride(size));
    v->cholesky = (fl_cholesky){.is_exact = v->of->centred.is_exact,
                                .keeps = keeps,
                                .context = v,
                                .kernels = v->engine->kernels,
                                .run = &v->engine->run};
    FL_TRY(fl_cholesky_init(&v->cholesky, size, arena, arena, error));
    for (size_t j = 0; j < size; j++)
        fill_row(v, j);
    FL_TRY(fl_cholesky_run(&v->cholesky, error));
    return fl_arena_status(arena, error);
}

/* With R the factor and M the inverse of R', it solves R'z = vector a row of R at a time, and adds up M'z. */
void fl_inverse_solve(const fl_inverse *v, fl_dd_array vector) {
    const fl_cholesky *c = &v->cholesky;
    size_t padded = fl_round_up(c->size, FL_MAX_LANES);
    fl_dd_array left = v->scratch;
    fl_dd_copy(left, vector, padded);
    fl_clear(vector.hi, padded);
    fl_clear(vector.lo, padded);
    for (size_t j = 0; j < c->size; j++) {
        size_t row = j * c->stride, from = j / FL_MAX_LANES * FL_MAX_LANES;
        fl_dd part = fl_dd_multiply(fl_dd_get(left, j), fl_dd_get(c->inverse, row + j));
        if (c->is_exact) {
            c->kernels->add_multiple(fl_dd_negate(part), fl_dd_from(c->gram, row + from), padded - from,
                                     fl_dd_from(left, from));
            c->kernels->add_multiple(part, fl_dd_from(c->inverse, row), from + FL_MAX_LANES, vector);
        } else {
            v->engine->dense->add_scaled(left.hi + j, -part.hi, c->gram.hi + row + j, c->size - j);
            v->engine->dense->add_scaled(vector.hi, part.hi, c->inverse.hi + row, j + 1);
        }
    }
}
