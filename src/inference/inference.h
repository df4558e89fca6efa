/* The steps that follow any fit. Each adds to the model, and keeps its temporaries in `scratch`. */
#ifndef FL_INFERENCE_INFERENCE_H
#define FL_INFERENCE_INFERENCE_H

#include "inference/sandwich.h"
#include "inference/summarize.h"

/* What checked options are answered from. */
typedef struct {
    const fitline_fit_options *options;
    fitline_data *data;               /* NULL if there are no rows to read again */
    const fitline_sandwich *sandwich; /* in place of the data: sums of scores that were made elsewhere */
    fl_critical_values *known;        /* may be NULL */
} fl_inference;

bool fl_needs_rows(const fitline_inference_options *options);

/* Summarizes a fitted model, and adds what the options ask for. */
fitline_status fl_infer(fitline_model *model, const fl_inference *inference, fitline_error *error);

/* meats.c: gives each response of a summarized model the meat of the robust errors that the options name. */
fitline_status fl_find_meats(fitline_model *model, const fl_inference *inference, fitline_error *error);

/* lags.c: gives each response that has scores the lags that Newey and West's rule of 1994 chooses. */
fitline_status fl_choose_lags(fl_arena *scratch, fitline_model *model, fl_row_source source,
                              fitline_error *error);

/* hypothesis.c */
fitline_status fl_test_hypothesis(fl_arena *scratch, fitline_model *model, fl_row_source source,
                                  const char *hypothesis, fitline_error *error);

/* term_tables.c: statistics for each term. */
fitline_status fl_find_anova(fl_arena *scratch, fitline_model *model, fl_row_source source,
                             fitline_anova_type type, fitline_error *error);
fitline_status fl_find_inflation(fl_arena *scratch, fitline_model *model, const fitline_run *run,
                                 fitline_diagnostics *diagnostics, fitline_error *error);

/* effects.c: of every response. It empties `scratch` first. */
fitline_status fl_find_effects(fl_arena *scratch, fitline_model *model, fl_row_source source,
                               fitline_error *error);

/* diagnostics.c: of every response, by one pass. */
fitline_status fl_diagnose(fl_arena *scratch, fitline_model *model, fl_row_source source,
                           fitline_error *error);

#endif
