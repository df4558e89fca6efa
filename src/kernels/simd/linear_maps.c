/* Dense columns times several vectors of coefficients, and their transpose times several columns. */
#include "kernels/family_kernels.h"
#include "kernels/simd/vector.h"

/* A tile of sums stays in registers: OUTPUTS by SPAN vectors of rows, or by SPAN columns. */
enum { OUTPUTS = REGISTERS == 32 ? 4 : 2, SPAN = 4, LINE_BYTES = 64 };

FL_INLINE void predict_tile(const fl_linear_map *m, size_t first, size_t outputs, size_t row, size_t span) {
    reals sums[OUTPUTS][SPAN];
    double *values = m->values + first * m->value_stride + row;
    const double *coefficients = m->coefficients + first * m->stride;
    UNROLLED
    for (size_t i = 0; i < outputs * span; i++)
        sums[i / span][i % span] = load(values + i / span * m->value_stride + i % span * LANES);
    for (size_t j = 0; j < m->width; j++) {
        const double *column = m->columns[j] + row, *factors = coefficients + m->places[j];
        UNROLLED
        for (size_t i = 0; i < outputs * span; i++)
            sums[i / span][i % span] =
                multiply_add(splat(factors[i / span * m->stride]), load(column + i % span * LANES),
                             sums[i / span][i % span]);
    }
    UNROLLED
    for (size_t i = 0; i < outputs * span; i++)
        store(values + i / span * m->value_stride + i % span * LANES, sums[i / span][i % span]);
}

FL_INLINE void predict_outputs(const fl_linear_map *m, size_t first, size_t outputs) {
    size_t row = 0;
    for (; row + (size_t)SPAN * LANES <= m->rows; row += (size_t)SPAN * LANES)
        predict_tile(m, first, outputs, row, SPAN);
    for (; row < m->rows; row += LANES)
        predict_tile(m, first, outputs, row, 1);
}

void FL_KERNEL(add_predictors)(const fl_linear_map *map) {
    const fl_linear_map m = *map;
    size_t first = 0;
    for (; first + OUTPUTS <= m.outputs; first += OUTPUTS)
        predict_outputs(&m, first, OUTPUTS);
    for (; first < m.outputs; first++)
        predict_outputs(&m, first, 1);
}

/* Where to prefetch a column's worth of the next block; with nothing left to fetch, the column itself. */
FL_INLINE const char *take_prefetch(const fl_linear_map *m, const double *column) {
    fl_prefetch *ahead = m->prefetch;
    if (!ahead || ahead->run >= ahead->count)
        return (const char *)column;
    return ahead->starts[ahead->run++];
}

/* A tile past the last column repeats that column, and its sums are dropped. */
FL_INLINE void project_tile(const fl_linear_map *m, size_t first, size_t outputs, size_t column) {
    reals sums[OUTPUTS][SPAN] = {{{0}}};
    const double *columns[SPAN], *values = m->values + first * m->value_stride;
    const char *ahead[SPAN];
    UNROLLED
    for (size_t j = 0; j < SPAN; j++) {
        columns[j] = m->columns[fl_min(column + j, m->width - 1)];
        ahead[j] = take_prefetch(m, columns[j]);
    }
    for (size_t row = 0; row < m->rows; row += LANES) {
        UNROLLED
        for (size_t j = 0; j < SPAN; j++) {
            reals x = load(columns[j] + row);
            if (row * sizeof(double) % LINE_BYTES == 0)
                __builtin_prefetch(ahead[j] + row * sizeof(double), 0, 2);
            UNROLLED
            for (size_t k = 0; k < outputs; k++)
                sums[k][j] = multiply_add(x, load(values + k * m->value_stride + row), sums[k][j]);
        }
    }
    UNROLLED
    for (size_t k = 0; k < outputs; k++) {
        quad totals = sums_of_lanes(sums[k]);
        for (size_t j = 0; j < SPAN && column + j < m->width; j++)
            m->coefficients[(first + k) * m->stride + m->places[column + j]] += totals[j];
    }
}

void FL_KERNEL(add_gradients)(const fl_linear_map *map) {
    const fl_linear_map m = *map;
    for (size_t column = 0; column < m.width; column += SPAN) {
        size_t first = 0;
        for (; first + OUTPUTS <= m.outputs; first += OUTPUTS)
            project_tile(&m, first, OUTPUTS, column);
        for (; first < m.outputs; first++)
            project_tile(&m, first, 1, column);
    }
}
