/* Shorthand for tests that fit models. */
#ifndef TEST_FITS_H
#define TEST_FITS_H

#include "support/check.h"

/* The text must outlive the table. */
fitline_data *csv_table(const char *text);
fitline_model *fit_table(const char *formula, fitline_data *data, const fitline_fit_options *options);
fitline_model *fit_csv(const char *formula, const char *text);

const fitline_coefficient *coefficient(const fitline_model *model, const char *term);

/* Every estimate, standard error and sigma, within a relative tolerance. Destroys both models. */
void expect_same_fit(fitline_model *got, fitline_model *want, double tolerance);

#endif
