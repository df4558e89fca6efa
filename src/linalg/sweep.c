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

static fl_sweep_sums create_sums(fl_arena *arena, const fl_sweep *sweep) {
    return (fl_sweep_sums){.vector = fl_vector(arena, sweep->terms),
                           .gram = fl_dd_scratch_create(arena, gram_size(sweep))};
}

fitline_status fl_sweep_create(fl_arena *arena, const fl_engine *engine, const fl_matrix *matrix,
                               size_t terms, size_t scratch_columns, fl_sweep *sweep, fitline_error *error) {
    /* The work on a row may be far more than its few products. */
    size_t task_rows = fl_min(fl_rows_per_task(matrix->rows, terms), MOST_TASK_ROWS);
    *sweep = (fl_sweep){.engine = engine,
                        .matrix = matrix,
                        .terms = terms,
                        .stride = fl_matrix_stride(terms + FL_SUM_MARGIN),
                        .task_rows = task_rows};
    sweep->workers = fl_worker_count(&engine->run, task_count(sweep));
    size_t slots = task_count(sweep) > 1 ? sweep->workers * FL_SLOTS_PER_WORKER : 0;
    FL_TRY(fl_check_memory((double)((slots + 1) * terms * terms * sizeof(fl_dd)), "this model", error));
    sweep->strips = FL_NEW(arena, fl_strip, sweep->workers);
    sweep->slots = FL_NEW(arena, fl_sweep_sums, slots);
    sweep->sums = create_sums(arena, sweep);
    for (size_t i = 0; i < slots && !arena->failed; i++)
        sweep->slots[i] = create_sums(arena, sweep);
    for (size_t i = 0; i < sweep->workers && !arena->failed; i++)
        sweep->strips[i] =
            (fl_strip){.scratch = fl_vector(arena, scratch_columns * FL_STRIP_ROWS),
                       .weighted = fl_arena_scratch(arena, terms * FL_STRIP_ROWS, sizeof(double)),
                       .norms = fl_vector(arena, terms),
                       .weighted_columns = FL_NEW(arena, const double *, terms),
                       .columns = FL_NEW(arena, const double *, terms),
                       .low_words = FL_NEW(arena, const double *, terms)};
    return fl_arena_status(arena, error);
}

static void clear_sums(const fl_sweep *sweep, fl_sweep_sums *sums) {
    *sums = (fl_sweep_sums){.vector = sums->vector, .gram = sums->gram};
    fl_clear(sums->vector, sweep->terms);
    if (sweep->has_gram)
        fl_clear(sums->gram.hi, gram_size(sweep));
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
    fl_strip strip = sweep->strips[task->worker];
    strip.sweep = sweep;
    strip.sums = &sums;
    if (!is_lone)
        clear_sums(sweep, &sums);
    size_t start = (size_t)task->index * sweep->task_rows,
           end = fl_min(start + sweep->task_rows, sweep->matrix->rows);
    for (strip.first = start; strip.first < end; strip.first += FL_STRIP_ROWS) {
        strip.count = fl_min(FL_STRIP_ROWS, end - strip.first);
        strip.padded = fl_round_up(strip.count, FL_MAX_LANES);
        sweep->work(sweep->context, &strip);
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
    fl_add_scaled(into->vector, into->vector, 1, from->vector, sweep->terms);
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

fitline_status fl_sweep_run(fl_sweep *sweep, fl_strip_work *work, const void *context, bool has_gram,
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

void fl_strip_subtract_fit(const fl_strip *strip, const double *point, double *out) {
    for (size_t j = 0; j < strip->sweep->terms; j++)
        strip->sweep->engine->dense->add_scaled(out, -point[j], fl_strip_column(strip, j), strip->count);
}

void fl_strip_add_pull(const fl_strip *strip, const double *values) {
    for (size_t j = 0; j < strip->sweep->terms; j++)
        strip->sums->vector[j] +=
            strip->sweep->engine->dense->dot(fl_strip_column(strip, j), values, strip->count);
}

static void add_products(const fl_strip *strip, const double *const *left, bool is_exact) {
    const fl_sweep *sweep = strip->sweep;
    const double *const *lows = is_exact && strip->low_words[0] ? strip->low_words : NULL;
    sweep->engine->kernels->add_products(
        &(fl_products){.left = {sweep->terms, left, lows, strip->norms},
                       .right = {sweep->terms, strip->columns, lows, strip->norms},
                       .rows = strip->padded,
                       .is_exact = is_exact,
                       .sums = strip->sums->gram,
                       .stride = sweep->stride,
                       .prefetch = &(fl_prefetch){0}});
}

void fl_strip_add_gram(const fl_strip *strip, const double *weights) {
    for (size_t j = 0; j < strip->sweep->terms; j++) {
        double *weighted = strip->weighted + j * FL_STRIP_ROWS;
        strip->weighted_columns[j] = weighted;
        strip->columns[j] = fl_strip_column(strip, j);
        if (weights)
            strip->sweep->engine->dense->chain(strip->columns[j], weights, strip->padded, weighted);
    }
    add_products(strip, weights ? strip->weighted_columns : strip->columns, false);
}

void fl_strip_add_products(const fl_strip *strip, bool is_exact) {
    if (is_exact)
        start_low_words(strip->sweep, strip->sums);
    for (size_t j = 0; j < strip->sweep->terms && is_exact; j++)
        strip->norms[j] = strip->sweep->engine->kernels->norm(strip->columns[j], strip->padded);
    add_products(strip, strip->columns, is_exact);
}

void fl_strip_add_exact_gram(const fl_strip *strip, size_t first) {
    for (size_t j = 0; j < strip->sweep->terms; j++)
        strip->columns[j] = fl_strip_scratch(strip, first + j);
    fl_strip_add_products(strip, true);
}
