/* Paths of alphas, and the choice among them by cross-validation. */
#include <stdlib.h>

#include "estimators/arrays/gather.h"
#include "estimators/arrays/problems.h"
#include "estimators/penalty/validation.h"
#include "linalg/order.h"

static const double USUAL_DEPTH = 1e-3;
static const double FLAT_ALPHA = 1e-15; /* every alpha of a path on which no coefficient would leave zero */

typedef struct {
    fl_job *job;
    const fl_problem_source *source;
    fl_problem problem; /* of all rows */
    size_t count, ratio_count;
    double *alphas;
} paths;

static fitline_status plan_alphas(const paths *p, double l1_ratio, double *alphas, fitline_error *error) {
    const fitline_linear_options *options = p->job->options;
    if (options->alphas) {
        fl_copy(alphas, options->alphas, p->count);
        qsort(alphas, p->count, sizeof *alphas, fl_falling);
        return FITLINE_OK;
    }
    if (l1_ratio == 0)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "no alpha zeroes every coefficient when the l1 ratio is 0; give a list of alphas");
    double first = fmin(fl_problem_lambda_max(&p->problem) / l1_ratio, 0x1p1000);
    double depth = options->depth == 0 ? USUAL_DEPTH : options->depth;
    fl_space_lambdas(first > 0 ? first : FLAT_ALPHA, first > 0 ? log(depth) : 0, p->count, alphas);
    return FITLINE_OK;
}

static fitline_status begin(paths *p, const fl_splits *splits, fitline_error *error) {
    fl_job *job = p->job;
    p->count = job->options->alpha_count;
    p->ratio_count = fl_max(job->options->l1_ratio_count, 1);
    if (job->targets > 1 || p->count == 0)
        return fl_fail(error, FITLINE_BAD_CALL, "a path needs just one target, and an alpha at least");
    if (!(job->options->depth >= 0 && job->options->depth <= 1))
        return fl_fail(error, FITLINE_BAD_CALL, "the depth of a path must lie between 0 and 1");
    fl_split_moments gathered;
    if (!fl_job_is_wide(job))
        FL_TRY(fl_gather_arrays(job, splits, &gathered, error));
    if (fl_job_is_void(job))
        return FITLINE_OK;
    FL_TRY(fl_job_source(job, splits, fl_job_is_wide(job) ? NULL : &gathered, &p->source, error));
    FL_TRY(p->source->build(p->source, &job->arena, &job->engine, 0, FL_NO_FOLD, &p->problem, error));
    job->result->alphas = p->alphas =
        fl_arena_allocate(job->lasting, p->count, p->ratio_count * sizeof(double));
    FL_TRY(fl_arena_status(job->lasting, error));
    for (size_t r = 0; r < p->ratio_count; r++)
        FL_TRY(plan_alphas(p, fl_job_l1_ratio(job, r), p->alphas + r * p->count, error));
    return FITLINE_OK;
}

static fitline_status follow_path(fl_job *job, fitline_error *error) {
    FL_TRY(fl_job_check_one_ratio(job, error));
    paths p = {.job = job};
    fl_net net;
    FL_TRY(begin(&p, &(fl_splits){0}, error));
    if (fl_job_is_void(job))
        return FITLINE_OK;
    FL_TRY(fl_job_reserve(job, p.count, error));
    FL_TRY(fl_net_create(&job->arena, &job->engine, &p.problem, fl_job_l1_ratio(job, 0), &net, error));
    bool is_warm = job->options->start && fl_net_start_from(&net, job->options->start);
    for (size_t i = 0; i < p.count; i++, is_warm = true) {
        FL_TRY((is_warm ? fl_net_solve : fl_net_reach)(&net, p.alphas[i], false, error));
        fl_job_record(job, &net, i, net.last_iterations);
    }
    return FITLINE_OK;
}

/* Scores one l1 ratio, and makes its best alpha the result's if that beats `least`. */
static fitline_status score_ratio(const paths *p, size_t ratio, double *errors, double *least,
                                  fitline_error *error) {
    fl_job *job = p->job;
    fl_validation v = {.source = p->source,
                       .engine = &job->engine,
                       .l1_ratio = fl_job_l1_ratio(job, ratio),
                       .lambdas = p->alphas + ratio * p->count,
                       .count = p->count,
                       .whole = &p->problem};
    FL_TRY(fl_validate(&job->arena, &v, error));
    fl_copy(errors, v.errors, p->source->fold_count * p->count);
    job->result->worst_gap = fl_worse_gap(job->result->worst_gap, v.gap);
    job->needs_exact_sums |= v.needs_exact_sums;
    if (v.least < *least) {
        *least = v.least;
        job->result->best = ratio * p->count + v.best;
    }
    return FITLINE_OK;
}

static fitline_status validate(fl_job *job, fitline_error *error) {
    paths p = {.job = job};
    fl_splits splits;
    FL_TRY(fl_splits_create(job, &splits, error));
    FL_TRY(begin(&p, &splits, error));
    if (fl_job_is_void(job))
        return FITLINE_OK;
    double *errors = fl_arena_allocate(job->lasting, p.ratio_count * p.count, splits.count * sizeof(double));
    double least = INFINITY;
    job->result->errors = errors;
    FL_TRY(fl_job_reserve(job, 1, error));
    for (size_t r = 0; r < p.ratio_count; r++)
        FL_TRY(score_ratio(&p, r, errors + r * splits.count * p.count, &least, error));
    size_t best = job->result->best;
    fl_net net;
    FL_TRY(fl_net_create(&job->arena, &job->engine, &p.problem, fl_job_l1_ratio(job, best / p.count), &net,
                         error));
    FL_TRY(fl_net_reach(&net, p.alphas[best], true, error));
    fl_job_record(job, &net, 0, net.last_iterations);
    return FITLINE_OK;
}

fitline_status fitline_linear_path(const fitline_linear_data *data, const fitline_linear_options *options,
                                   fitline_linear **out, fitline_error *error) {
    return fl_job_run((fl_job){.data = data, .options = options, .solve = follow_path}, out, error);
}

fitline_status fitline_linear_validate(const fitline_linear_data *data, const fitline_linear_options *options,
                                       fitline_linear **out, fitline_error *error) {
    return fl_job_run((fl_job){.data = data, .options = options, .solve = validate}, out, error);
}
