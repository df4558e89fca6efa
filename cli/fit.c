#include <string.h>

#include "estimators.h"
#include "plot.h"
#include "results.h"

typedef struct {
    const char *weights, *where, *report, *residuals, *by;
    int errors;
    cli_list clusters;
    cli_count lags;
    bool diagnostics, csv;
    cli_estimator_options estimator;
    cli_result_options results;
} fit_options;

static const cli_option options[] = {
    {"weights", "COLUMN", CLI_TEXT, offsetof(fit_options, weights), "weighted least squares"},
    {"where", "CONDITION", CLI_CONDITIONS, offsetof(fit_options, where),
     "keep only the rows that match (repeatable)"},
    {"se", "classical|hc0|hc1|hc2|hc3|newey-west", CLI_CHOICE, offsetof(fit_options, errors),
     "the kind of standard errors"},
    {"lags", "N", CLI_COUNT, offsetof(fit_options, lags), "of newey-west; by default chosen from the data"},
    {"cluster", "COLUMN", CLI_LIST, offsetof(fit_options, clusters),
     "clustered errors; twice for two-way clusters"},
    {"diagnostics", NULL, CLI_FLAG, offsetof(fit_options, diagnostics),
     "add tests of the residuals, and VIFs"},
    {"residuals", "FILE", CLI_TEXT, offsetof(fit_options, residuals),
     "write each row's residual and influence as CSV"},
    {"by", "COLUMN", CLI_TEXT, offsetof(fit_options, by), "one fit for each group"},
    {"csv", NULL, CLI_FLAG, offsetof(fit_options, csv),
     "with --by: a CSV table of every group's coefficients"},
    {"report", "FILE.html", CLI_TEXT, offsetof(fit_options, report), "a page with the fit and its residuals"},
    CLI_ESTIMATOR_OPTIONS(fit_options),
    CLI_RESULT_OPTIONS(fit_options),
    {0},
};

static fitline_fit_options fitting_options(const cli_call *call) {
    const fit_options *given = call->own;
    fitline_fit_options fitting = cli_solving_options(call, &given->results);
    fitting.weights = given->weights;
    fitting.where = given->where;
    fitting.inference.errors = (fitline_errors)given->errors;
    fitting.inference.fixed_lags = given->lags.is_given;
    fitting.inference.lags = given->lags.value;
    fitting.inference.diagnostics = given->diagnostics;
    for (size_t i = 0; i < given->clusters.count; i++)
        fitting.inference.clusters[i] = given->clusters.items[i];
    return fitting;
}

static bool is_robust(const fit_options *given) {
    return given->errors > FITLINE_CLASSICAL || given->clusters.count > 0;
}

static int check_combinations(const cli_call *call) {
    const fit_options *given = call->own;
    const cli_result_options *results = &given->results;
    const struct {
        const char *first, *second;
        bool clash;
    } pairs[] = {
        {"--by", "--save", given->by && results->save},
        {"--by", "--save-moments", given->by && results->save_moments},
        {"--by", "--residuals", given->by && given->residuals},
        {"--by", "--report", given->by && given->report},
        {"--by", "--plot", given->by && call->plot.path},
        {"--csv", "--json", given->csv && call->common.json},
        {"--csv", "--test", given->csv && results->test},
        {"--csv", "--anova", given->csv && results->anova},
        {"--csv", "--covariance", given->csv && results->covariance},
        {"--csv", "--diagnostics", given->csv && given->diagnostics},
    };
    for (size_t i = 0; i < CLI_LENGTH(pairs); i++)
        if (pairs[i].clash)
            return cli_wrong_call("%s does not combine with %s", pairs[i].first, pairs[i].second);
    if (given->csv && !given->by)
        return cli_wrong_call("--csv needs --by");
    if (given->clusters.count > 2)
        return cli_wrong_call("--cluster may be given once or twice");
    const char *outputs[] = {results->save, results->save_moments, given->report, call->plot.path};
    for (size_t i = 0; given->residuals && i < CLI_LENGTH(outputs); i++)
        if (outputs[i] && strcmp(outputs[i], given->residuals) == 0)
            return cli_wrong_call("--residuals needs a file of its own");
    if (given->residuals && strcmp(given->residuals, "-") == 0)
        return cli_wrong_call("--residuals needs a file, as the summary goes to standard output");
    return cli_check_output(call, given->residuals);
}

static int check_estimator(const fit_options *given) {
    const cli_result_options *results = &given->results;
    const char *estimator = cli_estimator_flag(&given->estimator);
    const struct {
        const char *name;
        bool is_given;
    } others[] = {
        {"--by", given->by != NULL},
        {"--save-moments", results->save_moments != NULL},
        {"--level", results->level.is_given && given->estimator.penalty},
    };
    for (size_t i = 0; estimator && i < CLI_LENGTH(others); i++)
        if (others[i].is_given)
            return cli_wrong_call("%s does not combine with %s", estimator, others[i].name);
    return cli_check_estimator(&given->estimator);
}

static int open_data(const cli_call *call, const char *formula, fitline_data **data) {
    const fit_options *given = call->own;
    fitline_csv_options reading;
    int status = cli_csv_options(call, &reading);
    if (status != CLI_DONE)
        return status;
    reading.reread |= cli_estimator_flag(&given->estimator) || is_robust(given) || given->diagnostics ||
                      given->residuals || given->report || call->plot.path ||
                      (formula && strchr(formula, '|'));
    size_t first_file = formula != NULL;
    fitline_error error;
    return cli_exit_status(fitline_data_from_files(call->operands.items + first_file,
                                                   call->operands.count - first_file, &reading, data, &error),
                           &error);
}

static int fit_groups(const cli_call *call, const char *formula, fitline_data *data) {
    const fit_options *given = call->own;
    fitline_fit_options fitting = fitting_options(call);
    fitline_groups *groups;
    fitline_error error;
    fitline_status status = fitline_fit_groups(formula, given->by, data, &fitting, &groups, &error);
    if (status != FITLINE_OK)
        return cli_exit_status(status, &error);
    status = given->csv
                 ? fitline_groups_write_csv(groups, &call->run, &cli_standard_output, &error)
                 : fitline_groups_write(groups, call->format, &call->run, &cli_standard_output, &error);
    int exit_status =
        status == FITLINE_OK && fflush(stdout) != 0 ? cli_fail_to_write() : cli_exit_status(status, &error);
    for (size_t i = 0; !call->common.quiet && fitline_groups_warning(groups, i); i++)
        cli_warning(fitline_groups_warning(groups, i));
    fitline_groups_destroy(groups);
    return exit_status;
}

static int fit_data(const cli_call *call, const char *formula, fitline_data *data, fitline_model **model) {
    const fit_options *given = call->own;
    fitline_fit_options fitting = fitting_options(call);
    if (cli_estimator_flag(&given->estimator))
        return cli_fit_estimator(call, &given->estimator, formula, data, &fitting, model);
    fitline_error error;
    if (!given->results.save_moments)
        return cli_exit_status(fitline_fit(formula, data, &fitting, model, &error), &error);
    fitline_moments *moments;
    if (is_robust(given) || given->lags.is_given || given->diagnostics)
        return cli_wrong_call(
            "--save-moments does not combine with --se, --cluster or --diagnostics, which need the rows");
    fitline_status gathered = fitline_moments_create(formula, &fitting, &moments, &error);
    if (gathered == FITLINE_OK)
        gathered = fitline_moments_add(moments, data, &call->run, &error);
    int status = cli_exit_status(gathered, &error);
    if (status == CLI_DONE)
        status = cli_solve_moments(call, &given->results, moments, model);
    fitline_moments_destroy(moments);
    return status;
}

static int fit_whole(const cli_call *call, const char *formula, fitline_data *data) {
    const fit_options *given = call->own;
    fitline_model *model = NULL;
    int status = fit_data(call, formula, data, &model);
    if (status == CLI_DONE)
        status = cli_save_residuals(call, given->residuals, model, data);
    if (status == CLI_DONE)
        status = cli_deliver_model(call, &given->results, model);
    if (status == CLI_DONE)
        status = cli_draw_fit(call, given->report, model, data);
    status = cli_convergence_status(status, model);
    fitline_model_destroy(model);
    return status;
}

static int run(const cli_call *call) {
    const fit_options *given = call->own;
    const cli_list *operands = &call->operands;
    size_t first_file = cli_starts_with_formula(operands);
    if (first_file == operands->count)
        return cli_wrong_call("fit needs a file, or - for standard input: fitline fit [FORMULA] FILE...");
    const char *formula = first_file ? operands->items[0] : NULL;
    fitline_data *data = NULL;
    int status = check_estimator(given);
    if (status == CLI_DONE)
        status = check_combinations(call);
    if (status == CLI_DONE)
        status = cli_check_result_options(call, &given->results);
    if (status == CLI_DONE)
        status = cli_check_report(call, given->report);
    if (status == CLI_DONE)
        status = open_data(call, formula, &data);
    if (status == CLI_DONE)
        status = given->by ? fit_groups(call, formula, data) : fit_whole(call, formula, data);
    fitline_data_destroy(data);
    return status;
}

const cli_command cli_fit = {
    .name = "fit",
    .operands = "[FORMULA] FILE...",
    .summary = "solve a linear model and report on it",
    .examples = "  fitline fit data.csv                                the last column on all the others\n"
                "  fitline fit 'price ~ area + town' homes.csv\n"
                "  fitline fit 'log(price) ~ poly(area, 2) * town' 2023.csv.gz 2024.csv.gz --json\n"
                "  fitline fit 'y ~ . - id' data.csv --weights w --where 'year >= 2020 & kind != \"test\"'\n"
                "  fitline fit 'wage ~ tenure + factor(year) | worker' panel.csv --cluster firm\n"
                "  fitline fit 'sales ~ price' sales.csv --by shop --csv\n"
                "  fitline fit 'y ~ .' data.csv --penalty lasso --lambda cv --plot path.png\n"
                "  fitline fit 'price ~ area' homes.csv --loss quantile --tau 0.1,0.5,0.9\n"
                "  cat data.csv | fitline fit 'y ~ x' - --save model.json\n",
    .options = options,
    .options_size = sizeof(fit_options),
    .reads_files = true,
    .draws = true,
    .run = run,
};
