#include "estimators/curve/curve.h"

#include <inttypes.h>

#include "base/spelling.h"
#include "estimators/curve/marquardt.h"
#include "estimators/curve/parameters.h"
#include "estimators/curve/starts.h"
#include "estimators/least_squares/solve.h"
#include "formula/design_matrix.h"
#include "inference/summarize.h"
#include "linalg/cholesky.h"

/* On long data, a sample comes near the minimum at little cost. */
enum { SAMPLE_ROWS = 16384, FEWEST_SAMPLED = 4 * SAMPLE_ROWS };

typedef struct {
    fl_arena arena;
    fl_engine engine;
    const fl_fit_request *request;
    fl_model_reading source;
    fl_curve_rows rows;
    double *start;
    fl_curve_fit fit;
    double response_norm; /* about zero */
    fitline_model *model;
} curve_job;

/* The sums are those of 1 and of the shifted response. */
static void measure_response(curve_job *job, const fl_sums *sums) {
    fl_response_fit *fit = job->model->solution.responses;
    const fl_cell_sums *products = &sums->cells[0];
    fl_origin origin = sums->origins[fit->variable];
    fl_dd weight = fl_dd_get(products->sums, 0), sum = fl_dd_get(products->sums, 1);
    fl_dd mean = fl_dd_divide(sum, weight), squares = fl_dd_get(products->sums, products->shape->stride + 1);
    double centred = fl_dd_sqrt(fl_dd_add_product(squares, fl_dd_negate(mean), sum)).hi;
    double root_weight = ldexp(sqrt(weight.hi), sums->weight_exponent / 2);
    fit->total_norm = ldexp(centred, origin.exponent + sums->weight_exponent / 2);
    job->response_norm =
        hypot(fit->total_norm, (origin.shift + ldexp(mean.hi, origin.exponent)) * root_weight);
}

/* Sizes the model, from a pass that counts the rows and settles the kinds of the columns. */
static fitline_status begin_model(curve_job *job, const fl_bound_moments *moments, fitline_error *error) {
    fitline_model *model = job->model;
    const fl_sums *sums = &moments->sums;
    fl_warnings_add_all(&model->warnings, &moments->warnings);
    FL_TRY(fl_require_rows(sums, &model->warnings, error));
    size_t size = moments->schema.spec.parameter_count;
    if (sums->rows < (int64_t)size)
        return fl_fail(error, FITLINE_BAD_DATA, "%zu parameters need as many rows, and there are %" PRId64,
                       size, sums->rows);
    model->spec = fl_spec_copy(&model->arena, &moments->schema.spec);
    model->solution = (fl_solution){
        .rows = sums->rows, .incomplete = sums->incomplete, .log_weights = sums->log_weights.hi};
    fl_design design;
    FL_TRY(fl_design_create(&model->arena, &moments->schema, model->solution.coding, &design, error));
    FL_TRY(fl_solution_init(&model->arena, &design, &model->solution, error));
    fl_model_begin_estimates(model);
    measure_response(job, sums);
    return FITLINE_OK;
}

/* The response, the curve's columns, and the roots of the weights. */
static fitline_status fill_tile(const void *context, const fl_tile *tile, fitline_error *error) {
    (void)error;
    const curve_job *job = context;
    const fl_curve_reader *curve = tile->design->curve;
    size_t count = tile->rows->count, columns = fl_curve_column_count(&job->source.schema.curve);
    fl_copy(tile->cells, tile->rows->variables[job->model->solution.responses->variable], count);
    for (size_t c = 0; c < columns; c++)
        fl_copy(tile->cells + (1 + c) * tile->stride, curve->columns + c * curve->stride, count);
    for (size_t row = 0; tile->rows->weights && row < count; row++)
        tile->cells[(1 + columns) * tile->stride + row] = sqrt(tile->rows->weights[row]);
    return FITLINE_OK;
}

static fitline_status load(curve_job *job, fitline_error *error) {
    const fl_solution *solution = &job->model->solution;
    fitline_data *data = job->request->data;
    FL_TRY(fl_model_reading_create(&job->arena, job->model, data, FL_FOR_FITTING, &job->engine.run,
                                   &job->source, error));
    job->source.design_reading.point = NULL;
    fl_curve_rows *rows = &job->rows;
    *rows = (fl_curve_rows){.program = &job->source.schema.curve.program,
                            .column_count = 1 + fl_curve_column_count(&job->source.schema.curve),
                            .engine = &job->engine,
                            .is_weighted = job->model->spec.weights != NULL,
                            .size = solution->column_count,
                            .unit = fl_unit_near(job->response_norm / sqrt((double)solution->rows)),
                            .scales = fl_vector(&job->arena, solution->column_count)};
    fl_loading loading = {.reading = &job->source.design_reading,
                          .rows = (size_t)solution->rows,
                          .columns = rows->column_count + rows->is_weighted,
                          .fill = fill_tile,
                          .context = job};
    FL_TRY(fl_reload_rows(&job->arena, data, &job->engine.run, &loading, error));
    rows->rows = loading.matrix;
    return fl_sweep_create(&job->arena, &job->engine, &rows->rows, rows->size + 1,
                           fl_curve_scratch_columns(rows), &rows->sweep, error);
}

/* `is_near` says that the start is a minimum on some of the rows. */
static fitline_status fit_from(curve_job *job, const double *start, bool is_near, fl_curve_fit *fit,
                               fitline_error *error) {
    fl_curve_rows *rows = &job->rows, sample;
    *fit = (fl_curve_fit){
        .point = fl_duplicate(&job->arena, start, rows->size),
        .inverse_factor = fl_dd_array_create(&job->model->arena, rows->size * fl_matrix_stride(rows->size)),
        .converged = is_near};
    FL_TRY(fl_arena_status(&job->model->arena, error));
    FL_TRY(fl_arena_status(&job->arena, error));
    for (size_t j = 0; j < rows->size; j++)
        rows->scales[j] = fl_unit_near(start[j]);
    if (rows->rows.rows >= FEWEST_SAMPLED) {
        FL_TRY(fl_curve_sample(&job->arena, rows, SAMPLE_ROWS, &sample, error));
        FL_TRY(fl_curve_minimize(&job->arena, &sample, fit, error));
        if (fit->converged)
            FL_TRY(fl_curve_minimize(&job->arena, rows, fit, error));
        if (fit->converged)
            return FITLINE_OK;
        fl_copy(fit->point, start, rows->size);
    }
    return fl_curve_minimize(&job->arena, rows, fit, error);
}

static bool is_worse_than_mean(const curve_job *job, const fl_curve_fit *fit) {
    const double rounding = 1e-12; /* of the response's norm, so that a flat curve ties with the mean */
    double total_norm = job->model->solution.responses->total_norm / job->rows.unit;
    return sqrt(fit->squares) > total_norm + rounding * sqrt((double)job->rows.rows.rows);
}

static bool is_sound(const curve_job *job, const fl_curve_fit *fit) {
    return fit->converged && fit->rank == job->rows.size && !is_worse_than_mean(job, fit);
}

/* A search that leads to no sound fit is followed by a longer one. */
static fitline_status fit_without_start(curve_job *job, fitline_error *error) {
    double *start = job->start;
    FL_TRY(fl_curve_find_start(&job->arena, &job->rows, false, start, error));
    FL_TRY(fit_from(job, start, true, &job->fit, error));
    if (is_sound(job, &job->fit))
        return FITLINE_OK;
    fl_curve_fit second;
    FL_TRY(fl_curve_find_start(&job->arena, &job->rows, true, start, error));
    FL_TRY(fit_from(job, start, true, &second, error));
    if (second.squares < job->fit.squares)
        job->fit = second;
    if (!isfinite(job->fit.squares))
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "no values were found at which the curve and its slope are finite for every row; check "
            "the formula, or give %s",
            FL_OPTION(job->request->options->run.spelling, "start"));
    return FITLINE_OK;
}

static fitline_status fit_with_start(curve_job *job, fitline_error *error) {
    FL_TRY(fit_from(job, job->start, false, &job->fit, error));
    if (!isfinite(job->fit.squares))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "at the start, the curve or its slope is not finite for some row; give another %s",
                       FL_OPTION(job->request->options->run.spelling, "start"));
    return FITLINE_OK;
}

static void finish_model(const curve_job *job) {
    const fl_curve_fit *fit = &job->fit;
    fl_solution *solution = &job->model->solution;
    fl_response_fit *response = solution->responses;
    fl_warnings *warnings = &job->model->warnings;
    bool is_poor = is_worse_than_mean(job, fit), has_start = job->request->options->method.start != NULL;
    fl_copy(response->coefficients.hi, fit->point, solution->column_count);
    response->residual_norm = sqrt(fit->squares) * job->rows.unit;
    response->statistics.converged = fit->converged && !is_poor;
    response->statistics.iterations = fit->iterations;
    solution->undetermined = solution->column_count - fit->rank;
    solution->stride = fl_matrix_stride(solution->column_count);
    if (solution->undetermined == 0)
        solution->inverse_factor = fit->inverse_factor;
    else
        fl_warn(warnings, "the data does not tell all the parameters apart here, so other values fit as well "
                          "and there are no standard errors");
    if (is_poor)
        fl_warn(warnings, "the curve fits worse than the mean of the response; %s",
                has_start ? "try another start or none, or check the formula"
                          : "check the formula, or give a start");
    else if (!fit->converged)
        fl_warn(warnings, "try a start nearer to the minimum");
}

static fitline_status fit_curve(curve_job *job, fitline_error *error) {
    const fl_fit_request *request = job->request;
    const char *start = request->options->method.start;
    job->start = fl_vector(&job->arena, request->spec->parameter_count);
    FL_TRY(fl_arena_status(&job->arena, error));
    FL_TRY(fl_read_starting_values(request->spec, start, job->start, error));
    FL_TRY(fl_engine_create(&request->options->run, &job->engine, error));
    fl_bound_moments *moments;
    FL_TRY(fl_moments_gather(request->spec, request->data, &job->engine.run, false, &moments, error));
    fitline_status status = begin_model(job, moments, error);
    fl_owner_destroy(moments);
    FL_TRY(status);
    FL_TRY(load(job, error));
    FL_TRY((start ? fit_with_start : fit_without_start)(job, error));
    finish_model(job);
    return fl_arena_status(&job->model->arena, error);
}

static fitline_status fit(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    curve_job job = {.request = request, .model = fl_model_create(&fl_curve, request->options->level)};
    fitline_status status = job.model ? fit_curve(&job, error) : fl_no_memory(error);
    fl_arena_free(&job.arena);
    return fl_owner_hand_over(status, job.model, out);
}

static void summarize(const fl_solution *solution, fl_response_fit *fit, fitline_summary *summary) {
    fl_summarize_normal_errors(summary, fit->residual_norm, solution->log_weights);
    summary->r_squared = fl_r_squared(fit);
    summary->adj_r_squared = fl_finite_or_nan(1 - (1 - summary->r_squared) * (double)(summary->n - 1) /
                                                      (double)summary->df_residual);
    fit->error_scale = solution->inverse_factor.hi ? summary->sigma : NAN;
}

const fl_estimator fl_curve = {
    .name = "curve",
    .title = "a curve",
    .refusals = {[FL_ANOVA] = "it is not a sum of terms; test its parameters",
                 [FL_ABSORBING] = "levels' means remove their effects only from a linear model",
                 [FL_FITTING_MOMENTS] = "its gradient changes with the parameters, so it needs the rows"},
    .name_parameters = fl_name_parameters,
    .fit = fit,
    .summarize = summarize};
