#include "estimators/arrays/problems.h"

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
