#include "inference/predictor.h"

#include <string.h>

#include "inference/covariance.h"
#include "inference/distributions.h"
#include "inference/row_pass.h"
#include "platform/resources.h"

struct fl_prediction_space {
    const fl_predictor *predictor;
    fl_design_reader *reader;
    const fl_rows *rows;
    double *figures;
    double *spreads; /* for each row and response, the standard error of its fit for a sigma of 1 */
    bool *is_inestimable;
    fl_dd_array times_meat;
    fl_dd_array row, image; /* some entries of one design row, and the root times the row */
};

static fitline_status transpose_root(fl_arena *arena, fl_predictor *predictor, fitline_error *error) {
    const fl_solution *solution = &predictor->model->solution;
    size_t count = solution->column_count, stride = solution->stride;
    FL_TRY(fl_check_memory(2 * (double)(count * stride * sizeof(fl_dd)), "this model", error));
    predictor->root_by_column = fl_dd_array_create(arena, count * stride);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j < count; j++)
        for (size_t k = 0; k <= j; k++)
            fl_dd_set(predictor->root_by_column, k * stride + j,
                      fl_dd_get(solution->inverse_factor, j * stride + k));
    return FITLINE_OK;
}

fitline_status fl_predictor_create(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                                   const fitline_predict_options *options, unsigned uses,
                                   fl_predictor *predictor, fitline_error *error) {
    double level = options->level;
    FL_TRY(fl_check_level(&level, error));
    if (!model || !data || (unsigned)options->interval > FITLINE_PREDICTION)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a prediction needs a model, data and a known kind of interval");
    FL_TRY(fl_model_require_interval(model, options->interval, error));
    const fitline_summary *summary = model->summaries;
    *predictor = (fl_predictor){.model = model,
                                .interval = options->interval,
                                .width = model->solution.response_count * (options->interval ? 3 : 1),
                                .critical = fl_t_critical(level, (double)summary->df_test),
                                .has_dropped = model->solution.inverse_factor.hi &&
                                               fl_count_kept(&model->solution) < summary->coefficient_count};
    fl_model_reading *source = &predictor->source;
    FL_TRY(fl_model_reading_create(arena, model, data, uses, &options->run, source, error));
    if (options->interval == FITLINE_PREDICTION && model->spec.weights) {
        fitline_status status =
            fl_model_reading_create(arena, model, data, uses | FL_WEIGHS, &options->run, source, error);
        if (status == FITLINE_BAD_DATA)
            fl_explain(error, "a prediction interval of a weighted fit needs each row's weight, and %s",
                       fl_message(error));
        FL_TRY(status);
    }
    source->design_reading.skips_jacobian = !predictor->interval;
    return predictor->interval || predictor->has_dropped ? transpose_root(arena, predictor, error)
                                                         : FITLINE_OK;
}

fl_prediction_space *fl_prediction_space_create(fl_arena *arena, const fl_predictor *predictor,
                                                size_t block_rows) {
    size_t stride = predictor->model->solution.stride;
    fl_prediction_space *space = FL_NEW(arena, fl_prediction_space, 1);
    if (space)
        *space = (fl_prediction_space){
            .predictor = predictor,
            .reader = fl_design_reader_create(arena, &predictor->source.design_reading, block_rows),
            .figures = FL_NEW(arena, double, block_rows * predictor->width),
            .spreads = FL_NEW(arena, double, block_rows * predictor->model->solution.response_count),
            .is_inestimable = FL_NEW(arena, bool, block_rows),
            .times_meat = fl_dd_array_create(arena, stride),
            .row = fl_dd_array_create(arena, stride),
            .image = fl_dd_array_create(arena, stride)};
    return space;
}

/* Takes into the image the `count` entries in hand, which are those of consecutive columns. */
static void add_run(const fl_prediction_space *space, size_t first, size_t count) {
    const fl_predictor *predictor = space->predictor;
    const fl_solution *solution = &predictor->model->solution;
    size_t from = first / FL_MAX_LANES * FL_MAX_LANES;
    if (count == 0)
        return;
    predictor->source.reading.kernels->eliminate(
        &(fl_elimination){.target_count = 1,
                          .source_count = count,
                          .width = fl_round_up(solution->column_count, FL_MAX_LANES) - from,
                          .stride = solution->stride,
                          .factor_stride = 1,
                          .targets = fl_dd_from(space->image, from),
                          .sources = fl_dd_from(predictor->root_by_column, first * solution->stride + from),
                          .factors = space->row,
                          .is_exact = true});
}

/* In double-double, because the terms of a timestamp or a high power cancel by many digits. */
static void find_image(const fl_prediction_space *space, const fl_design_rows *rows, size_t row) {
    const fl_solution *solution = &space->predictor->model->solution;
    memset(space->image.hi, 0, solution->stride * sizeof(double));
    memset(space->image.lo, 0, solution->stride * sizeof(double));
    size_t first = 0, count = 0;
    for (const fl_entry *entry = rows->entries; entry < rows->entries + rows->entry_count; entry++) {
        size_t column = entry->columns ? entry->columns[row] : entry->column;
        if (column == solution->column_count)
            continue;
        if (column != first + count) {
            add_run(space, first, count);
            first = column;
            count = 0;
        }
        fl_dd_set(space->row, count++,
                  (fl_dd){entry->values.hi[row], entry->values.lo ? entry->values.lo[row] : 0});
    }
    add_run(space, first, count);
}

/* Returns whether the row can be estimated. */
static bool find_spreads(const fl_prediction_space *space, const fl_design_rows *rows, size_t row) {
    const fitline_model *model = space->predictor->model;
    const fl_solution *solution = &model->solution;
    double *image = space->image.hi;
    for (size_t j = 0; j < solution->column_count; j++) {
        if (rows->absorbed) /* the image is negated, so this takes the centre away */
            image[j] =
                fl_dd_add(fl_dd_get(space->image, j), fl_dd_get(fl_centres_of(model, j), rows->absorbed[row]))
                    .hi;
        if (solution->is_dropped[j] && j >= fl_first_listed(model) && fabs(image[j]) > solution->slack[j])
            return false;
        image[j] = solution->is_dropped[j] ? 0 : image[j];
    }
    for (size_t r = 0; r < solution->response_count; r++) {
        double spread = fl_meat_norm(space->predictor->source.reading.kernels, &solution->responses[r].meat,
                                     image, solution->column_count, space->times_meat);
        space->spreads[row * solution->response_count + r] =
            rows->absorbed ? hypot(spread, model->absorbed.mean_errors[rows->absorbed[row]]) : spread;
    }
    return true;
}

static void fill_response(const fl_prediction_space *space, const fl_design_rows *design_rows,
                          size_t response) {
    const fl_rows *rows = design_rows->rows;
    const fl_predictor *predictor = space->predictor;
    const fitline_model *model = predictor->model;
    size_t offset = predictor->source.schema.offset;
    fl_dd_array fitted = fl_model_fitted(model, response, space->reader, design_rows);
    double margin = predictor->critical * model->solution.responses[response].error_scale;
    double *figures = space->figures + response * (predictor->interval ? 3 : 1);
    if (predictor->width == 1 && !predictor->has_dropped && !rows->origins && offset == FL_NONE) {
        memcpy(figures, fitted.hi, rows->count * sizeof *figures);
        return;
    }
    for (size_t row = 0; row < rows->count; row++) {
        double *out = figures + fl_rows_origin(rows, row) * predictor->width;
        double spread = space->spreads[row * model->solution.response_count + response];
        double fit = offset == FL_NONE ? fitted.hi[row]
                                       : (fitted.hi[row] + rows->variables[offset][row]) + fitted.lo[row];
        out[0] = fit = space->is_inestimable[row] ? NAN : fit;
        if (predictor->interval == FITLINE_PREDICTION)
            spread = sqrt(spread * spread + (rows->weights ? 1 / rows->weights[row] : 1));
        if (predictor->interval) {
            out[1] = fit - margin * spread;
            out[2] = fit + margin * spread;
        }
    }
}

fitline_status fl_predict_block(fl_prediction_space *space, const fl_block *block, const double **figures,
                                fitline_predict_counts *counts, fitline_error *error) {
    const fl_predictor *predictor = space->predictor;
    const fl_design_rows *design_rows;
    FL_TRY(fl_read_design_rows(space->reader, block, &design_rows, error));
    const fl_rows *rows = space->rows = design_rows->rows;
    for (size_t i = 0; rows->origins && i < block->rows * predictor->width; i++)
        space->figures[i] = NAN;
    for (size_t row = 0; predictor->root_by_column.hi && row < rows->count; row++) {
        find_image(space, design_rows, row);
        space->is_inestimable[row] = !find_spreads(space, design_rows, row);
        counts->inestimable += space->is_inestimable[row];
    }
    for (size_t response = 0; response < predictor->model->solution.response_count; response++)
        fill_response(space, design_rows, response);
    counts->incomplete += (int64_t)rows->incomplete;
    *figures = space->figures;
    return FITLINE_OK;
}

const fl_rows *fl_predicted_rows(const fl_prediction_space *space) {
    return space->rows;
}
