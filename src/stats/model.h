/* A fitted model: its solution, and the statistics that follow from it. */
#ifndef FL_MODEL_H
#define FL_MODEL_H

#include "formula/design_rows.h"
#include "solve/least_squares.h"

struct fitline_model {
    fl_arena arena;
    fl_spec spec;
    fl_solution solution;
    double level;
    fl_warnings warnings;
    size_t data_warning_count; /* of a fresh fit: the first ones, which are not about tests */
    fitline_summary *summaries;
};

/* NULL when memory runs out. */
fitline_model *fl_model_create(void);

/* Turns 0 into the default, and refuses what is not a confidence level. */
fitline_status fl_check_level(double *level, fitline_error *error);

/* Computes the summaries from the solution. */
fitline_status fl_model_summarize(fitline_model *model, fitline_error *error);

/* A model matched to a table, to pass over its design rows. It must not move. */
typedef struct {
    fl_schema schema;
    fl_design design;
    fl_reading reading;
    fl_design_reading design_reading;
} fl_model_reading;

fitline_status fl_model_reading_create(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                                       unsigned uses, const fitline_run *run, fl_model_reading *out,
                                       fitline_error *error);

/* Replaces the residual norms by those of a pass over the rows that were fitted. */
fitline_status fl_measure_residuals(fitline_model *model, fitline_data *data, const fitline_run *run,
                                    fitline_error *error);

#endif
