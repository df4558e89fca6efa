/* With effects a, sums b = D'Wz and residuals r = b - D'WD a, the product of two columns less their effects
 * is that of the columns themselves less b_i'a_j + a_i'r_j, whatever the effects are. */
#include "absorb/between.h"

#include <stdlib.h>

#include "base/vectors.h"
#include "platform/parallel.h"
#include "platform/resources.h"

enum { FEWEST_TASK_LEVELS = 32 * FL_SUM_ROWS };

/* Working columns of a block of levels, as a kernel takes them. */
typedef struct {
    fl_dd_array block;
    const double **hi, **lo;
    double *norms;
} side;

typedef struct {
    side effects, other;
} worker;

typedef struct {
    const fl_projection *p;
    const fl_working *working;
    int sum_exponent;     /* from the weights of the sums to those of the moments */
    size_t count, stride; /* of the dense columns, and of their products */
    size_t *columns;      /* the dense ones, in order */
    worker *workers;
    fl_dd_array *partial_sums;
    fl_dd_array gram;
    size_t gram_stride;
} subtraction;

static fl_dd_array column_of(const subtraction *s, const side *own, size_t column) {
    return fl_dd_from(own->block, s->p->effects.slots[column] * FL_SUM_ROWS);
}

/* A power of two may be out of range where its halves are not. */
static void scale_by_power(const fl_kernels *kernels, int exponent, fl_dd_array values, size_t count) {
    int first = abs(exponent) > FL_GREATEST_EXPONENT ? exponent / 2 : 0;
    if (first)
        kernels->scale(fl_dd_of(ldexp(1, first)), values, count);
    if (exponent)
        kernels->scale(fl_dd_of(ldexp(1, exponent - first)), values, count);
}

/* Turns a block of design columns into working columns. */
static fl_columns restate(const subtraction *s, const side *own, int exponent, size_t padded) {
    const fl_kernels *kernels = s->p->kernels;
    const fl_share_lists *links = &s->working->links;
    for (size_t i = 0; i < s->count; i++) {
        size_t j = s->columns[i];
        fl_dd_array column = column_of(s, own, j);
        scale_by_power(kernels, exponent - s->working->exponents[j], column, padded);
        for (const fl_share *link = links->shares + links->starts[j];
             link < links->shares + links->starts[j + 1]; link++)
            kernels->add_multiple(fl_dd_negate(link->factor), column_of(s, own, link->index), padded, column);
        own->hi[i] = column.hi;
        own->lo[i] = column.lo;
        own->norms[i] = kernels->norm(column.hi, padded);
    }
    return (fl_columns){s->count, own->hi, own->lo, own->norms};
}

/* A lone factor's table has its means, and their weights in the intercept's place. */
static void load_means_and_sums(const subtraction *s, const worker *w, size_t first, size_t count) {
    const fl_projection *p = s->p;
    size_t padded = fl_round_up(count, FL_MAX_LANES);
    fl_dd_array weights = w->other.block;
    for (size_t level = 0; level < count; level++) {
        bool is_omitted = p->graph->is_omitted && p->graph->is_omitted[first + level];
        fl_dd_set(weights, level, is_omitted ? fl_dd_of(0) : fl_dd_get(w->effects.block, level));
        fl_dd_set(w->effects.block, level, fl_dd_of(1));
    }
    for (size_t level = count; level < padded; level++)
        fl_dd_set(weights, level, fl_dd_of(0));
    for (size_t slot = 1; slot < p->effects.slot_count; slot++)
        p->kernels->multiply(weights, fl_dd_from(w->effects.block, slot * FL_SUM_ROWS), padded,
                             fl_dd_from(w->other.block, slot * FL_SUM_ROWS));
}

static void add_block(const subtraction *s, const worker *w, size_t first, size_t count, fl_dd_array sums) {
    const fl_projection *p = s->p;
    fl_products products = {.rows = fl_round_up(count, FL_MAX_LANES),
                            .is_exact = true,
                            .sums = sums,
                            .stride = s->stride,
                            .prefetch = &(fl_prefetch){0}};
    fl_level_block_load(p->kernels, &p->effects, first, count, w->effects.block);
    if (p->graph->factor_count == 1)
        load_means_and_sums(s, w, first, count);
    else
        fl_level_block_load(p->kernels, p->sums, first, count, w->other.block);
    products.left = restate(s, &w->other, s->sum_exponent, products.rows);
    products.right = restate(s, &w->effects, 0, products.rows);
    p->kernels->add_products(&products);
    if (first >= fl_remaining_levels(p->graph))
        return;
    fl_clear(w->other.block.hi, p->effects.stride * FL_SUM_ROWS);
    fl_clear(w->other.block.lo, p->effects.stride * FL_SUM_ROWS);
    fl_level_block_load(p->kernels, &p->residuals, first,
                        fl_min(count, fl_remaining_levels(p->graph) - first), w->other.block);
    products.left = products.right;
    products.right = restate(s, &w->other, s->sum_exponent, products.rows);
    p->kernels->add_products(&products);
}

static fitline_status add_blocks(void *context, const fl_task *task, fitline_error *error) {
    const subtraction *s = context;
    (void)error;
    fl_dd_array sums = s->partial_sums[task->slot];
    fl_clear(sums.hi, s->count * s->stride);
    fl_clear(sums.lo, s->count * s->stride);
    size_t first = (size_t)task->index * FEWEST_TASK_LEVELS;
    size_t end = fl_min(first + FEWEST_TASK_LEVELS, s->p->effects.level_count);
    for (; first < end; first += FL_SUM_ROWS)
        add_block(s, &s->workers[task->worker], first, fl_min(FL_SUM_ROWS, end - first), sums);
    return FITLINE_OK;
}

/* The intercept's row stays as it is. */
static void subtract(const subtraction *s, size_t i, size_t j, fl_dd product) {
    size_t at = fl_min(i, j) * s->gram_stride + fl_max(i, j);
    if (i > 0 && j > 0)
        fl_dd_set(s->gram, at, fl_dd_subtract(fl_dd_get(s->gram, at), product));
}

static fitline_status subtract_sums(void *context, fl_task *task, fitline_error *error) {
    const subtraction *s = context;
    (void)error;
    for (size_t i = 0; i < s->count; i++)
        for (size_t k = i; k < s->count; k++)
            subtract(s, s->columns[i], s->columns[k],
                     fl_dd_get(s->partial_sums[task->slot], i * s->stride + k));
    return FITLINE_OK;
}

static side create_side(fl_arena *arena, const subtraction *s) {
    return (side){fl_level_block_create(arena, &s->p->effects), FL_NEW(arena, const double *, s->count),
                  FL_NEW(arena, const double *, s->count), fl_vector(arena, s->count)};
}

static fitline_status subtract_dense(fl_arena *arena, subtraction *s, fitline_error *error) {
    size_t tasks = (s->p->effects.level_count + FEWEST_TASK_LEVELS - 1) / FEWEST_TASK_LEVELS;
    fl_reduce reduce = {.context = s, .tasks = (int64_t)tasks, .work = add_blocks, .commit = subtract_sums};
    reduce.workers = fl_worker_count(s->p->run, reduce.tasks);
    size_t slots = reduce.workers * FL_SLOTS_PER_WORKER;
    s->stride = fl_round_up(s->count + FL_SUM_MARGIN, FL_MAX_LANES);
    FL_TRY(fl_check_absorbing_memory((double)slots * (double)(s->count * s->stride * sizeof(fl_dd)), error));
    s->workers = FL_NEW(arena, worker, reduce.workers);
    s->partial_sums = FL_NEW(arena, fl_dd_array, slots);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < reduce.workers; i++)
        s->workers[i] = (worker){create_side(arena, s), create_side(arena, s)};
    for (size_t slot = 0; slot < slots; slot++)
        s->partial_sums[slot] = fl_dd_scratch_create(arena, s->count * s->stride);
    FL_TRY(fl_arena_status(arena, error));
    return fl_reduce_run(&reduce, error);
}

/* Links go to earlier columns of the same cell, which the level has too. */
static void restate_mean(const subtraction *s, size_t column, fl_dd value, fl_dd *means) {
    const fl_share_lists *links = &s->working->links;
    means[column] = fl_dd_scale(value, -s->working->exponents[column]);
    for (const fl_share *link = links->shares + links->starts[column];
         link < links->shares + links->starts[column + 1]; link++)
        means[column] = fl_dd_add_product(means[column], fl_dd_negate(link->factor), means[link->index]);
}

static int by_column(const void *first, const void *second) {
    return (int)((const fl_level_entry *)first)->column - (int)((const fl_level_entry *)second)->column;
}

static void subtract_sparse_level(const subtraction *s, size_t level, fl_dd *means) {
    const fl_level_table *table = &s->p->effects;
    fl_dd_array record = fl_level_record(table, level);
    fl_level_entry *first = table->entries + table->starts[level],
                   *end = table->entries + table->starts[level + 1];
    qsort(first, (size_t)(end - first), sizeof *first, by_column);
    for (size_t i = 0; i < s->count; i++)
        restate_mean(s, s->columns[i], i ? fl_dd_get(record, table->slots[s->columns[i]]) : fl_dd_of(1),
                     means);
    fl_dd weight = fl_dd_scale(fl_dd_get(record, 0), s->sum_exponent);
    for (const fl_level_entry *entry = first; entry < end; entry++) {
        restate_mean(s, entry->column, entry->value, means);
        fl_dd sum = fl_dd_multiply(weight, means[entry->column]);
        for (size_t i = 1; i < s->count; i++)
            subtract(s, entry->column, s->columns[i], fl_dd_multiply(sum, means[s->columns[i]]));
        for (const fl_level_entry *other = first; other <= entry; other++)
            subtract(s, other->column, entry->column, fl_dd_multiply(sum, means[other->column]));
    }
}

static fitline_status subtract_all(fl_arena *arena, subtraction *s, fitline_error *error) {
    const fl_projection *p = s->p;
    size_t size = s->working->column_count;
    s->columns = FL_NEW(arena, size_t, size);
    fl_dd *means = FL_NEW(arena, fl_dd, size);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j < size; j++)
        if (p->effects.slots[j] != FL_NONE)
            s->columns[s->count++] = j;
    for (size_t i = 1; i < size; i++) {
        fl_dd mean = fl_dd_divide(fl_dd_get(s->gram, i), fl_dd_get(s->gram, 0));
        for (size_t j = i; j < size; j++)
            subtract(s, i, j, fl_dd_multiply(fl_dd_negate(mean), fl_dd_get(s->gram, j)));
    }
    for (size_t level = 0; p->effects.starts && level < p->effects.level_count; level++)
        if (!p->graph->is_omitted || !p->graph->is_omitted[level])
            subtract_sparse_level(s, level, means);
    return subtract_dense(arena, s, error);
}

fitline_status fl_subtract_between(const fl_projection *projection, int weight_exponent,
                                   const fl_working *working, fl_dd_array gram, size_t stride,
                                   fitline_error *error) {
    fl_arena arena = {0};
    subtraction s = {.p = projection,
                     .working = working,
                     .sum_exponent = -weight_exponent - working->sums->weight_exponent,
                     .gram = gram,
                     .gram_stride = stride};
    fitline_status status = subtract_all(&arena, &s, error);
    fl_arena_free(&arena);
    return status;
}
