/* Predictions and scores. Part of <fitline.h>. */
#ifndef FITLINE_PREDICT_H
#define FITLINE_PREDICT_H

#include "fit.h"

typedef enum { FITLINE_NO_INTERVAL, FITLINE_CONFIDENCE, FITLINE_PREDICTION } fitline_interval;

/* Of a model with a family: the mean, such as a probability or a rate, or else the linear predictor. */
typedef enum { FITLINE_RESPONSE_SCALE, FITLINE_LINK_SCALE } fitline_scale;

typedef struct {
    fitline_interval interval;
    double level;      /* 0: 0.95 */
    bool keep_columns; /* CSV output only: put the input's columns before the predictions */
    fitline_run run;
    fitline_scale scale;
} fitline_predict_options;

/* How many values a prediction has for each row. A multinomial has one for each class: its probability or, on
 * the scale of the link, its log odds against the baseline. An interval puts its two ends after each.
 * `options` may be NULL. */
FITLINE_API size_t fitline_predict_width(const fitline_model *model, const fitline_predict_options *options);

typedef struct {
    int64_t rows;
    int64_t incomplete;  /* rows that lack a predictor */
    int64_t inestimable; /* rows that break a dependency for which a term was dropped */
    int64_t unfitted;    /* rows of a group that has no fit, or none that gives the interval */
} fitline_predict_counts;

/* Fills `values` row by row: for each response the fit and, with an interval, its lower and upper end.
 * `capacity` is the number of rows that `values` has room for. `counts` may be NULL. */
FITLINE_API fitline_status fitline_predict(const fitline_model *model, fitline_data *data,
                                           const fitline_predict_options *options, double *values,
                                           int64_t capacity, fitline_predict_counts *counts,
                                           fitline_error *error);

/* Streams the bytes of the same doubles, for data whose rows have not been counted. */
FITLINE_API fitline_status fitline_predict_stream(const fitline_model *model, fitline_data *data,
                                                  const fitline_predict_options *options,
                                                  const fitline_writer *writer,
                                                  fitline_predict_counts *counts, fitline_error *error);

/* Streams the same numbers as CSV (FITLINE_TEXT) or JSON, in constant memory. */
FITLINE_API fitline_status fitline_predict_write(const fitline_model *model, fitline_data *data,
                                                 const fitline_predict_options *options,
                                                 fitline_format format, const fitline_writer *writer,
                                                 fitline_predict_counts *counts, fitline_error *error);

/* Fills `errors` as fitline_predict fills `values` with no interval, but with each response less its
 * prediction. It is NaN where either is missing, and throughout if the data has no column for a response. */
FITLINE_API fitline_status fitline_prediction_errors(const fitline_model *model, fitline_data *data,
                                                     const fitline_run *run, double *errors, int64_t capacity,
                                                     fitline_error *error);

typedef struct {
    int64_t row; /* of the data, from 0 */
    double fitted, residual, studentized, leverage, cooks_distance;
    double deviance_residual, pearson_residual; /* NaN unless the model has a family */
} fitline_residual;

/* The numbers of fitline_residuals_write for one response. `residuals` has room for the summary's `n`. */
FITLINE_API fitline_status fitline_residuals(const fitline_model *model, size_t response, fitline_data *data,
                                             const fitline_run *run, fitline_residual *residuals,
                                             fitline_error *error);

typedef struct {
    const char *response; /* lives as long as the model */
    int64_t n, n_dropped; /* rows scored, and rows that lack a value or cannot be estimated */
    double rmse, mae;
    double r_squared; /* about the mean of the rows scored; below 0 if that mean predicts them better */
    /* NaN unless the model has a family; the last three need classes, and `auc` just two. */
    double deviance, log_loss, accuracy, auc;
} fitline_score;

/* Compares predictions with the responses in `data`, all rows counting alike. Fills one score for each
 * response; of a multinomial only the first, and the others get no `response`. `run` may be NULL. */
FITLINE_API fitline_status fitline_model_score(const fitline_model *model, fitline_data *data,
                                               const fitline_run *run, fitline_score *scores,
                                               fitline_error *error);
FITLINE_API fitline_status fitline_scores_write(const fitline_score *scores, size_t count,
                                                fitline_format format, const fitline_writer *writer,
                                                fitline_error *error);

#endif
