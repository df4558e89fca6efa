#include "estimators/penalty/validation.h"

#include "estimators/penalty/net.h"
#include "estimators/penalty/ridge_path.h"
#include "moments/precision.h"

static const double FOLD_GAP = 1e-8;       /* which leaves about FL_VALIDATION_DIGITS in its error */
static const double STILL_FALLING = 0.999; /* the last error of a path as a share of the one before */

typedef struct {
    double gap;
    bool needs_exact_sums;
} verdict;

typedef struct {
    const fl_validation *v;
    verdict *verdicts; /* for each fold */
} validator;

static fitline_status score_fold(void *context, const fl_engine *engine, fl_arena *arena, size_t fold,
                                 fitline_error *error) {
    const validator *all = context;
    const fl_validation *v = all->v;
    verdict *out = &all->verdicts[fold];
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

static fitline_status score_folds(fl_arena *arena, fl_validation *v, fitline_error *error) {
    size_t folds = v->source->fold_count;
    validator all = {v, FL_NEW(arena, verdict, folds)};
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(fl_work_problems(v->source, v->engine, folds, score_fold, &all, error));
    for (size_t fold = 0; fold < folds; fold++) {
        v->gap = fl_worse_gap(v->gap, all.verdicts[fold].gap);
        v->needs_exact_sums |= all.verdicts[fold].needs_exact_sums;
    }
    return FITLINE_OK;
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
    FL_TRY(score_folds(arena, v, error));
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
