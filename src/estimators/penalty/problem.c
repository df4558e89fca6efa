#include "estimators/penalty/problem.h"

#include <stdatomic.h>

#include "base/limits.h"
#include "linalg/rank.h"
#include "platform/resources.h"

typedef struct {
    const fl_engine *engine;
    size_t workers;
    fl_problem_work *work;
    void *context;
    atomic_bool is_cancelled;
    fl_arena *arenas; /* for each worker */
} problem_tasks;

/* Only the calling thread may ask the caller, so the others go by its answer. */
static bool is_wanted(void *context, int64_t done, int64_t total) {
    (void)done, (void)total;
    return !((problem_tasks *)context)->is_cancelled;
}

static fitline_status work_problem(void *context, const fl_task *task, fitline_error *error) {
    problem_tasks *all = context;
    fl_engine engine = *all->engine;
    if (all->workers > 1)
        engine.run.threads = 1;
    if (task->worker > 0) {
        engine.run.progress = is_wanted;
        engine.run.progress_context = all;
    }
    fl_arena *arena = &all->arenas[task->worker];
    fl_arena_recycle(arena);
    fitline_status status = all->work(all->context, &engine, arena, (size_t)task->index, error);
    if (status == FITLINE_CANCELLED)
        all->is_cancelled = true;
    return status;
}

fitline_status fl_work_problems(const fl_problem_source *source, const fl_engine *engine, size_t count,
                                fl_problem_work *work, void *context, fitline_error *error) {
    size_t workers = fl_worker_count(&engine->run, (int64_t)count);
    while (workers > 1 && !fl_has_memory_for((double)(workers + 2) * source->problem_bytes))
        workers--;
    fl_arena arenas[FL_MAX_THREADS];
    memset(arenas, 0, workers * sizeof *arenas);
    problem_tasks all = {
        .engine = engine, .workers = workers, .work = work, .context = context, .arenas = arenas};
    fl_reduce reduce = {.context = &all, .tasks = (int64_t)count, .workers = workers, .work = work_problem};
    fitline_status status = fl_reduce_run(&reduce, error);
    for (size_t i = 0; i < workers; i++)
        fl_arena_free(&arenas[i]);
    return status;
}

fl_problem fl_problem_create(fl_arena *arena, const fl_problem_source *source) {
    size_t size = source->size;
    double *norms = fl_vector(arena, size);
    return (fl_problem){.size = size,
                        .is_positive = source->is_positive,
                        .most_rounds = source->most_rounds,
                        .linear_term = fl_dd_array_create(arena, size + FL_MAX_LANES),
                        .norms = norms,
                        .sizes = norms,
                        .penalty_factors = fl_vector(arena, size),
                        .centres = FL_NEW(arena, fl_dd, size + 1),
                        .deviations = fl_vector(arena, size)};
}

fl_quantised fl_quantised_create(fl_arena *arena, size_t rows, size_t columns) {
    size_t length = fl_round_up(rows, FL_QUANTISED_LANES);
    return (fl_quantised){fl_arena_scratch(arena, columns, length * sizeof(int16_t)),
                          fl_vector(arena, columns), length};
}

void fl_quantise(const fl_engine *engine, const double *values, size_t rows, const fl_quantised *out,
                 size_t column) {
    double step = out->steps[column] = engine->kernels->largest(values, rows) / FL_QUANTISED_LARGEST;
    int16_t *cells = fl_quantised_column(out, column);
    engine->dense->quantise(values, rows, step > 0 ? 1 / step : 0, cells);
    memset(cells + rows, 0, (out->length - rows) * sizeof *cells);
}

void fl_problem_describe(fl_problem *problem, const fl_problem_source *source, size_t column, fl_dd mean,
                         double deviation, double size) {
    if (source->fits_constants && !source->has_intercept) {
        deviation = hypot(deviation, mean.hi);
        mean = fl_dd_of(0);
    }
    bool varies = fl_is_independent(deviation, size, fabs(mean.hi));
    problem->centres[column] = source->has_intercept ? mean : fl_dd_of(0);
    problem->deviations[column] = varies ? deviation : 0;
    problem->penalty_factors[column] = varies && !source->is_standardized ? 1 / deviation : 1;
    if (varies)
        problem->norms[column] = source->has_intercept ? 1 : hypot(1, mean.hi / deviation);
}

double fl_problem_lambda_max(const fl_problem *problem) {
    double largest = 0;
    for (size_t j = 0; j < problem->size; j++) {
        double slope = problem->is_positive ? problem->linear_term.hi[j] : fabs(problem->linear_term.hi[j]);
        largest = fl_larger(largest, slope / problem->penalty_factors[j] * problem->unit);
    }
    return largest;
}

fl_dd fl_problem_restate(const fl_problem *problem, const double *point, double *coefficients) {
    fl_dd intercept = problem->centres[problem->size];
    for (size_t j = 0; j < problem->size; j++) {
        coefficients[j] = point[j] == 0 ? 0 : point[j] / problem->deviations[j] * problem->unit;
        if (point[j] != 0)
            intercept = fl_dd_add_product(intercept, fl_dd_of(-coefficients[j]), problem->centres[j]);
    }
    return intercept;
}

void fl_problem_residuals(const fl_problem *problem, const fl_engine *engine, const double *point,
                          double *out) {
    fl_copy(out, problem->y, problem->x.rows);
    fl_matrix x = fl_matrix_part(&problem->x, 0, problem->size);
    fl_subtract_fit(engine, &x, point, out);
}
