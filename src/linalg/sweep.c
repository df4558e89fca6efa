#include "linalg/sweep.h"

#include "linalg/cholesky.h"
#include "platform/parallel.h"
#include "platform/resources.h"

enum { TASK_ROWS = 16 * FL_STRIP_ROWS };

static int64_t task_count(const fl_matrix *matrix) {
    return (int64_t)((matrix->rows + TASK_ROWS - 1) / TASK_ROWS);
}

static size_t gram_size(const fl_sweep *sweep) {
    return sweep->terms * sweep->stride + FL_MAX_LANES;
}

static fl_sweep_sums create_sums(fl_arena *arena, const fl_sweep *sweep) {
    return (fl_sweep_sums){.vector = fl_vector(arena, sweep->terms),
                           .gram = fl_dd_array_create(arena, gram_size(sweep))};
}

fitline_status fl_sweep_create(fl_arena *arena, const fl_engine *engine, const fl_matrix *matrix,
                               size_t terms, size_t scratch_columns, fl_sweep *sweep, fitline_error *error) {
    size_t workers = fl_worker_count(&engine->run, task_count(matrix));
    size_t slots = workers * FL_SLOTS_PER_WORKER;
    FL_TRY(fl_check_memory((double)((slots + 1) * terms * terms * sizeof(fl_dd)), "this model", error));
    *sweep = (fl_sweep){.engine = engine,
                        .matrix = matrix,
                        .terms = terms,
                        .stride = fl_matrix_stride(terms + FL_SUM_MARGIN),
                        .workers = workers,
                        .strips = FL_NEW(arena, fl_strip, workers),
                        .slots = FL_NEW(arena, fl_sweep_sums, slots)};
    sweep->sums = create_sums(arena, sweep);
    for (size_t i = 0; i < slots && !arena->failed; i++)
        sweep->slots[i] = create_sums(arena, sweep);
    for (size_t i = 0; i < workers && !arena->failed; i++)
        sweep->strips[i] = (fl_strip){.scratch = fl_vector(arena, scratch_columns * FL_STRIP_ROWS),
                                      .weighted = fl_vector(arena, terms * FL_STRIP_ROWS),
                                      .norms = fl_vector(arena, terms),
                                      .left = FL_NEW(arena, const double *, terms),
                                      .right = FL_NEW(arena, const double *, terms)};
    return fl_arena_status(arena, error);
}

static void clear_sums(const fl_sweep *sweep, fl_sweep_sums *sums) {
    *sums = (fl_sweep_sums){.vector = sums->vector, .gram = sums->gram};
    fl_clear(sums->vector, sweep->terms);
    if (sweep->has_gram) {
        fl_clear(sums->gram.hi, gram_size(sweep));
        fl_clear(sums->gram.lo, gram_size(sweep));
    }
}

static fitline_status work_task(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const fl_sweep *sweep = context;
    fl_sweep_sums sums = sweep->slots[task->slot]; /* a copy, as the slots share cache lines */
    fl_strip strip = sweep->strips[task->worker];
    strip.sweep = sweep;
    strip.sums = &sums;
    clear_sums(sweep, &sums);
    size_t end = fl_min((size_t)(task->index + 1) * TASK_ROWS, sweep->matrix->rows);
    for (strip.first = (size_t)task->index * TASK_ROWS; strip.first < end; strip.first += FL_STRIP_ROWS) {
        strip.count = fl_min(FL_STRIP_ROWS, end - strip.first);
        strip.padded = fl_round_up(strip.count, FL_MAX_LANES);
        sweep->work(sweep->context, &strip);
    }
    sweep->slots[task->slot] = sums;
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
    if (sweep->has_gram)
        sweep->engine->kernels->add_multiple(fl_dd_of(1), from->gram, gram_size(sweep), into->gram);
    return FITLINE_OK;
}

fitline_status fl_sweep_run(fl_sweep *sweep, fl_strip_work *work, const void *context, bool has_gram,
                            fitline_error *error) {
    sweep->work = work;
    sweep->context = context;
    sweep->has_gram = has_gram;
    clear_sums(sweep, &sweep->sums);
    int64_t tasks = task_count(sweep->matrix);
    fl_reduce reduce = {.context = sweep,
                        .tasks = tasks,
                        .workers = fl_min(sweep->workers, fl_max((size_t)tasks, 1)),
                        .work = work_task,
                        .commit = commit_task};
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
    sweep->engine->kernels->add_products(
        &(fl_products){.left = {.count = sweep->terms, .hi = left, .norms = strip->norms},
                       .right = {.count = sweep->terms, .hi = strip->right, .norms = strip->norms},
                       .rows = strip->padded,
                       .is_exact = is_exact,
                       .sums = strip->sums->gram,
                       .stride = sweep->stride,
                       .prefetch = &(fl_prefetch){0}});
}

void fl_strip_add_gram(const fl_strip *strip, const double *weights) {
    for (size_t j = 0; j < strip->sweep->terms; j++) {
        double *weighted = strip->weighted + j * FL_STRIP_ROWS;
        strip->left[j] = weighted;
        strip->right[j] = fl_strip_column(strip, j);
        if (weights)
            strip->sweep->engine->dense->chain(strip->right[j], weights, strip->padded, weighted);
    }
    add_products(strip, weights ? strip->left : strip->right, false);
}

void fl_strip_add_exact_gram(const fl_strip *strip, size_t first) {
    for (size_t j = 0; j < strip->sweep->terms; j++) {
        strip->right[j] = fl_strip_scratch(strip, first + j);
        strip->norms[j] = strip->sweep->engine->kernels->norm(strip->right[j], strip->padded);
    }
    add_products(strip, strip->right, true);
}
