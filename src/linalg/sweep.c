#include "linalg/sweep.h"

#include "linalg/cholesky.h"
#include "platform/parallel.h"
#include "platform/resources.h"

enum { TASK_CELLS = 1 << 17, FEWEST_TASKS = 16, FEWEST_TASK_ROWS = 1024, MOST_TASK_ROWS = 4096 };
/* Narrower tasks are too short to ask between them whether to go on. */
enum { FEWEST_POLLED_TERMS = 64 };

size_t fl_rows_per_task(size_t rows, size_t columns) {
    size_t wanted = fl_min(fl_max(rows / FEWEST_TASKS, FEWEST_TASK_ROWS), MOST_TASK_ROWS);
    wanted = fl_max(wanted, TASK_CELLS / fl_max(columns, 1));
    size_t tasks = rows <= wanted ? 1 : fl_round_up(rows / wanted, 4);
    return fl_round_up(rows / tasks + 1, 64);
}

static int64_t task_count(const fl_sweep *sweep) {
    return (int64_t)((sweep->matrix->rows + sweep->task_rows - 1) / sweep->task_rows);
}

static size_t gram_size(const fl_sweep *sweep) {
    return sweep->terms * sweep->stride + FL_MAX_LANES;
}

static size_t level_gram_size(const fl_sweep *sweep) {
    return sweep->levels * (sweep->terms + 1);
}

static fl_sweep_sums create_sums(fl_arena *arena, const fl_sweep *sweep) {
    return (fl_sweep_sums){.vector = fl_vector(arena, sweep->terms + sweep->levels),
                           .level_gram = fl_vector(arena, level_gram_size(sweep)),
                           .gram = fl_dd_scratch_create(arena, gram_size(sweep))};
}

fitline_status fl_sweep_create(fl_arena *arena, const fl_engine *engine, const fl_matrix *matrix,
                               size_t terms, size_t scratch_columns, fl_sweep *sweep, fitline_error *error) {
    /* The work on a row may be far more than its few products. */
    size_t task_rows = fl_min(fl_rows_per_task(matrix->rows, terms), MOST_TASK_ROWS);
    *sweep = (fl_sweep){.engine = engine,
                        .matrix = matrix,
                        .terms = terms,
                        .levels = matrix->levels,
                        .stride = fl_matrix_stride(terms + FL_SUM_MARGIN),
                        .task_rows = task_rows};
    sweep->workers = fl_worker_count(&engine->run, task_count(sweep));
    size_t slots = task_count(sweep) > 1 ? sweep->workers * FL_SLOTS_PER_WORKER : 0;
    FL_TRY(fl_check_memory((double)((slots + 1) * terms * terms * sizeof(fl_dd)), "this model", error));
    sweep->blocks = FL_NEW(arena, fl_sweep_block, sweep->workers);
    sweep->slots = FL_NEW(arena, fl_sweep_sums, slots);
    sweep->sums = create_sums(arena, sweep);
    for (size_t i = 0; i < slots && !arena->failed; i++)
        sweep->slots[i] = create_sums(arena, sweep);
    for (size_t i = 0; i < sweep->workers && !arena->failed; i++)
        sweep->blocks[i] =
            (fl_sweep_block){.scratch = fl_vector(arena, scratch_columns * FL_SWEEP_ROWS),
                             .weighted = fl_arena_scratch(arena, terms * FL_SWEEP_ROWS, sizeof(double)),
                             .norms = fl_vector(arena, terms),
                             .weighted_columns = FL_NEW(arena, const double *, terms),
                             .columns = FL_NEW(arena, const double *, terms),
                             .low_words = FL_NEW(arena, const double *, terms)};
    return fl_arena_status(arena, error);
}

static void clear_sums(const fl_sweep *sweep, fl_sweep_sums *sums) {
    *sums = (fl_sweep_sums){.vector = sums->vector, .gram = sums->gram, .level_gram = sums->level_gram};
    fl_clear(sums->vector, sweep->terms + sweep->levels);
    if (!sweep->has_gram)
        return;
    fl_clear(sums->gram.hi, gram_size(sweep));
    fl_clear(sums->level_gram, level_gram_size(sweep));
}

/* Most passes never need them, and so never touch their pages. */
static void start_low_words(const fl_sweep *sweep, fl_sweep_sums *sums) {
    if (!sums->has_low_words)
        fl_clear(sums->gram.lo, gram_size(sweep));
    sums->has_low_words = true;
}

/* A lone task adds straight to the result. */
static fitline_status work_task(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    fl_sweep *sweep = context;
    bool is_lone = task_count(sweep) == 1;
    fl_sweep_sums *slot = is_lone ? &sweep->sums : &sweep->slots[task->slot];
    fl_sweep_sums sums = *slot; /* a copy, as the slots share cache lines */
    fl_sweep_block block = sweep->blocks[task->worker];
    block.sweep = sweep;
    block.sums = &sums;
    if (!is_lone)
        clear_sums(sweep, &sums);
    size_t start = (size_t)task->index * sweep->task_rows,
           end = fl_min(start + sweep->task_rows, sweep->matrix->rows);
    for (block.first = start; block.first < end; block.first += FL_SWEEP_ROWS) {
        block.count = fl_min(FL_SWEEP_ROWS, end - block.first);
        block.padded = fl_round_up(block.count, FL_MAX_LANES);
        sweep->work(sweep->context, &block);
    }
    *slot = sums;
    return FITLINE_OK;
}

static fitline_status commit_task(void *context, fl_task *task, fitline_error *error) {
    (void)error;
    fl_sweep *sweep = context;
    fl_sweep_sums *into = &sweep->sums;
    const fl_sweep_sums *from = &sweep->slots[task->slot];
    for (size_t i = 0; i < FL_SWEEP_PEAKS; i++)
        into->peaks[i] = fl_larger(into->peaks[i], from->peaks[i]);
    fl_add_scaled(into->totals, into->totals, 1, from->totals, FL_SWEEP_TOTALS);
    fl_add_scaled(into->vector, into->vector, 1, from->vector, sweep->terms + sweep->levels);
    if (sweep->has_gram)
        fl_add_scaled(into->level_gram, into->level_gram, 1, from->level_gram, level_gram_size(sweep));
    for (size_t i = 0; i < sweep->terms && sweep->has_gram; i++) {
        size_t skipped = i / FL_MAX_LANES * FL_MAX_LANES, at = i * sweep->stride + skipped;
        fl_dd_array row = {from->gram.hi + at, from->has_low_words ? from->gram.lo + at : NULL};
        sweep->engine->kernels->add_multiple(fl_dd_of(1), row, sweep->stride - skipped,
                                             fl_dd_from(into->gram, at));
    }
    return FITLINE_OK;
}

static bool keep_going(void *context) {
    return fl_engine_poll(((const fl_sweep *)context)->engine, NULL) == FITLINE_OK;
}

fitline_status fl_sweep_run(fl_sweep *sweep, fl_sweep_work *work, const void *context, bool has_gram,
                            fitline_error *error) {
    sweep->work = work;
    sweep->context = context;
    sweep->has_gram = has_gram;
    clear_sums(sweep, &sweep->sums);
    if (has_gram)
        start_low_words(sweep, &sweep->sums);
    int64_t tasks = task_count(sweep);
    fl_reduce reduce = {.context = sweep,
                        .tasks = tasks,
                        .workers = fl_min(sweep->workers, fl_max((size_t)tasks, 1)),
                        .work = work_task,
                        .commit = tasks > 1 ? commit_task : NULL,
                        .keep_going = sweep->terms >= FEWEST_POLLED_TERMS ? keep_going : NULL};
    FL_TRY(fl_reduce_run(&reduce, error));
    return fl_engine_poll(sweep->engine, error);
}

void fl_sweep_subtract_fit(const fl_sweep_block *block, const double *point, double *out) {
    for (size_t j = 0; j < block->sweep->terms; j++)
        block->sweep->engine->dense->add_scaled(out, -point[j], fl_sweep_column(block, j), block->count);
    fl_matrix_subtract_levels(block->sweep->matrix, point + block->sweep->terms, block->first, block->count,
                              out);
}

void fl_sweep_add_gradient(const fl_sweep_block *block, const double *values) {
    for (size_t j = 0; j < block->sweep->terms; j++)
        block->sums->vector[j] +=
            block->sweep->engine->dense->dot(fl_sweep_column(block, j), values, block->count);
    if (!block->sweep->levels)
        return;
    const double *levels = fl_matrix_levels(block->sweep->matrix) + block->first;
    const double *entries = fl_matrix_level_entries(block->sweep->matrix) + block->first;
    for (size_t i = 0; i < block->count; i++)
        block->sums->vector[block->sweep->terms + (uint32_t)levels[i]] += entries[i] * values[i];
}

static void add_level_gram(const fl_sweep_block *block, const double *weights) {
    size_t terms = block->sweep->terms;
    const double *levels = fl_matrix_levels(block->sweep->matrix) + block->first;
    const double *entries = fl_matrix_level_entries(block->sweep->matrix) + block->first;
    for (size_t i = 0; i < block->count; i++) {
        double *sums = block->sums->level_gram + (uint32_t)levels[i] * (terms + 1);
        double weighted = weights ? weights[i] * entries[i] : entries[i];
        sums[terms] += weighted * entries[i];
        for (size_t j = 0; j < terms; j++)
            sums[j] += weighted * block->columns[j][i];
    }
}

static void add_products(const fl_sweep_block *block, const double *const *left, bool is_exact) {
    const fl_sweep *sweep = block->sweep;
    const double *const *lows = is_exact && block->low_words[0] ? block->low_words : NULL;
    sweep->engine->kernels->add_products(
        &(fl_products){.left = {sweep->terms, left, lows, block->norms},
                       .right = {sweep->terms, block->columns, lows, block->norms},
                       .rows = block->padded,
                       .is_exact = is_exact,
                       .sums = block->sums->gram,
                       .stride = sweep->stride,
                       .prefetch = &(fl_prefetch){0}});
}

void fl_sweep_add_gram(const fl_sweep_block *block, const double *weights) {
    for (size_t j = 0; j < block->sweep->terms; j++) {
        double *weighted = block->weighted + j * FL_SWEEP_ROWS;
        block->weighted_columns[j] = weighted;
        block->columns[j] = fl_sweep_column(block, j);
        if (weights)
            block->sweep->engine->dense->chain(block->columns[j], weights, block->padded, weighted);
    }
    add_products(block, weights ? block->weighted_columns : block->columns, false);
    if (block->sweep->levels)
        add_level_gram(block, weights);
}

void fl_sweep_add_products(const fl_sweep_block *block, bool is_exact) {
    if (is_exact)
        start_low_words(block->sweep, block->sums);
    for (size_t j = 0; j < block->sweep->terms && is_exact; j++)
        block->norms[j] = block->sweep->engine->kernels->norm(block->columns[j], block->padded);
    add_products(block, block->columns, is_exact);
}

void fl_sweep_add_exact_gram(const fl_sweep_block *block, size_t first) {
    for (size_t j = 0; j < block->sweep->terms; j++)
        block->columns[j] = fl_sweep_scratch(block, first + j);
    fl_sweep_add_products(block, true);
}
