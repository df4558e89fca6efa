/* The singular values of x are those of the Cholesky factor of its products. Jacobi's rotations find them,
 * and keep the small ones accurate whatever the scales of the columns. */
#include <limits.h>
#include <stdlib.h>

#include "estimators/arrays/inverse.h"
#include "linalg/order.h"

enum { MOST_SWEEPS = 60 };
static const double ORTHOGONAL = 1e-10; /* a cosine, whose square is the error that it leaves */

/* Makes two rows orthogonal, and returns whether they were not. `squares` are theirs. */
static bool rotate(const fl_dense_kernels *dense, double *const rows[2], double *const squares[2],
                   size_t size) {
    double product = dense->dot(rows[0], rows[1], size);
    if (!(fabs(product) > ORTHOGONAL * sqrt(*squares[0]) * sqrt(*squares[1])))
        return false;
    double lean = (*squares[1] - *squares[0]) / (2 * product);
    double tangent = copysign(1, lean) / (fabs(lean) + hypot(1, lean));
    double cosine = 1 / hypot(1, tangent), sine = cosine * tangent, half = sine / (1 + cosine);
    /* A rotation is three shears. */
    dense->add_scaled(rows[0], -half, rows[1], size);
    dense->add_scaled(rows[1], sine, rows[0], size);
    dense->add_scaled(rows[0], -half, rows[1], size);
    for (size_t i = 0; i < 2; i++)
        *squares[i] = dense->dot(rows[i], rows[i], size);
    return true;
}

static fitline_status orthogonalize(const fl_engine *engine, const fl_cholesky *c, double *squares,
                                    fitline_error *error) {
    bool has_turned = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && has_turned; sweep++) {
        has_turned = false;
        for (size_t i = 0; i < c->size; i++) {
            for (size_t k = i + 1; k < c->size && squares[i] > 0; k++)
                has_turned |= rotate(engine->dense,
                                     (double *[]){c->gram.hi + i * c->stride, c->gram.hi + k * c->stride},
                                     (double *[]){squares + i, squares + k}, c->size);
            FL_TRY(fl_engine_poll(engine, error));
        }
    }
    return FITLINE_OK;
}

static fitline_status find_values(fl_arena *arena, const fl_array_moments *moments, const fitline_run *run,
                                  double *values, size_t count, fitline_error *error) {
    fl_engine engine;
    FL_TRY(fl_engine_create(run, &engine, error));
    fl_inverse inverse = {.engine = &engine, .of = moments};
    double *squares = fl_vector(arena, moments->size);
    FL_TRY(fl_inverse_create(arena, &inverse, error));
    const int *exponents = moments->centred.exponents + 1;
    int greatest = INT_MIN;
    for (size_t j = 0; j < moments->size; j++)
        greatest = exponents[j] > greatest ? exponents[j] : greatest;
    for (size_t i = 0; i < moments->size; i++) {
        double *row = inverse.cholesky.gram.hi + i * inverse.cholesky.stride;
        for (size_t j = 0; j < moments->size; j++)
            row[j] = j < i ? 0 : ldexp(row[j], exponents[j] - greatest);
        squares[i] = engine.dense->dot(row, row, moments->size);
    }
    FL_TRY(orthogonalize(&engine, &inverse.cholesky, squares, error));
    qsort(squares, moments->size, sizeof *squares, fl_falling);
    for (size_t i = 0; i < count; i++)
        values[i] =
            i < moments->size ? ldexp(sqrt(squares[i]), greatest + moments->centred.weight_exponent / 2) : 0;
    return FITLINE_OK;
}

fitline_status fitline_linear_singular_values(const void *moments, size_t size, const fitline_run *run,
                                              double *values, size_t count, fitline_error *error) {
    fl_arena arena = {0};
    fl_array_moments read;
    fitline_status status = fl_deserialise(&arena, moments, size, &read, error);
    if (status == FITLINE_OK)
        status = find_values(&arena, &read, run, values, count, error);
    fl_arena_free(&arena);
    return status;
}
