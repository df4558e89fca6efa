#include "estimators/penalty/validation.h"

#include <stdatomic.h>

#include "base/limits.h"
#include "estimators/penalty/net.h"
#include "estimators/penalty/ridge_path.h"
#include "moments/precision.h"
#include "platform/parallel.h"
#include "platform/resources.h"

static const double FOLD_GAP = 1e-8;       /* which leaves about FL_VALIDATION_DIGITS in its error */
static const double STILL_FALLING = 0.999; /* the last error of a path as a share of the one before */

typedef struct {
    double gap;
    bool needs_exact_sums;
} verdict;

typedef struct {
    fl_validation *v;
    atomic_bool is_cancelled;
    fl_arena arenas[FL_MAX_THREADS];
    verdict verdicts[FL_MAX_THREADS * FL_SLOTS_PER_WORKER];
} validator;

static fitline_status score_fold(const fl_validation *v, const fl_engine *engine, fl_arena *arena,
                                 size_t fold, verdict *out, fitline_error *error) {
    const fl_problem_source *source = v->source;
    double *errors = v->errors + fold * v->count, *scratch = fl_vector(arena, source->scratch_size);
    fl_problem problem;
    FL_TRY(source->build(source, arena, engine, v->response, fold, &problem, error));
    *out = (verdict){.needs_exact_sums = problem.needs_exact_sums};
    if (fl_suits_ridge_path(&problem, v->l1_ratio, v->lambdas, v->count)) {
        fl_ridge_path path;
        FL_TRY(fl_ridge_path_create(arena, engine, &problem, &path, error));
        for (size_t i = 0; i < v->count; i++)
            errors[i] = fl_ridge_path_error(&path, v->lambdas[i]);
        return FITLINE_OK;
    }
    fl_net net;
    FL_TRY(fl_net_create(arena, engine, &problem, v->l1_ratio, &net, error));
    net.tolerance = FOLD_GAP;
    for (size_t i = 0; i < v->count; i++) {
        FL_TRY((i == 0 ? fl_net_reach : fl_net_solve)(&net, v->lambdas[i], false, error));
        out->gap = fl_worse_gap(out->gap, net.gap <= FOLD_GAP ? 0 : net.gap);
        errors[i] = source->mean_error(source, engine, v->response, fold, &problem, net.point, scratch);
    }
    return FITLINE_OK;
}

/* Only the calling thread may ask the caller, so the others go by its answer. */
static bool is_wanted(void *context, int64_t done, int64_t total) {
    (void)done, (void)total;
    return !((validator *)context)->is_cancelled;
}

static fitline_status work_fold(void *context, const fl_task *task, fitline_error *error) {
    validator *all = context;
    fl_engine engine = *all->v->engine;
    engine.run.threads = 1;
    if (task->worker > 0) {
        engine.run.progress = is_wanted;
        engine.run.progress_context = all;
    }
    fl_arena *arena = &all->arenas[task->worker];
    fl_arena_recycle(arena);
    fitline_status status =
        score_fold(all->v, &engine, arena, (size_t)task->index, &all->verdicts[task->slot], error);
    if (status == FITLINE_CANCELLED)
        all->is_cancelled = true;
    return status;
}

static fitline_status commit_fold(void *context, fl_task *task, fitline_error *error) {
    (void)error;
    validator *all = context;
    all->v->gap = fl_worse_gap(all->v->gap, all->verdicts[task->slot].gap);
    all->v->needs_exact_sums |= all->verdicts[task->slot].needs_exact_sums;
    return FITLINE_OK;
}

static fitline_status score_folds(fl_validation *v, fitline_error *error) {
    validator all = {.v = v};
    int64_t folds = (int64_t)v->source->fold_count;
    fl_reduce reduce = {.context = &all,
                        .tasks = folds,
                        .workers = fl_worker_count(&v->engine->run, folds),
                        .work = work_fold,
                        .commit = commit_fold};
    while (reduce.workers > 1 && !fl_has_memory_for((double)(reduce.workers + 2) * v->source->problem_bytes))
        reduce.workers--;
    fitline_status status = fl_reduce_run(&reduce, error);
    for (size_t i = 0; i < reduce.workers; i++)
        fl_arena_free(&all.arenas[i]);
    return status;
}

void fl_choose_lambda(fl_validation *v, size_t folds) {
    double *means = v->means;
    for (size_t i = 0; i < v->count; i++) {
        for (size_t k = 0; k < folds; k++)
            means[i] += v->errors[k * v->count + i] / (double)folds;
        double squares = 0;
        for (size_t k = 0; k < folds; k++)
            squares += (v->errors[k * v->count + i] - means[i]) * (v->errors[k * v->count + i] - means[i]);
        v->std_errors[i] = sqrt(squares / (double)(folds * (folds - 1)));
        v->best = means[i] < means[v->best] ? i : v->best;
    }
    v->least = means[v->best];
    while (means[v->simplest] > v->least + v->std_errors[v->best])
        v->simplest++;
    v->is_still_falling =
        v->best + 1 == v->count && v->best > 0 && v->least < STILL_FALLING * means[v->best - 1];
}

fitline_status fl_validate(fl_arena *arena, fl_validation *v, fitline_error *error) {
    size_t folds = v->source->fold_count;
    v->errors = fl_arena_allocate(arena, folds + 2, v->count * sizeof(double));
    FL_TRY(fl_arena_status(arena, error));
    v->means = v->errors + folds * v->count;
    v->std_errors = v->means + v->count;
    FL_TRY(score_folds(v, error));
    fl_choose_lambda(v, folds);
    for (size_t i = 0; i < (folds + 2) * v->count; i++)
        v->errors[i] = v->errors[i] * v->whole->unit * v->whole->unit;
    v->needs_exact_sums |= !v->source->is_exact && !v->source->keeps_rows &&
                           !fl_keeps_digits(v->whole->squares, v->least, FL_VALIDATION_DIGITS);
    return FITLINE_OK;
}

void fl_space_lambdas(double first, double log_depth, size_t count, double *lambdas) {
    for (size_t i = 0; i < count; i++)
        lambdas[i] = first * exp(log_depth * (double)i / (double)fl_max(count - 1, 1));
}
