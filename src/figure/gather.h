/* The one pass over the rows that a figure of a model makes. */
#ifndef FL_GATHER_H
#define FL_GATHER_H

#include "figure/model_view.h"

enum { FL_MAX_DRAWN_RESPONSES = 8 };

typedef struct {
    fl_dd_array coefficients; /* with a zero after the last; `hi` is NULL if there is no fit */
    fl_sample_plan plan;
} fl_gather_response;

typedef struct {
    const fl_model_view *view;
    fitline_data *data;
    const fitline_run *run;
    fl_gather_response responses[FL_MAX_DRAWN_RESPONSES]; /* the first of the schema's */
    size_t response_count;
} fl_gather_job;

/* Fills a scatter for each response, in memory from the arena. */
fitline_status fl_gather(fl_arena *arena, const fl_gather_job *job, fl_scatter *scatters, double *mean_weight,
                         fitline_error *error);

#endif
