/* Threads copy their blocks' columns, and the commit adds them to the levels, so that there is one copy of
 * the sums however many threads there are. */
#include "estimators/least_squares/absorbed_sums.h"

#include <string.h>

/* Comes before a block's arrays, which each take `padded` doubles: the levels, the weights, zeros, then the
 * hi words of each dense column and, if any has them, its lo words. Then three for each entry that has a
 * factor: hi words, lo words and columns. */
typedef struct {
    size_t rows, padded, dense, sparse, words;
} block_head;

enum { LEVELS, WEIGHTS, ZEROS, LEADING_ARRAYS, SPARSE_ARRAYS = 3 };

static size_t bytes_of(const block_head *head) {
    return sizeof *head + (LEADING_ARRAYS + head->dense * head->words + head->sparse * SPARSE_ARRAYS) *
                              head->padded * sizeof(double);
}

static double *array_of(block_head *head, size_t index) {
    return (double *)(head + 1) + index * head->padded;
}

static size_t dense_array(const block_head *head, size_t slot) {
    return LEADING_ARRAYS + slot * head->words;
}

static block_head describe(const fl_absorbed_sums *sums, const fl_fitted_rows *rows) {
    block_head head = {.rows = rows->count, .padded = rows->padded, .words = 1};
    for (size_t e = 0; e < rows->design->entry_count; e++) {
        const fl_entry *entry = &rows->design->entries[e];
        head.sparse += entry->columns != NULL;
        if (entry->columns)
            continue;
        head.dense = fl_max(head.dense, sums->responses + entry->column + 1);
        head.words = entry->values.lo ? 2 : head.words;
    }
    return head;
}

static void copy_values(block_head *head, fl_dd_array values, size_t index) {
    memcpy(array_of(head, index), values.hi, head->rows * sizeof(double));
    if (values.lo)
        memcpy(array_of(head, index + 1), values.lo, head->rows * sizeof(double));
}

static void visit(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const fl_absorbed_sums *sums = pass->context;
    block_head described = describe(sums, rows);
    block_head *head = fl_partial_records(partial, bytes_of(&described));
    if (!head)
        return;
    memset(head, 0, bytes_of(&described));
    *head = described;
    memcpy(array_of(head, LEVELS), rows->rows->keys[FL_ABSORBED_KEY], rows->count * sizeof(uint32_t));
    const double *weights = rows->rows->weights ? rows->rows->weights : rows->design->entries[0].values.hi;
    pass->kernels->shift(weights, rows->count, ldexp(1, sums->weight_exponent), 0, array_of(head, WEIGHTS),
                         NULL);
    for (size_t r = 0; r < sums->responses; r++) {
        const double *response = rows->rows->variables[pass->reading.schema.responses[r].variable];
        copy_values(head, (fl_dd_array){(double *)response, NULL}, dense_array(head, r));
    }
    size_t next = dense_array(head, head->dense);
    for (size_t e = 0; e < rows->design->entry_count; e++) {
        const fl_entry *entry = &rows->design->entries[e];
        copy_values(head, entry->values,
                    entry->columns ? next : dense_array(head, sums->responses + entry->column));
        if (!entry->columns)
            continue;
        memcpy(array_of(head, next + 2), entry->columns, rows->count * sizeof(uint32_t));
        next += SPARSE_ARRAYS;
    }
}

static void add_sparse(const fl_absorbed_sums *sums, block_head *head, size_t first) {
    const uint32_t *levels = (const void *)array_of(head, LEVELS),
                   *columns = (const void *)array_of(head, first + 2);
    const double *weights = array_of(head, WEIGHTS);
    fl_dd_array values = {array_of(head, first), array_of(head, first + 1)};
    for (size_t row = 0; row < head->rows; row++) {
        double *hi = fl_level_sums_of(&sums->by_level, levels[row]) + sums->responses + columns[row];
        fl_dd_array sum = {hi, hi + sums->stride};
        fl_dd_set(sum, 0,
                  fl_dd_add_product(fl_dd_get(sum, 0), fl_dd_of(weights[row]), fl_dd_get(values, row)));
    }
}

static void add_block(fl_absorbed_sums *sums, block_head *head) {
    const uint32_t *levels = (const void *)array_of(head, LEVELS);
    for (size_t row = 0; row < head->rows; row++) {
        const double *record = fl_level_sums_visit(&sums->by_level, levels[row]);
        __builtin_prefetch(record, 1, 2);
        __builtin_prefetch(record + sums->stride, 1, 2);
    }
    for (size_t slot = 0; slot < head->dense; slot++) {
        sums->hi[slot] = array_of(head, dense_array(head, slot));
        sums->lo[slot] = array_of(head, dense_array(head, slot) + 1);
    }
    const double *weights = array_of(head, WEIGHTS), *zeros = array_of(head, ZEROS);
    sums->pass.kernels->add_scattered_products(&(fl_scattered_products){
        .left = {.count = 1, .hi = &weights, .lo = head->words > 1 ? &zeros : NULL},
        .right = {.count = head->dense, .hi = sums->hi, .lo = head->words > 1 ? sums->lo : NULL},
        .rows = head->rows,
        .records = levels,
        .sums = {sums->by_level.sums, sums->by_level.sums + sums->stride},
        .stride = sums->by_level.width});
    for (size_t i = 0; i < head->sparse; i++)
        add_sparse(sums, head, dense_array(head, head->dense) + i * SPARSE_ARRAYS);
}

static fitline_status commit(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    fl_absorbed_sums *sums = pass->context;
    size_t levels = fl_levels_count(pass->reading.schema.keys[FL_ABSORBED_KEY].levels);
    FL_TRY(fl_level_sums_reserve(&sums->by_level, levels, error));
    for (size_t at = 0; at < partial->records.size;) {
        block_head *head = (void *)(partial->records.bytes + at);
        add_block(sums, head);
        at += bytes_of(head);
    }
    return FITLINE_OK;
}

fitline_status fl_sum_absorbed_levels(fl_arena *arena, fl_row_source source, fl_absorbed_sums *sums,
                                      fitline_error *error) {
    const fl_solution *solution = &source.model->solution;
    size_t stride = fl_round_up(solution->response_count + solution->column_count + 1, FL_MAX_LANES);
    *sums = (fl_absorbed_sums){.pass = {.source = source, .context = sums, .visit = visit, .commit = commit},
                               .by_level = {.arena = arena, .width = 2 * stride},
                               .stride = stride,
                               .responses = solution->response_count,
                               .columns = solution->column_count,
                               .weight_exponent = 2 * ilogb(solution->inverse_factor.hi[0]),
                               .hi = FL_NEW(arena, const double *, stride),
                               .lo = FL_NEW(arena, const double *, stride)};
    FL_TRY(fl_arena_status(arena, error));
    return fl_row_pass_run(arena, &sums->pass, error);
}

fl_dd fl_absorbed_sum(const fl_absorbed_sums *sums, size_t level, size_t column) {
    const double *record = fl_level_sums_of(&sums->by_level, sums->by_level.order[level]);
    size_t slot = column < sums->columns ? sums->responses + column : column - sums->columns;
    return (fl_dd){record[slot], record[sums->stride + slot]};
}
