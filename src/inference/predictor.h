/* Predictions and their intervals, a block at a time. */
#ifndef FL_INFERENCE_PREDICTOR_H
#define FL_INFERENCE_PREDICTOR_H

#include "inference/group_router.h"

/* What predicts with one set of coefficients: those of a lone model, or of one group. */
typedef struct {
    const fitline_model *model; /* NULL for a group that gives no predictions */
    fl_design design;
    fl_design_reading design_reading;
    double critical;
    bool has_dropped;
    fl_dd_array root_by_column; /* the transpose of the root, if intervals or dropped columns need it */
    double *column_norms;       /* of that root */
    const fl_reading *reading;  /* the predictor's, unless it is of a group that has learnt something */
} fl_fit_predictor;

/* Threads share it. It must not move. */
typedef struct {
    const fitline_model *model;
    struct {
        fl_schema schema;
        fl_reading reading;
        const fitline_data *data;
        const fitline_run *run;
    } source;
    fitline_interval interval;
    fitline_scale scale;
    bool adds_outcomes;     /* under a family, a row's last two figures are its response and its trials */
    size_t width;           /* figures in a row */
    fl_fit_predictor *fits; /* one, or one for each group */
    const fl_fit_predictor *widest;
    /* Where there is no interval, groups that differ only in their coefficients share one of `fits`. These
     * have a row of coefficients for each group and response. */
    const fl_fit_predictor *shared_fit;
    fl_dd_array shared_coefficients;
    bool *shares_fit;
    fl_group_routes routes; /* of a fit by group */
} fl_predictor;

/* `uses` is FL_PREDICTS, and whatever else the caller wants read. */
fitline_status fl_predictor_create(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                                   const fitline_predict_options *options, unsigned uses,
                                   fl_predictor *predictor, fitline_error *error);

/* One thread's scratch space. */
typedef struct fl_prediction_space fl_prediction_space;

fl_prediction_space *fl_prediction_space_create(fl_arena *arena, const fl_predictor *predictor,
                                                size_t block_rows);

/* Gives `width` figures for each row of the block, NaN where there are none; they last until the next call.
 * Adds the rows that it could not predict to `counts`. */
fitline_status fl_predict_block(fl_prediction_space *space, const fl_block *block, const double **figures,
                                fitline_predict_counts *counts, fitline_error *error);

/* The rows of the block that was last predicted. */
const fl_rows *fl_predicted_rows(const fl_prediction_space *space);

/* Of one of those rows, if responses were read. */
static inline double fl_observed_response(const fl_predictor *predictor, const fl_rows *rows, size_t row,
                                          size_t response) {
    size_t offset = predictor->source.schema.offset;
    double less_offset = rows->variables[predictor->model->solution.responses[response].variable][row];
    return offset == FL_NONE ? less_offset : less_offset + rows->variables[offset][row];
}

#endif
