/* What `fit` and `merge` do with their results. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "command.h"

typedef struct {
    cli_number level;
    const char *save, *save_moments, *test;
    bool covariance, anova;
} cli_result_options;

/* Rows for an option table whose struct has a cli_result_options named `results`. */
#define CLI_RESULT_OPTIONS(type)                                                                             \
    {"level", "0.95", CLI_NUMBER, offsetof(type, results.level), "the confidence level"},                    \
        {"test", "'a = b, c = 0'", CLI_EQUATIONS, offsetof(type, results.test),                              \
         "test equations in the coefficients jointly (repeatable)"},                                         \
        {"covariance", NULL, CLI_FLAG, offsetof(type, results.covariance),                                   \
         "add the covariance of the estimates"},                                                             \
        {"anova", NULL, CLI_FLAG, offsetof(type, results.anova), "add the sequential analysis of variance"}, \
        {"save", "FILE", CLI_TEXT, offsetof(type, results.save), "save the model, for 'fitline predict'"}, { \
        "save-moments", "FILE", CLI_TEXT, offsetof(type, results.save_moments),                              \
            "save the moments, for 'fitline merge'"                                                          \
    }

/* The part of the library's options that moments can answer. */
fitline_fit_options cli_solving_options(const cli_call *call, const cli_result_options *options);

/* These return exit statuses. */
int cli_check_level(cli_number level);
int cli_check_result_options(const cli_call *call, const cli_result_options *options);
/* Saves the moments if asked to, and solves them. */
int cli_solve_moments(const cli_call *call, const cli_result_options *options, const fitline_moments *moments,
                      fitline_model **model);
/* Saves the model if asked to, and prints it and its warnings. */
int cli_deliver_model(const cli_call *call, const cli_result_options *options, const fitline_model *model);

/* Writes a file of the fit's residuals, if `path` is not NULL. */
int cli_save_residuals(const cli_call *call, const char *path, const fitline_model *model,
                       fitline_data *data);

#endif
