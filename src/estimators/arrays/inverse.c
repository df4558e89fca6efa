#include "estimators/arrays/inverse.h"

#include <limits.h>

#include "moments/coding.h"

static const double INPUT_ROUNDING = 0x1p-52;
/* Errors of rounded sums grow by the ratio of the squares that cancel to what is left. These ratios keep 11
 * digits, and 9 under a ridge, whose dummies always cancel. Past the last, what is left is all rounding. */
static const double ASSURED_GROWTH = 1e4, ASSURED_RIDGE_GROWTH = 1e6, GREATEST_GROWTH = 1e14;
/* A column with a smaller share in a dependency has no part in it. */
static const double LEAST_SHARE = 0x1p-42;

void fl_inverse_products(const fl_inverse *v, size_t column, fl_dd_array out) {
    const fl_cloud *cloud = &v->of->cloud;
    size_t size = v->of->size, padded = fl_round_up(size, FL_MAX_LANES);
    fl_dd_copy(out, fl_dd_from(fl_cloud_row(cloud, column), 1), size);
    if (!v->of->is_centred)
        v->engine->kernels->add_multiple(fl_dd_multiply(fl_dd_get(cloud->means, column), cloud->weight),
                                         fl_dd_from(cloud->means, 1), padded, out);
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

static void add_null(fl_inverse *v, const double *combination, size_t count, double squares) {
    const int *exponents = v->of->cloud.exponents + 1;
    double *null = fl_vector(v->arena, v->cholesky.stride);
    if (!null)
        return;
    int least = INT_MAX;
    for (size_t k = 0; k < count; k++) {
        double own = combination[k] * combination[k] * v->diagonal[k];
        null[k] = own > LEAST_SHARE * LEAST_SHARE * squares || k + 1 == count ? combination[k] : 0;
        least = null[k] != 0 && exponents[k] < least ? exponents[k] : least;
    }
    for (size_t k = 0; k < count; k++)
        null[k] = fl_dd_scale(fl_dd_of(null[k]), least - exponents[k]).hi;
    shorten(v, null, count);
    double length = sqrt(v->engine->dense->dot(null, null, count));
    fl_scale(null, length > 0 ? 1 / length : 0, count);
    v->nulls[v->null_count++] = null;
}

static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    fl_inverse *v = context;
    if (v->is_doubtful && v->stops_in_doubt)
        return false;
    double noise = 0, cancelled = 0, squares = 0;
    for (size_t k = 0; k <= j; k++) {
        double share = combination.hi[k];
        noise += fabs(share) * v->noises[k];
        cancelled += (share * v->sizes[k]) * (share * v->sizes[k]);
        squares += share * share * v->diagonal[k];
    }
    bool is_exact = v->of->cloud.is_exact;
    double tolerated = fl_larger(v->tolerance * v->tolerance * squares, noise * noise);
    double rounding = is_exact ? 0 : cancelled / GREATEST_GROWTH;
    bool is_kept = left_over.hi > fl_larger(tolerated, rounding);
    double assured = v->ridge > 0 ? ASSURED_RIDGE_GROWTH : ASSURED_GROWTH;
    v->is_doubtful |= !is_exact && (is_kept ? cancelled > assured * left_over.hi : tolerated < rounding);
    if (!is_kept)
        add_null(v, combination.hi, j + 1, squares);
    return is_kept;
}

static void pose_row(fl_inverse *v, size_t j) {
    const fl_cloud *cloud = &v->of->cloud;
    fl_dd_array row = fl_dd_from(v->cholesky.gram, j * v->cholesky.stride);
    fl_inverse_products(v, j + 1, row);
    double ridge = fmin(ldexp(v->ridge, -2 * cloud->exponents[j + 1] - cloud->weight_exponent), 0x1p1000);
    double mean_size = fabs(cloud->means.hi[j + 1]) * sqrt(cloud->weight.hi);
    fl_dd_set(row, j, fl_dd_add(fl_dd_get(row, j), fl_dd_of(ridge)));
    v->diagonal[j] = fl_larger(row.hi[j], 0);
    v->sizes[j] = cloud->sizes[j + 1] + (v->of->is_centred ? 0 : mean_size);
    v->noises[j] = FL_ARITHMETIC_NOISE * v->sizes[j] + (ridge > 0 ? 0 : INPUT_ROUNDING * mean_size);
}

fitline_status fl_inverse_create(fl_arena *arena, fl_inverse *v, fitline_error *error) {
    size_t size = v->of->size;
    v->arena = arena;
    v->diagonal = fl_vector(arena, size);
    v->sizes = fl_vector(arena, size);
    v->noises = fl_vector(arena, size);
    v->nulls = FL_NEW(arena, double *, size);
    v->scratch = fl_dd_array_create(arena, fl_matrix_stride(size));
    v->cholesky = (fl_cholesky){.is_exact = v->of->cloud.is_exact,
                                .keeps = keeps,
                                .context = v,
                                .kernels = v->engine->kernels,
                                .run = &v->engine->run};
    FL_TRY(fl_cholesky_init(&v->cholesky, size, arena, arena, error));
    for (size_t j = 0; j < size; j++)
        pose_row(v, j);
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
