#include "moments/remainders.h"

#include <string.h>

#include "kernels/dense_kernels.h"
#include "moments/accumulate.h"

typedef struct {
    fl_sums sums; /* for their origin */
    fl_reading reading;
    fl_remainders wanted;
    size_t width;
    int64_t rows;
} measurement;

typedef struct {
    fl_row_reader *reader;
    fl_accumulator *accumulator;
    fl_dd_array remainders;
    double *weighted;
    size_t stride;
} scratch_space;

typedef struct {
    double *products;
    int64_t rows;
} task_part;

static size_t product_count(const measurement *m) {
    return m->wanted.count * (m->width + m->wanted.count);
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const measurement *m = context;
    scratch_space *s = FL_NEW(arena, scratch_space, 1);
    size_t stride = block_rows + FL_MAX_LANES;
    if (s)
        *s = (scratch_space){fl_row_reader_create(arena, &m->reading, block_rows),
                             fl_accumulator_create(arena, m->sums.basis, m->reading.kernels, block_rows),
                             fl_dd_array_create(arena, m->wanted.count * stride),
                             FL_NEW(arena, double, stride), stride};
    return s;
}

static void *create_part(void *context, fl_arena *arena) {
    task_part *part = FL_NEW(arena, task_part, 1);
    if (part)
        part->products = FL_NEW(arena, double, product_count(context));
    return part;
}

static void reset(void *context, void *argument) {
    task_part *part = argument;
    memset(part->products, 0, product_count(context) * sizeof(double));
    part->rows = 0;
}

static void combine(const measurement *m, const double *combination, const fl_dd_array *columns,
                    size_t padded, fl_dd_array out) {
    memset(out.hi, 0, padded * sizeof(double));
    memset(out.lo, 0, padded * sizeof(double));
    for (size_t k = 0; k < m->width; k++)
        if (combination[k] != 0)
            m->reading.kernels->add_multiple(fl_dd_of(combination[k]), columns[m->wanted.monomials[k]],
                                             padded, out);
}

static fitline_status add(void *context, void *space, void *argument, const fl_block *block,
                          fitline_error *error) {
    const measurement *m = context;
    const scratch_space *s = space;
    task_part *part = argument;
    const fl_rows *rows;
    FL_TRY(fl_read_rows(s->reader, block, &rows, error));
    const fl_kernels *kernels = m->reading.kernels;
    const fl_dense_kernels *dense = kernels->dense;
    const fl_dd_array *columns = fl_monomial_columns(s->accumulator, rows, &m->sums);
    size_t padded = fl_round_up(rows->count, FL_MAX_LANES);
    for (size_t i = 0; i < m->wanted.count; i++)
        combine(m, m->wanted.combinations + i * m->width, columns, padded,
                fl_dd_from(s->remainders, i * s->stride));
    double *next = part->products;
    for (size_t i = 0; i < m->wanted.count; i++) {
        const double *left = s->remainders.hi + i * s->stride;
        if (rows->weights) {
            kernels->shift(rows->weights, rows->count, ldexp(1, -m->sums.weight_exponent), 0, s->weighted,
                           NULL);
            kernels->scale_each(left, padded, s->weighted);
            left = s->weighted;
        }
        for (size_t k = 0; k < m->width; k++)
            *next++ += dense->dot(left, columns[m->wanted.monomials[k]].hi, rows->count);
        for (size_t other = 0; other < m->wanted.count; other++)
            *next++ += dense->dot(left, s->remainders.hi + other * s->stride, rows->count);
    }
    part->rows += (int64_t)rows->count;
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *argument, fitline_error *error) {
    measurement *m = context;
    const task_part *part = argument;
    (void)error;
    for (size_t i = 0; i < product_count(m); i++)
        m->wanted.products[i] = fl_dd_add(m->wanted.products[i], fl_dd_of(part->products[i]));
    m->rows += part->rows;
    return FITLINE_OK;
}

static fitline_status measure(fl_arena *arena, measurement *m, fitline_data *data, const fitline_run *run,
                              fitline_error *error) {
    FL_TRY(
        fl_reading_create(arena, m->sums.basis->schema, data, FL_FOR_FITTING, true, run, &m->reading, error));
    fl_reading_skip_keys(&m->reading);
    fl_pass pass = fl_reading_pass(&m->reading, run);
    pass.ignores_order = true;
    pass.consumer = (fl_consumer){m, create_scratch, create_part, reset, add, commit, 0, m->width};
    FL_TRY(data->pass(data, &pass, error));
    return m->rows == m->sums.rows ? FITLINE_OK : fl_fail_rows_changed(error);
}

fitline_status fl_measure_remainders(const fl_bound_moments *moments, fitline_data *data,
                                     const fitline_run *run, const fl_remainders *remainders,
                                     fitline_error *error) {
    measurement m = {.sums = moments->sums, .wanted = *remainders, .width = moments->basis.monomial_count};
    m.sums.is_exact = true;
    fl_arena arena = {0};
    fitline_status status = measure(&arena, &m, data, run, error);
    fl_arena_free(&arena);
    return status;
}
