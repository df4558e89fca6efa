/* A solution for each target. */
#include "estimators/arrays/gather.h"
#include "estimators/arrays/problems.h"
#include "estimators/arrays/squares.h"
#include "platform/resources.h"

/* With many columns, coordinate descent on the rows often ends sooner than their products are summed. Far
 * longer columns leave the cache, and their sweeps are slow. */
enum { FEWEST_DESCENDED_COLUMNS = 256, MOST_DESCENDED_ROWS_PER_COLUMN = 24 };
/* The products of targets with each other are of no use, so many targets are fitted a batch at a time. */
enum { FEWEST_BATCHED_TARGETS = 64 };

static fitline_status solve_target(fl_job *job, fl_arena *arena, const fl_problem_source *source,
                                   size_t target, bool *is_solved, fitline_error *error) {
    const fitline_linear_options *options = job->options;
    double lambda = fl_job_alpha(job, target);
    if (options->sums_errors)
        lambda = lambda / source->weight_root / source->weight_root;
    fl_problem problem;
    fl_net net;
    FL_TRY(source->build(source, arena, &job->engine, target, FL_NO_FOLD, &problem, error));
    *is_solved = !(problem.implicit && problem.needs_exact_sums);
    if (!*is_solved)
        return FITLINE_OK;
    FL_TRY(fl_net_create(arena, &job->engine, &problem, fl_job_l1_ratio(job, 0), &net, error));
    bool is_warm = options->start && fl_net_start_from(&net, options->start + target * job->size);
    FL_TRY((is_warm ? fl_net_solve : fl_net_reach)(&net, lambda, true, error));
    *is_solved = !net.is_unsolved;
    if (*is_solved)
        fl_job_record(job, &net, target, net.last_iterations);
    return FITLINE_OK;
}

typedef struct {
    double gap;
    bool is_solved, needs_exact_sums;
} target_outcome;

typedef struct {
    const fl_job *job;
    const fl_problem_source *source;
    target_outcome *outcomes;
} target_fits;

static fitline_status work_target(void *context, const fl_engine *engine, fl_arena *arena, size_t target,
                                  fitline_error *error) {
    const target_fits *fits = context;
    target_outcome *outcome = &fits->outcomes[target];
    fitline_linear result = {0};
    fl_job job = *fits->job; /* so that what the targets share is written only afterwards */
    job.engine = *engine;
    job.result = &result;
    FL_TRY(solve_target(&job, arena, fits->source, target, &outcome->is_solved, error));
    outcome->gap = result.worst_gap;
    outcome->needs_exact_sums = job.needs_exact_sums;
    return FITLINE_OK;
}

static fitline_status fit_nets(fl_job *job, const fl_split_moments *gathered, bool *is_solved,
                               fitline_error *error) {
    target_fits fits = {.job = job, .outcomes = FL_NEW(&job->arena, target_outcome, job->targets)};
    FL_TRY(fl_job_source(job, &(fl_splits){0}, gathered, &fits.source, error));
    FL_TRY(fl_arena_status(&job->arena, error));
    FL_TRY(fl_work_problems(fits.source, &job->engine, job->targets, work_target, &fits, error));
    *is_solved = true;
    for (const target_outcome *outcome = fits.outcomes; outcome < fits.outcomes + job->targets; outcome++) {
        *is_solved &= outcome->is_solved;
        job->result->worst_gap = fl_worse_gap(job->result->worst_gap, outcome->gap);
        job->needs_exact_sums |= outcome->needs_exact_sums;
    }
    return FITLINE_OK;
}

static bool is_smooth(const fl_job *job) {
    const fitline_linear_options *options = job->options;
    return !options->positive &&
           (fl_job_l1_ratio(job, 0) == 0 || fl_largest(options->alphas, options->alpha_count) == 0);
}

static fitline_status fit_moments(fl_job *job, bool is_batch, fitline_error *error) {
    fl_split_moments gathered;
    FL_TRY(fl_gather_arrays(job, &(fl_splits){0}, &gathered, error));
    if (fl_job_is_void(job))
        return FITLINE_OK;
    fl_array_moments moments = {.centred = gathered.all,
                                .size = job->size,
                                .has_intercept = !job->data->no_intercept,
                                .is_closed = is_batch};
    if (job->options->keeps_moments && !job->result->moments)
        FL_TRY(fl_serialise(job, &moments, error));
    bool is_solved;
    return is_smooth(job) ? fl_fit_squares(job, &moments, error)
                          : fit_nets(job, &gathered, &is_solved, error);
}

static fitline_status fit_batch(fl_job *job, size_t first, size_t count, fitline_error *error) {
    fitline_linear_data data = *job->data;
    fitline_linear_options options = *job->options;
    data.y = fl_array_part(&data.y, first, count);
    if (options.alpha_count > 1)
        options.alphas += first;
    if (options.start)
        options.start += first * job->size;
    options.alpha_count = fl_min(options.alpha_count, count);
    fl_job batch = *job;
    batch.arena = (fl_arena){0};
    batch.data = &data;
    batch.options = &options;
    batch.targets = batch.solutions = count;
    batch.coefficients += first * job->size;
    batch.intercepts += first;
    batch.gaps += first;
    batch.steps += first;
    fitline_status status = fit_moments(&batch, true, error);
    fl_arena_free(&batch.arena);
    job->needs_exact_sums |= batch.needs_exact_sums;
    if (status == FITLINE_BAD_DATA)
        fl_array_survey(&job->data->y, "y", NULL, error); /* for the column's place in all of y */
    return status;
}

static fitline_status check_options(const fl_job *job, fitline_error *error) {
    const fitline_linear_options *options = job->options;
    if (options->alpha_count && !options->alphas)
        return fl_fail(error, FITLINE_BAD_CALL, "only a path chooses its own alphas");
    if (options->alpha_count > 1 && options->alpha_count != job->targets)
        return fl_fail(error, FITLINE_BAD_CALL, "there are %zu alphas for %zu targets", options->alpha_count,
                       job->targets);
    FL_TRY(fl_job_check_one_ratio(job, error));
    if (options->moments && !options->is_partial)
        return fl_fail(error, FITLINE_BAD_CALL, "only a partial fit adds to earlier moments");
    return FITLINE_OK;
}

/* Iteration stalls on columns that are close to dependent or of very unequal sizes, which a factor of the
 * products of the shorter side does not mind. */
static bool needs_products_after_all(const fl_job *job) {
    enum { LONGEST_SIDE = 4096, MATRICES = 8 };
    size_t side = fl_min(job->size, job->rows);
    return !(job->result->worst_gap <= FL_GAP_TOLERANCE) && is_smooth(job) && !job->options->most_steps &&
           side <= LONGEST_SIDE && fl_has_memory_for((double)(MATRICES * side * side * sizeof(fl_dd)));
}

static bool suits_descent(const fl_job *job) {
    return !is_smooth(job) && fl_job_l1_ratio(job, 0) > 0 && job->size >= FEWEST_DESCENDED_COLUMNS &&
           job->rows <= MOST_DESCENDED_ROWS_PER_COLUMN * job->size && job->targets == 1 &&
           !job->options->keeps_moments && !job->is_exact && !fl_is_sparse(&job->data->x);
}

static fitline_status fit(fl_job *job, fitline_error *error) {
    const fitline_linear_options *options = job->options;
    FL_TRY(check_options(job, error));
    FL_TRY(fl_job_reserve(job, job->targets, error));
    bool is_solved = false;
    if (job->is_iterative) {
        FL_TRY(fit_nets(job, NULL, &is_solved, error));
        if (!needs_products_after_all(job))
            return FITLINE_OK;
        fl_arena_free(&job->arena);
        job->result->worst_gap = 0;
        fl_clear(job->gaps, job->targets);
        return job->size > job->rows ? fl_fit_wide_squares(job, error) : fit_moments(job, false, error);
    }
    if (fl_job_is_wide(job))
        return is_smooth(job) ? fl_fit_wide_squares(job, error) : fit_nets(job, NULL, &is_solved, error);
    if (suits_descent(job))
        FL_TRY(fit_nets(job, NULL, &is_solved, error));
    fl_arena_free(&job->arena);
    if (is_solved)
        return FITLINE_OK;
    size_t batch = fl_max(job->size, FEWEST_BATCHED_TARGETS);
    if (job->targets <= 2 * batch || options->is_partial)
        return fit_moments(job, false, error);
    for (size_t first = 0; first < job->targets && !fl_job_is_void(job); first += batch)
        FL_TRY(fit_batch(job, first, fl_min(batch, job->targets - first), error));
    return FITLINE_OK;
}

fitline_status fitline_linear_fit(const fitline_linear_data *data, const fitline_linear_options *options,
                                  fitline_linear **out, fitline_error *error) {
    return fl_job_run((fl_job){.data = data, .options = options, .solve = fit}, out, error);
}
