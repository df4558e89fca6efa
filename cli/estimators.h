/* The options of `fit` that choose a penalty or a loss. */
#ifndef CLI_ESTIMATORS_H
#define CLI_ESTIMATORS_H

#include "command.h"

typedef struct {
    int penalty, loss;
    const char *lambda, *fold_column;
    cli_number l1_ratio;
    cli_count folds;
    bool no_standardize, one_se, path;
    cli_list taus;
} cli_estimator_options;

/* Rows for an option table whose struct has a cli_estimator_options named `estimator`. */
/* clang-format off */
#define CLI_ESTIMATOR_OPTIONS(type) \
    {"loss", "squared|absolute|quantile|huber", CLI_CHOICE, offsetof(type, estimator.loss), "what to make least"}, \
    {"tau", "0.5", CLI_LIST, offsetof(type, estimator.taus), "the quantile; several as 0.1,0.5,0.9"}, \
    {"penalty", "ridge|lasso|elastic-net", CLI_CHOICE, offsetof(type, estimator.penalty), "shrink the coefficients"}, \
    {"lambda", "VALUE|cv", CLI_WORD, offsetof(type, estimator.lambda), "the penalty's strength; default cv"}, \
    {"l1-ratio", "0.5", CLI_NUMBER, offsetof(type, estimator.l1_ratio), "the lasso's share of an elastic net"}, \
    {"folds", "10", CLI_COUNT, offsetof(type, estimator.folds), "of cross-validation, dealt by --seed"}, \
    {"fold-column", "COLUMN", CLI_TEXT, offsetof(type, estimator.fold_column), "take the folds from a column"}, \
    {"one-se", NULL, CLI_FLAG, offsetof(type, estimator.one_se), "the largest lambda within an error of the best"}, \
    {"path", NULL, CLI_FLAG, offsetof(type, estimator.path), "add the path down to a given lambda"}, \
    {"no-standardize", NULL, CLI_FLAG, offsetof(type, estimator.no_standardize), "penalise unscaled coefficients"}
/* clang-format on */

/* "--penalty" or "--loss" if one of them asks for other than least squares; else NULL. */
const char *cli_estimator_flag(const cli_estimator_options *options);

/* These return exit statuses. */
int cli_check_estimator(const cli_estimator_options *options);
int cli_fit_estimator(const cli_call *call, const cli_estimator_options *options, const char *formula,
                      fitline_data *data, const fitline_fit_options *common, fitline_model **model);
/* `status`, unless that is success and a solver stopped short. */
int cli_convergence_status(int status, const fitline_model *model);

#endif
