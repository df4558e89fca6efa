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

/* ---- Tables --------------------------------------------------------------------------------- */

typedef enum {
    FITLINE_TABLE_TEXT,
    FITLINE_TABLE_MARKDOWN,
    FITLINE_TABLE_LATEX, /* needs the package booktabs */
    FITLINE_TABLE_HTML,  /* a fragment of a page */
    FITLINE_TABLE_CSV    /* with every digit */
} fitline_table_format;

typedef struct {
    fitline_table_format format;
    int digits; /* significant ones; 0: 3 side by side, and 4 for one model's tables */
    fitline_run run;
    /* The rest is only for models side by side. */
    bool effects; /* show the average marginal effects, in place of the coefficients */
    bool stars;
    const double *star_levels; /* the falling p-values below which each star is given */
    size_t star_count;         /* 0: under `stars`, 0.05, 0.01 and 0.001 */
    /* Each is a coefficient, a term, or a pattern with * for any text. Rows follow the order of `keep`. */
    fitline_texts keep, drop;
    fitline_texts rename; /* "OLD=NEW", for a coefficient, a part of one, a response or an absorbed factor */
    fitline_texts names;  /* one for each model; none: (1), (2), ... */
} fitline_table_options;

/* Writes models side by side, with a column for each response of each model or group. FITLINE_JSON gives
 * their whole summaries, in place of a table in the options' format. */
FITLINE_API fitline_status fitline_models_write(const fitline_model *const *models, size_t count,
                                                const fitline_table_options *options, fitline_format format,
                                                const fitline_writer *writer, fitline_error *error);

/* Writes one model's coefficients, and any effects, test and analysis of variance. As text this is
 * fitline_model_write, and as CSV it is fitline_model_write_csv. */
FITLINE_API fitline_status fitline_model_write_tables(const fitline_model *model,
                                                      const fitline_table_options *options,
                                                      const fitline_writer *writer, fitline_error *error);

#endif
