/* A solution for each target. */
#include "linear/gather.h"
#include "linear/posing.h"
#include "linear/squares.h"

static fitline_status solve_target(fl_job *job, fl_arena *arena, const fl_problem_source *source,
                                   size_t target, fitline_error *error) {
    const fitline_linear_options *options = job->options;
    double lambda = fl_job_alpha(job, target);
    if (options->sums_errors)
        lambda = lambda / source->weight_root / source->weight_root;
    fl_problem problem;
    fl_net net;
    FL_TRY(source->pose(source, arena, &job->engine, target, FL_NO_FOLD, &problem, error));
    FL_TRY(fl_net_create(arena, &job->engine, &problem, fl_job_l1_ratio(job, 0), &net, error));
    bool is_warm = options->start && fl_net_start_from(&net, options->start + target * job->size);
    FL_TRY((is_warm ? fl_net_solve : fl_net_reach)(&net, lambda, true, error));
    fl_job_record(job, &net, target, net.last_iterations);
    return FITLINE_OK;
}

static fitline_status fit_nets(fl_job *job, const fl_clouds *clouds, fitline_error *error) {
    const fl_problem_source *source;
    FL_TRY(fl_job_source(job, &(fl_splits){0}, clouds, &source, error));
    for (size_t target = 0; target < job->targets; target++) {
        fl_arena arena = {0};
        fitline_status status = solve_target(job, &arena, source, target, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    return FITLINE_OK;
}

static fitline_status check_options(const fl_job *job, fitline_error *error) {
    const fitline_linear_options *options = job->options;
    if (options->alpha_count && !options->alphas)
        return fl_fail(error, FITLINE_BAD_CALL, "only a path chooses its own alphas");
    if (options->alpha_count > 1 && options->alpha_count != job->targets)
        return fl_fail(error, FITLINE_BAD_CALL, "there are %zu alphas for %zu targets", options->alpha_count,
                       job->targets);
    if (options->l1_ratio_count > 1)
        return fl_fail(error, FITLINE_BAD_CALL, "only cross-validation takes several l1 ratios");
    if (options->moments && !options->is_partial)
        return fl_fail(error, FITLINE_BAD_CALL, "only a partial fit adds to earlier moments");
    return FITLINE_OK;
}

static fitline_status fit(fl_job *job, fitline_error *error) {
    const fitline_linear_options *options = job->options;
    FL_TRY(check_options(job, error));
    FL_TRY(fl_job_reserve(job, job->targets, error));
    bool is_smooth = !options->positive &&
                     (fl_job_l1_ratio(job, 0) == 0 || fl_largest(options->alphas, options->alpha_count) == 0);
    if (fl_job_is_wide(job))
        return is_smooth ? fl_fit_wide_squares(job, error) : fit_nets(job, NULL, error);
    fl_clouds clouds;
    FL_TRY(fl_gather_clouds(job, &(fl_splits){0}, &clouds, error));
    if (options->moments)
        FL_TRY(fl_add_earlier(job, &clouds.all, error));
    fl_kept moments = {.cloud = clouds.all, .size = job->size, .is_centred = !job->data->no_intercept};
    if (options->keeps_moments)
        FL_TRY(fl_keep(job, &moments, error));
    return is_smooth ? fl_fit_squares(job, &moments, error) : fit_nets(job, &clouds, error);
}

fitline_status fitline_linear_fit(const fitline_linear_data *data, const fitline_linear_options *options,
                                  fitline_linear **out, fitline_error *error) {
    return fl_job_run(data, options, fit, out, error);
}
