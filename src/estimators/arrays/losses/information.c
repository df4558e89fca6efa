/* The information as a matrix: the products of the centred columns, each times the root of its row's
 * curvature. A multinomial has a copy of them for each class, times its probability. */
#include "estimators/arrays/losses/loss.h"
#include "linalg/sweep.h"

enum { RUN_ROWS = 32 }; /* a sample takes so many rows together, which are quick to read */

typedef struct {
    const fl_array_loss *loss;
    size_t row_step;
} summing;

static size_t row_of(const summing *s, size_t place) {
    return place / RUN_ROWS * RUN_ROWS * s->row_step + place % RUN_ROWS;
}

static size_t count_rows(const summing *s) {
    size_t rows = s->loss->op.x.rows, period = RUN_ROWS * s->row_step;
    return rows / period * RUN_ROWS + fl_min(rows % period, RUN_ROWS);
}

/* Into the first output's columns. */
static void read_centred(const summing *s, const fl_sweep_block *block) {
    const fl_array_loss *l = s->loss;
    const fl_kernels *kernels = l->op.engine->kernels;
    size_t together = s->row_step == 1 ? FL_SWEEP_ROWS : RUN_ROWS;
    for (size_t at = 0; at < block->count; at += together) {
        fitline_rows rows = {NULL, row_of(s, block->first + at), fl_min(together, block->count - at)};
        fl_array_read(kernels, &l->op.x, rows, (fl_array_block){block->scratch + at, FL_SWEEP_STRIDE, NULL});
    }
    for (size_t j = 0; j + 1 < l->terms; j++) {
        double *column = block->scratch + j * FL_SWEEP_STRIDE;
        kernels->shift(column, block->count, 1, l->centres[j], column, NULL);
    }
    for (size_t i = 0; i < block->padded; i++)
        block->scratch[(l->terms - 1) * FL_SWEEP_STRIDE + i] = l->has_intercept;
}

static void add_block(const void *context, const fl_sweep_block *block) {
    const summing *s = context;
    const fl_array_loss *l = s->loss;
    read_centred(s, block);
    double factors[FL_SWEEP_ROWS] = {0};
    for (size_t k = l->outputs; k-- > 0;) {
        for (size_t i = 0; i < block->count; i++) {
            size_t row = row_of(s, block->first + i);
            double curvature = l->curvatures[k * l->stride + row];
            factors[i] =
                l->kind == FL_MULTINOMIAL_LOSS ? sqrt(fl_loss_weight(l, row)) * curvature : sqrt(curvature);
        }
        for (size_t j = 0; j < l->terms; j++) {
            double *column = block->scratch + (k * l->terms + j) * FL_SWEEP_STRIDE;
            l->op.engine->dense->multiply(block->scratch + j * FL_SWEEP_STRIDE, factors, block->padded,
                                          column);
            block->columns[k * l->terms + j] = column;
        }
    }
    fl_sweep_add_products(block, false);
}

/* The block of classes k and m is minus their products. As the probabilities add up to 1, that of k with
 * itself is the sum of its products with all the others, in which nothing cancels. */
static void combine_classes(const fl_array_loss *l, double *matrix, size_t stride) {
    size_t terms = l->terms;
    for (size_t i = 0; i < l->size; i++)
        fl_clear(matrix + i * stride + i, terms - i % terms);
    for (size_t k = 0; k < l->outputs; k++)
        for (size_t m = k + 1; m < l->outputs; m++)
            for (size_t i = 0; i < terms; i++) {
                double *pair = matrix + (k * terms + i) * stride + m * terms;
                double *first = matrix + (k * terms + i) * (stride + 1),
                       *second = matrix + (m * terms + i) * (stride + 1);
                fl_add_scaled(first, first, 1, pair + i, terms - i);
                fl_add_scaled(second, second, 1, pair + i, terms - i);
                fl_scale(pair, -1, terms);
            }
}

static fitline_status sum(fl_arena *arena, const summing *s, double *matrix, size_t stride,
                          fitline_error *error) {
    const fl_array_loss *l = s->loss;
    fl_matrix sample = {.rows = count_rows(s)};
    fl_sweep sweep;
    FL_TRY(fl_sweep_create(arena, l->op.engine, &sample, l->size, fl_sweep_room(l->size), &sweep, error));
    FL_TRY(fl_sweep_run(&sweep, add_block, s, true, error));
    for (size_t i = 0; i < l->size; i++) {
        fl_copy(matrix + i * (stride + 1), sweep.sums.gram.hi + i * (sweep.stride + 1), l->size - i);
        fl_scale(matrix + i * (stride + 1), (double)l->op.x.rows / (double)sample.rows, l->size - i);
    }
    if (l->kind == FL_MULTINOMIAL_LOSS)
        combine_classes(l, matrix, stride);
    return FITLINE_OK;
}

fitline_status fl_loss_information(const fl_array_loss *loss, size_t row_step, double *matrix, size_t stride,
                                   fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = sum(&arena, &(summing){loss, row_step}, matrix, stride, error);
    fl_arena_free(&arena);
    return status;
}
