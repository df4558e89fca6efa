/* What the jobs share. */
#ifndef TEST_STEPS_H
#define TEST_STEPS_H

#include "faults/job.h"

enum { LONG_ROWS = 150000 };
extern double long_x[LONG_ROWS], long_y[LONG_ROWS];

/* A caller may free some memory and call again, so a failure must leave a handle as it was, or refusing. */
#define TRY_TWICE(call) FL_TRY((call) == FITLINE_OK ? FITLINE_OK : (call))

fitline_status open_table(job_state *s, fitline_error *error);
fitline_status fit(job_state *s, const char *formula, fitline_fit_options options, fitline_error *error);
fitline_status note_estimates(job_state *s);
fitline_status write_model(job_state *s, const fitline_model *model, fitline_error *error);
fitline_status fit_and_write(job_state *s, const char *formula, fitline_fit_options options,
                             fitline_error *error);
fitline_status save_load_and_predict(job_state *s, fitline_error *error);
fitline_status draw_fit(job_state *s, fitline_error *error);
fitline_status write_figure(job_state *s, fitline_picture_format format, fitline_error *error);

#endif
