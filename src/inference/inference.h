/* The steps that follow the exact fit. Each adds to the model, and keeps its temporaries in `scratch`. */
#ifndef FL_INFERENCE_INFERENCE_H
#define FL_INFERENCE_INFERENCE_H

#include "inference/sandwich.h"

/* Fills in the defaults, and refuses options that contradict each other. */
fitline_status fl_check_fit_options(fitline_fit_options *options, fitline_error *error);
bool fl_needs_rows(const fitline_inference_options *options);
fl_spec fl_spec_of(const char *formula, const fitline_fit_options *options);

/* fit.c: fitline_fit, once the options are checked. */
fitline_status fl_fit(const fl_spec *spec, fitline_data *data, const fitline_fit_options *options,
                      fl_critical_values *known, fitline_model **out, fitline_error *error);

/* Summarizes a solved model, and adds what checked options ask for. `data` is NULL if there are no rows to
 * read again, and `known` may be NULL. */
fitline_status fl_infer(fitline_model *model, fitline_data *data, const fitline_fit_options *options,
                        fl_critical_values *known, fitline_error *error);

/* The same with no rows, and robust errors from sums that were made elsewhere. */
fitline_status fl_infer_from_sandwich(fitline_model *model, const fitline_sandwich *sandwich,
                                      const fitline_fit_options *options, fitline_error *error);

/* absorb.c: turns the exact fit with one intercept into that with one for each absorbed level. */
fitline_status fl_absorb(fl_arena *scratch, fitline_model *model, fl_row_source source, fitline_error *error);

/* lags.c: the lags that Newey and West's rule of 1994 chooses. */
fitline_status fl_choose_lags(fl_arena *scratch, fl_row_source source, int64_t *lags, fitline_error *error);

/* hypothesis.c */
fitline_status fl_test_hypothesis(fl_arena *scratch, fitline_model *model, size_t response,
                                  const char *hypothesis, fitline_error *error);

/* term_tables.c: figures for each term. */
fitline_status fl_find_anova(fl_arena *scratch, fitline_model *model, size_t response, fitline_error *error);
fitline_status fl_find_inflation(fl_arena *scratch, fitline_model *model, fitline_diagnostics *diagnostics,
                                 fitline_error *error);

/* diagnostics.c */
fitline_status fl_diagnose(fl_arena *scratch, fitline_model *model, fl_row_source source,
                           fitline_error *error);

#endif
