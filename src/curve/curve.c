/* From data to a fitted curve. The model predicts as a linear one whose offset is the curve. */
#include "curve/curve.h"

#include <inttypes.h>

#include "base/unicode.h"
#include "curve/marquardt.h"
#include "curve/starts.h"
#include "formula/design_matrix.h"
#include "inference/estimator.h"

/* On long data, a sample comes near the minimum at little cost. */
enum { SAMPLE_ROWS = 16384, FEWEST_SAMPLED = 4 * SAMPLE_ROWS };

typedef struct {
    fl_arena arena;
    fl_engine engine;
    fl_curve curve;
    fl_model_reading source;
    fl_curve_rows rows;
    fl_curve_fit fit;
    bool has_start;
    fitline_fit_options reading;
    fitline_model *model; /* at first, the means of the columns */
} curve_job;

static fitline_status fill_tile(const void *context, const fl_tile *tile, fitline_error *error) {
    (void)error;
    const curve_job *job = context;
    fl_tile_responses(tile, &job->source.schema, tile->cells);
    double *weights = tile->cells + job->curve.column_count * tile->stride;
    for (size_t row = 0; tile->rows->weights && row < tile->rows->count; row++)
        weights[row] = sqrt(weights[row]);
    return FITLINE_OK;
}

/* A pass over the part alone finds the line at fault. */
static fitline_status refuse_column(curve_job *job, fitline_data *data, const char *part,
                                    fitline_error *error) {
    fl_text text = {0};
    fl_text_format(&text, "cbind(%s) ~ 1", part);
    const char *formula = fl_text_finish(&text, &job->arena);
    FL_TRY(fl_arena_status(&job->arena, error));
    fitline_model *model;
    FL_TRY(fitline_fit(formula, data, &job->reading, &model, error));
    fitline_model_destroy(model);
    return fl_fail(error, FITLINE_BAD_DATA, "%s is not a number on some row", fl_show(part).text);
}

/* The columns that may be infinite. What is not a number leaves the curve without a value. */
static fitline_status derive_columns(curve_job *job, fitline_data *data, const fl_matrix *matrix,
                                     fitline_error *error) {
    const fl_curve *curve = &job->curve;
    const double **inputs = FL_NEW(&job->arena, const double *, curve->parameters.count + curve->read_count);
    for (size_t d = 0; d < curve->derived_count; d++) {
        const fl_program *program = &curve->derived[d].program;
        double *scratch = fl_vector(&job->arena, program->depth * FL_STRIP_ROWS);
        double *out = fl_matrix_column(matrix, curve->read_count + d);
        FL_TRY(fl_arena_status(&job->arena, error));
        for (size_t first = 0; first < matrix->rows; first += FL_STRIP_ROWS) {
            for (size_t c = 1; c < curve->read_count; c++)
                inputs[curve->parameters.count + c - 1] = fl_matrix_column(matrix, c) + first;
            fl_program_run(program, inputs, fl_min(FL_STRIP_ROWS, matrix->rows - first), scratch,
                           out + first);
        }
        for (size_t row = 0; row < matrix->rows; row++)
            if (isnan(out[row]))
                return refuse_column(job, data, curve->derived[d].text, error);
    }
    return FITLINE_OK;
}

static fitline_status load(curve_job *job, fitline_data *data, fitline_error *error) {
    const fl_solution *means = &job->model->solution;
    size_t size = job->curve.parameters.count;
    bool is_weighted = job->model->spec.weights != NULL;
    if (means->rows < (int64_t)size)
        return fl_fail(error, FITLINE_BAD_DATA, "%zu parameters need as many rows, and there are %" PRId64,
                       size, means->rows);
    FL_TRY(fl_model_reading_create(&job->arena, job->model, data, FL_FOR_FITTING, &job->engine.run,
                                   &job->source, error));
    fl_loading loading = {.reading = &job->source.design_reading,
                          .rows = (size_t)means->rows,
                          .columns = job->curve.column_count + is_weighted,
                          .fill = fill_tile,
                          .context = job};
    FL_TRY(fl_reload_rows(&job->arena, data, &job->engine.run, &loading, error));
    FL_TRY(derive_columns(job, data, &loading.matrix, error));
    /* The root of a mean is one over the root of the weights' sum. */
    double norm = hypot(means->responses->residual_norm,
                        means->responses->coefficients.hi[0] / means->inverse_factor.hi[0]);
    fl_curve_rows *rows = &job->rows;
    *rows = (fl_curve_rows){.curve = &job->curve,
                            .engine = &job->engine,
                            .rows = loading.matrix,
                            .is_weighted = is_weighted,
                            .size = size,
                            .unit = fl_unit_near(norm / sqrt((double)means->rows)),
                            .scales = fl_vector(&job->arena, size)};
    return fl_sweep_create(&job->arena, &job->engine, &rows->rows, size + 1,
                           fl_curve_scratch_columns(&job->curve), &rows->sweep, error);
}

/* `is_near` says that the start is a minimum on some of the rows. */
static fitline_status fit_from(curve_job *job, const double *start, bool is_near, fl_curve_fit *fit,
                               fitline_error *error) {
    fl_curve_rows *rows = &job->rows, sample;
    *fit = (fl_curve_fit){.point = fl_duplicate(&job->arena, start, rows->size),
                          .unit_errors = fl_vector(&job->arena, rows->size),
                          .converged = is_near};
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
    double total_norm = job->model->solution.responses->residual_norm / job->rows.unit;
    return sqrt(fit->squares) > total_norm + rounding * sqrt((double)job->rows.rows.rows);
}

static bool is_sound(const curve_job *job, const fl_curve_fit *fit) {
    return fit->converged && fit->rank == job->rows.size && !is_worse_than_mean(job, fit);
}

/* A search that leads to no sound fit is followed by a longer one. */
static fitline_status fit_without_start(curve_job *job, fitline_error *error) {
    double *start = job->curve.start;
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
            "the formula, or give --start");
    return FITLINE_OK;
}

static fitline_status fit_with_start(curve_job *job, fitline_error *error) {
    FL_TRY(fit_from(job, job->curve.start, false, &job->fit, error));
    if (!isfinite(job->fit.squares))
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "at the start, the curve or its slope is not finite for some row; give another --start");
    return FITLINE_OK;
}

static fitline_status make_model(curve_job *job, const char *formula, fitline_error *error) {
    fitline_model *model = job->model;
    const fl_curve_fit *fit = &job->fit;
    size_t size = job->rows.size;
    double total_norm = model->solution.responses->residual_norm;
    bool is_poor = is_worse_than_mean(job, fit);
    const char *offset_formula, **names = FL_NEW(&model->arena, const char *, size);
    for (size_t j = 0; j < size && names; j++)
        names[j] = fl_arena_string(&model->arena, job->curve.parameters.entries[j].text);
    FL_TRY(fl_curve_as_offset(&model->arena, &job->curve, fit->point, &offset_formula, error));
    FL_TRY(fl_model_reword(model, offset_formula, false, error));
    FL_TRY(fl_estimator_attach_curve(model, names, size, error));
    fl_estimator *estimator = model->estimator;
    estimator->formula = fl_arena_string(&model->arena, formula);
    estimator->rank = (int64_t)fit->rank;
    estimator->estimates->total_norm = total_norm;
    estimator->estimates->figures.converged = fit->converged && !is_poor;
    estimator->estimates->figures.iterations = fit->iterations;
    model->solution.responses->residual_norm = sqrt(fit->squares) * job->rows.unit;
    fl_copy(estimator->parameters, fit->point, size);
    for (size_t j = 0; j < size; j++)
        estimator->estimates->errors[j] =
            fit->unit_errors[j] * sqrt(fit->squares / (double)(job->rows.rows.rows - fit->rank));
    if (fit->rank < size)
        fl_warn(&model->warnings, "the data does not tell all the parameters apart here, so other values fit "
                                  "as well and there are no standard errors");
    if (is_poor)
        fl_warn(&model->warnings, "the curve fits worse than the mean of the response; %s",
                job->has_start ? "try another start or none, or check the formula"
                               : "check the formula, or give a start");
    return (fit->converged ? fl_estimator_summarize : fl_estimator_finish)(model, error);
}

static fitline_status fit_curve(curve_job *job, const char *formula, fitline_data *data,
                                const fitline_curve_options *options, fitline_error *error) {
    FL_TRY(fl_spec_check(&(fl_spec){.formula = formula}, error));
    FL_TRY(fl_engine_create(&options->run, &job->engine, error));
    FL_TRY(fl_curve_read(&job->arena, formula, options, data, &job->curve, error));
    job->reading = (fitline_fit_options){
        .weights = options->weights, .where = options->where, .level = options->level, .run = options->run};
    FL_TRY(fitline_fit(job->curve.columns_formula, data, &job->reading, &job->model, error));
    fl_keep_data_warnings(job->model);
    FL_TRY(load(job, data, error));
    job->has_start = options->start != NULL;
    FL_TRY((job->has_start ? fit_with_start : fit_without_start)(job, error));
    return make_model(job, formula, error);
}

fitline_status fitline_fit_curve(const char *formula, fitline_data *data,
                                 const fitline_curve_options *options, fitline_model **out,
                                 fitline_error *error) {
    *out = NULL;
    if (!formula || !data)
        return fl_fail(error, FITLINE_BAD_CALL, "a curve needs a formula and data");
    curve_job job = {0};
    fitline_status status =
        fit_curve(&job, formula, data, options ? options : &(fitline_curve_options){0}, error);
    fl_arena_free(&job.arena);
    return fl_owner_hand_over(status, job.model, out);
}
