/* What follows from a fitted model without its rows: tests, contrasts and tables. Part of <fitline.h>. */
#ifndef FITLINE_RESULTS_H
#define FITLINE_RESULTS_H

#include "fit.h"

/* ---- Tests and contrasts -------------------------------------------------------------------- */

typedef struct {
    double level; /* of the interval; 0: the model's */
    fitline_run run;
} fitline_test_options;

/* What the option `test` of a fit gives, for one response. `out` borrows `hypothesis`. */
FITLINE_API fitline_status fitline_model_test(const fitline_model *model, size_t response,
                                              const char *hypothesis, const fitline_test_options *options,
                                              fitline_test *out, fitline_error *error);
/* Writes the same for every response, and for every group. */
FITLINE_API fitline_status fitline_model_write_test(const fitline_model *model, const char *hypothesis,
                                                    const fitline_test_options *options,
                                                    fitline_format format, const fitline_writer *writer,
                                                    fitline_error *error);

/* Fills the summary's coefficient_count rows of as many values, with NaN where the estimates have no
 * covariance. `run` may be NULL. */
FITLINE_API fitline_status fitline_model_covariance(const fitline_model *model, size_t response,
                                                    const fitline_run *run, double *covariance,
                                                    fitline_error *error);

#endif
