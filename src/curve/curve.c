/* From data to a fitted curve. The model predicts as a linear one whose offset is the curve. */
#include "curve/curve.h"

#include <inttypes.h>

#include "base/random.h"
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
    fitline_model *model; /* at first, the means of the columns */
} curve_job;

static fitline_status fill_tile(const void *context, const fl_tile *tile, fitline_error *error) {
    (void)error;
    const fl_schema *schema = context;
    fl_tile_responses(tile, schema, tile->cells);
    double *weights = tile->cells + schema->response_count * tile->stride;
    for (size_t row = 0; tile->rows->weights && row < tile->rows->count; row++)
        weights[row] = sqrt(weights[row]);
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
                          .context = &job->source.schema};
    FL_TRY(fl_reload_rows(&job->arena, data, &job->engine.run, &loading, error));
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
    job->fit = (fl_curve_fit){.point = fl_duplicate(&job->arena, job->curve.start, size),
                              .unit_errors = fl_vector(&job->arena, size)};
    for (size_t j = 0; j < size && rows->scales; j++)
        rows->scales[j] = fl_unit_near(job->curve.start[j]);
    return fl_sweep_create(&job->arena, &job->engine, &rows->rows, size + 1,
                           fl_curve_scratch_columns(&job->curve), &rows->sweep, error);
}

static fitline_status fit_sample(curve_job *job, fitline_error *error) {
    fl_curve_rows sample = job->rows;
    size_t *listed = FL_NEW(&job->arena, size_t, SAMPLE_ROWS), count = sample.rows.rows;
    fl_random random = {.purpose = FL_FOR_SHUFFLES};
    FL_TRY(fl_arena_status(&job->arena, error));
    for (size_t i = 0; i < SAMPLE_ROWS; i++)
        listed[i] = i * count / SAMPLE_ROWS + fl_random_below(&random, count / SAMPLE_ROWS);
    FL_TRY(fl_matrix_take(&job->arena, &job->rows.rows, listed, SAMPLE_ROWS, &sample.rows, error));
    return fl_curve_minimize(&job->arena, &sample, &job->fit, error);
}

static fitline_status minimize(curve_job *job, fitline_error *error) {
    fl_curve_fit *fit = &job->fit;
    if (job->rows.rows.rows >= FEWEST_SAMPLED)
        FL_TRY(fit_sample(job, error));
    if (fit->converged)
        FL_TRY(fl_curve_minimize(&job->arena, &job->rows, fit, error));
    if (!fit->converged) {
        fl_copy(fit->point, job->curve.start, job->rows.size);
        FL_TRY(fl_curve_minimize(&job->arena, &job->rows, fit, error));
    }
    if (!isfinite(fit->squares))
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
    estimator->estimates->figures.converged = fit->converged;
    estimator->estimates->figures.iterations = fit->iterations;
    model->solution.responses->residual_norm = sqrt(fit->squares) * job->rows.unit;
    fl_copy(estimator->parameters, fit->point, size);
    for (size_t j = 0; j < size; j++)
        estimator->estimates->errors[j] =
            fit->unit_errors[j] * sqrt(fit->squares / (double)(job->rows.rows.rows - fit->rank));
    if (fit->rank < size)
        fl_warn(&model->warnings, "the data does not tell all the parameters apart here, so other values fit "
                                  "as well and there are no standard errors");
    return fl_estimator_finish(model, error);
}

static fitline_status fit_curve(curve_job *job, const char *formula, fitline_data *data,
                                const fitline_curve_options *options, fitline_error *error) {
    FL_TRY(fl_spec_check(&(fl_spec){.formula = formula}, error));
    FL_TRY(fl_engine_create(&options->run, &job->engine, error));
    FL_TRY(fl_curve_read(&job->arena, formula, options->start, data, &job->curve, error));
    fitline_fit_options means = {
        .weights = options->weights, .where = options->where, .level = options->level, .run = options->run};
    FL_TRY(fitline_fit(job->curve.columns_formula, data, &means, &job->model, error));
    fl_keep_data_warnings(job->model);
    FL_TRY(load(job, data, error));
    FL_TRY(minimize(job, error));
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
