#include "estimators.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SQUARED = 1, ABSOLUTE, QUANTILE, HUBER };
enum { RIDGE = 1, LASSO, ELASTIC_NET };
enum { TAU_ROOM = 100 };

const char *cli_estimator_flag(const cli_estimator_options *options) {
    if (options->penalty)
        return "--penalty";
    return options->loss > SQUARED ? "--loss" : NULL;
}

int cli_check_estimator(const cli_estimator_options *o) {
    bool validates = o->penalty && (!o->lambda || strcmp(o->lambda, "cv") == 0);
    const char *validation = o->penalty ? "--lambda cv" : "--penalty";
    const struct {
        const char *option, *needed;
        bool lacks;
    } needs[] = {
        {"--tau", "--loss quantile", o->taus.count && o->loss != QUANTILE},
        {"--penalty", "the squared --loss", o->penalty && o->loss > SQUARED},
        {"--lambda", "--penalty", o->lambda && !o->penalty},
        {"--path", "--penalty", o->path && !o->penalty},
        {"--no-standardize", "--penalty", o->no_standardize && !o->penalty},
        {"--l1-ratio", "--penalty elastic-net", o->l1_ratio.is_given && o->penalty != ELASTIC_NET},
        {"--folds", validation, o->folds.is_given && !validates},
        {"--fold-column", validation, o->fold_column && !validates},
        {"--one-se", validation, o->one_se && !validates},
        {"--folds", "a number, 2 or more",
         o->folds.is_given && (o->folds.value < 2 || o->folds.value > INT_MAX)},
    };
    for (size_t i = 0; i < CLI_LENGTH(needs); i++)
        if (needs[i].lacks)
            return cli_wrong_call("%s needs %s", needs[i].option, needs[i].needed);
    return CLI_DONE;
}

static int fit_penalized(const cli_call *call, const cli_estimator_options *given, const char *formula,
                         fitline_data *data, const fitline_fit_options *common, fitline_model **model) {
    fitline_method_options options = {.name = given->penalty == LASSO ? "lasso" : "elastic-net",
                                      .fixed_lambda = given->lambda && strcmp(given->lambda, "cv") != 0,
                                      .l1_ratio = given->l1_ratio.value,
                                      .no_standardize = given->no_standardize,
                                      .path = given->path || call->plot.path,
                                      .one_se = given->one_se,
                                      .folds = (int)given->folds.value,
                                      .fold_column = given->fold_column,
                                      .seed = (uint64_t)call->common.seed.value};
    if (given->penalty == RIDGE || (given->l1_ratio.is_given && given->l1_ratio.value == 0))
        options.name = "ridge";
    if (options.fixed_lambda) {
        char *end;
        options.lambda = strtod(given->lambda, &end);
        if (end == given->lambda || *end)
            return cli_wrong_call("--lambda takes a number or cv, not '%s'", given->lambda);
    }
    fitline_error error;
    fitline_fit_options fitting = *common;
    fitting.method = options;
    return cli_exit_status(fitline_fit(formula, data, &fitting, model, &error), &error);
}

static int read_taus(const char *text, double *taus, size_t *count) {
    for (const char *rest = text; *count < TAU_ROOM;) {
        char *end;
        taus[(*count)++] = strtod(rest, &end);
        if (end == rest || (*end && *end != ','))
            return cli_wrong_call("--tau takes numbers such as 0.9 or 0.1,0.5,0.9, not '%s'", text);
        if (!*end)
            break;
        rest = end + 1;
    }
    return CLI_DONE;
}

int cli_fit_estimator(const cli_call *call, const cli_estimator_options *given, const char *formula,
                      fitline_data *data, const fitline_fit_options *common, fitline_model **model) {
    if (given->penalty)
        return fit_penalized(call, given, formula, data, common, model);
    double taus[TAU_ROOM];
    static const char *const names[] = {[ABSOLUTE] = "absolute", [QUANTILE] = "quantile", [HUBER] = "huber"};
    fitline_fit_options options = *common;
    options.method = (fitline_method_options){.name = names[given->loss], .taus = taus};
    for (size_t i = 0; i < given->taus.count; i++)
        if (read_taus(given->taus.items[i], taus, &options.method.tau_count) != CLI_DONE)
            return CLI_WRONG_CALL;
    fitline_error error;
    return cli_exit_status(fitline_fit(formula, data, &options, model, &error), &error);
}

int cli_convergence_status(int status, const fitline_model *model) {
    const fitline_estimate *estimate;
    for (size_t r = 0; status == CLI_DONE && (estimate = fitline_model_estimate(model, r)); r++)
        if (!estimate->converged)
            return CLI_NOT_CONVERGED;
    return status;
}
