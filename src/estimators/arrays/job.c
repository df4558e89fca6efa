#include "estimators/arrays/job.h"

#include "base/digits.h"
#include "estimators/arrays/sparse.h"
#include "moments/origin.h"

typedef struct {
    fl_arena arena;
    fitline_linear linear;
} owned_result;

void fitline_linear_destroy(fitline_linear *linear) {
    if (linear)
        fl_owner_destroy((char *)linear - offsetof(owned_result, linear));
}

static fitline_status check_weights(fl_job *job, fitline_error *error) {
    const double *weights = job->data->weights;
    size_t faults = 0;
    for (size_t row = 0; row < job->rows; row++)
        faults += !(weights[row] >= 0 && weights[row] < INFINITY);
    for (size_t row = 0; faults; row++)
        if (!(weights[row] >= 0 && weights[row] < INFINITY))
            return fl_fail(error, FITLINE_BAD_DATA,
                           "the weight of row %zu (from 0) is %s; it must be finite, and 0 or more", row,
                           fl_show_number(weights[row], 0).text);
    double largest = job->engine.kernels->largest(weights, job->rows);
    if (largest == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "every weight is zero");
    job->weight_exponent = fl_weight_exponent_for(largest);
    return FITLINE_OK;
}

static fitline_status check_penalties(const fitline_linear_options *options, fitline_error *error) {
    for (size_t i = 0; options->alphas && i < options->alpha_count; i++)
        if (!(options->alphas[i] >= 0 && options->alphas[i] < INFINITY))
            return fl_fail(error, FITLINE_BAD_CALL, "alpha is %s; it must be finite, and 0 or more",
                           fl_show_number(options->alphas[i], 0).text);
    if (!options->l1_ratios != !options->l1_ratio_count)
        return fl_fail(error, FITLINE_BAD_CALL, "a list of l1 ratios needs one at least");
    for (size_t i = 0; i < options->l1_ratio_count; i++)
        if (!(options->l1_ratios[i] >= 0 && options->l1_ratios[i] <= 1))
            return fl_fail(error, FITLINE_BAD_CALL, "the l1 ratio is %s; it must lie between 0 and 1",
                           fl_show_number(options->l1_ratios[i], 0).text);
    return FITLINE_OK;
}

static fitline_status begin(fl_job *job, fitline_error *error) {
    const fitline_linear_data *data = job->data;
    if (!data)
        return fl_fail(error, FITLINE_BAD_CALL, "a fit needs data");
    FL_TRY(fl_array_check(&data->x, "X", error));
    FL_TRY(fl_array_check(&data->y, "y", error));
    if (fl_is_sparse(&data->y))
        return fl_fail(error, FITLINE_BAD_CALL, "y must be dense");
    if (data->x.rows != data->y.rows)
        return fl_fail(error, FITLINE_BAD_CALL, "X has %zu rows, and y has %zu", data->x.rows, data->y.rows);
    FL_TRY(check_penalties(job->options, error));
    FL_TRY(fl_engine_create(&data->run, &job->engine, error));
    job->rows = data->x.rows;
    job->size = data->x.columns;
    job->targets = data->y.columns;
    job->solutions = job->solutions ? job->solutions : job->targets;
    return data->weights ? check_weights(job, error) : FITLINE_OK;
}

fitline_status fl_job_reserve(fl_job *job, size_t count, fitline_error *error) {
    fitline_linear *result = job->result;
    result->count = count;
    result->coefficients = job->coefficients =
        fl_arena_allocate(job->lasting, count, job->size * sizeof(double));
    result->intercepts = job->intercepts = fl_vector(job->lasting, count);
    result->gaps = job->gaps = fl_vector(job->lasting, count);
    result->steps = job->steps = FL_NEW(job->lasting, int64_t, count);
    return fl_arena_status(job->lasting, error);
}

fitline_status fl_job_hold_rows(fl_job *job, fl_held_rows *rows, fitline_error *error) {
    double *weights = fl_vector(&job->arena, job->rows);
    *rows = (fl_held_rows){.weights = weights};
    FL_TRY(fl_array_load(&job->arena, &job->engine, &job->data->x, "X", &rows->x, error));
    FL_TRY(fl_array_load(&job->arena, &job->engine, &job->data->y, "y", &rows->y, error));
    for (size_t row = 0; row < job->rows; row++)
        weights[row] = fl_job_weight(job, row);
    return FITLINE_OK;
}

fitline_status fl_job_check_one_ratio(const fl_job *job, fitline_error *error) {
    if (job->options->l1_ratio_count > 1)
        return fl_fail(error, FITLINE_BAD_CALL, "only cross-validation takes several l1 ratios");
    return FITLINE_OK;
}

static fitline_status check_result(const fl_job *job, fitline_error *error) {
    size_t count = job->result->count;
    if (!fl_all_finite(job->coefficients, count * job->size) || !fl_all_finite(job->intercepts, count))
        return fl_fail(error, FITLINE_BAD_DATA, "a coefficient is too large for a double; rescale the data");
    return FITLINE_OK;
}

static fitline_status attempt(void *context, bool may_round, bool *needs_exact_sums, fitline_error *error) {
    fl_job *job = context;
    owned_result *owned = fl_owner_create(sizeof *owned);
    if (!owned)
        return fl_no_memory(error);
    job->is_exact = !may_round || job->options->is_partial ||
                    !fl_array_is_worth_rounding(job->rows, 1 + job->size + job->targets);
    job->lasting = &owned->arena;
    job->result = &owned->linear;
    fitline_status status = job->solve(job, error);
    fl_arena_free(&job->arena);
    *needs_exact_sums = fl_job_is_void(job);
    if (status == FITLINE_OK && !*needs_exact_sums)
        status = check_result(job, error);
    if (status != FITLINE_OK || *needs_exact_sums)
        fl_owner_destroy(owned);
    return status;
}

static fitline_status solve_sparse(fl_job *job, fl_sparse_job *sparse, fitline_error *error) {
    FL_TRY(fl_sparse_job_begin(job, sparse, error));
    FL_TRY(fl_fit_precisely(attempt, job, error));
    fitline_status status = fl_sparse_job_end(job, sparse, error);
    if (status != FITLINE_OK)
        fitline_linear_destroy(job->result);
    return status;
}

fitline_status fl_job_run(fl_job job, fitline_linear **out, fitline_error *error) {
    static const fitline_linear_options defaults = {0};
    job.options = job.options ? job.options : &defaults;
    *out = NULL;
    FL_TRY(begin(&job, error));
    fl_sparse_job sparse = {0};
    fitline_status status = fl_is_sparse(&job.data->x) ? solve_sparse(&job, &sparse, error)
                                                       : fl_fit_precisely(attempt, &job, error);
    fl_arena_free(&sparse.arena);
    *out = status == FITLINE_OK ? job.result : NULL;
    return status;
}
