#include "estimators/arrays/problems.h"

/* With no penalty, sparse least squares stops once every slope is this share of the caller's tolerance. */
static const double SLOPE_SHARE = 1e-4, USUAL_TOLERANCE = 1e-6;

static fitline_status operator_source(fl_job *job, fl_problem_source outline, const fl_splits *splits,
                                      const fl_problem_source **source, fitline_error *error) {
    const fitline_linear_options *options = job->options;
    fl_lent_rows rows = {.x = job->data->x, .weights = job->data->weights, .splits = splits->list};
    if (options->alphas ? fl_largest(options->alphas, options->alpha_count) == 0 : options->alpha_count == 0)
        rows.tolerance = SLOPE_SHARE * (options->tolerance > 0 ? options->tolerance : USUAL_TOLERANCE);
    if (fl_is_sparse(&rows.x) &&
        (options->positive || fl_largest(options->l1_ratios, options->l1_ratio_count) > 0))
        FL_TRY(fl_sparse_orient(&job->arena, &rows.x, true, &rows.columns, error));
    FL_TRY(fl_array_load(&job->arena, &job->engine, &job->data->y, "y", &rows.y, error));
    return fl_source_of_operator(&job->arena, outline, &rows, source, error);
}

fitline_status fl_job_source(fl_job *job, const fl_splits *splits, const fl_split_moments *gathered,
                             const fl_problem_source **source, fitline_error *error) {
    fl_arena *arena = &job->arena;
    fl_problem_source outline = {.size = job->size,
                                 .fold_count = splits->count,
                                 .has_intercept = !job->data->no_intercept,
                                 .is_positive = job->options->positive,
                                 .fits_constants = true,
                                 .most_rounds = job->options->most_steps};
    if (gathered)
        return fl_source_of_moments(arena, outline, gathered, source, error);
    if (job->is_iterative || !fl_job_is_wide(job))
        return operator_source(job, outline, splits, source, error);
    fl_held_rows rows;
    FL_TRY(fl_job_hold_rows(job, &rows, error));
    rows.splits = splits->list;
    return fl_source_of_rows(arena, outline, &rows, source, error);
}

void fl_job_record(fl_job *job, const fl_net *net, size_t solution, int64_t steps) {
    const fl_problem *problem = net->problem;
    job->intercepts[solution] =
        fl_problem_restate(problem, net->point, job->coefficients + solution * job->size).hi;
    job->gaps[solution] = net->gap * problem->squares / 2 * problem->unit * problem->unit;
    job->steps[solution] = steps;
    job->result->worst_gap = fl_worse_gap(job->result->worst_gap, net->gap);
    job->needs_exact_sums |= problem->gram.hi && fl_net_needs_exact_sums(net);
}
