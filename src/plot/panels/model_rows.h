/* A fitted model with the sample of its rows, and its predictions at places in a figure. */
#ifndef FL_PLOT_PANELS_MODEL_ROWS_H
#define FL_PLOT_PANELS_MODEL_ROWS_H

#include "model/model.h"
#include "plot/panels/model_view.h"
#include "plot/scene/envelope.h"

enum { FL_MAX_DRAWN_RESPONSES = 8 };

/* Starts as {0}, must not move once it is open, and is freed through its arena. */
typedef struct {
    fl_arena arena;
    const fitline_model *model;
    fl_model_reading source;
    fl_model_view view;
    fitline_scale scale; /* of its predictions */
    fl_extent shown_x;   /* lines are drawn within it; it is opened unbounded */
    /* Once it is read. */
    fl_scatter scatters[FL_MAX_DRAWN_RESPONSES];
    size_t response_count; /* of those that are drawn */
    double mean_weight;
    /* Of each colour's fitted values within that range; NULL unless they lie on a line that is not straight.
     */
    fl_envelope *envelopes[FL_MAX_DRAWN_RESPONSES][FL_MAX_COLOURS];
    struct fl_binned_means
        *means[FL_MAX_DRAWN_RESPONSES]; /* NULL unless a family has too many rows to draw */
} fl_model_rows;

/* Matches the model to the data, and chooses the view. Reads no rows. */
fitline_status fl_model_rows_open(fl_model_rows *rows, const fitline_model *model, const fitline_data *data,
                                  const fitline_run *run, fitline_error *error);

/* model_pass.c: the pass over the rows that a figure makes. `figure` gives the options. If it finds that
 * predictors of only 0 and 1 stand in the way of a flat picture, it changes the view and passes again. */
fitline_status fl_model_rows_read(fl_model_rows *rows, fitline_data *data, const fitline_figure *figure,
                                  size_t most_responses, bool ranks_residuals, fitline_error *error);

/* Both, for a figure whose first range is that of the predictor. */
fitline_status fl_model_rows_load(fl_model_rows *rows, const fitline_model *model, fitline_data *data,
                                  const fitline_figure *figure, size_t most_responses, bool ranks_residuals,
                                  fitline_error *error);

typedef struct {
    double fit, lower, upper;
} fl_prediction;

/* NaN where the model has no value. */
fitline_status fl_predict_at(const fl_model_rows *rows, size_t response, const fl_row *places, size_t count,
                             fitline_interval interval, fl_prediction *values, fitline_error *error);

#endif
