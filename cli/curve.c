#include "estimators.h"
#include "plot.h"
#include "results.h"

typedef struct {
    const char *start, *weights, *where;
    int errors;
    cli_result_options results;
} curve_options;

static const cli_option options[] = {
    {"start", "POINT", CLI_TEXT, offsetof(curve_options, start),
     "the parameters' first values; by default they are found from the data"},
    {"weights", "COLUMN", CLI_TEXT, offsetof(curve_options, weights), "weighted least squares"},
    {"where", "CONDITION", CLI_CONDITIONS, offsetof(curve_options, where),
     "keep only the rows that match (repeatable)"},
    {"se", "classical|hc0|hc1|hc2|hc3|newey-west", CLI_CHOICE, offsetof(curve_options, errors),
     "the kind of standard errors"},
    {"test", "'a = b, c = 0'", CLI_EQUATIONS, offsetof(curve_options, results.test),
     "test equations in the parameters jointly"},
    {"level", "0.95", CLI_NUMBER, offsetof(curve_options, results.level), "the confidence level"},
    {"save", "FILE", CLI_TEXT, offsetof(curve_options, results.save),
     "save the model, for 'fitline predict'"},
    {0},
};

static int fit(const cli_call *call, fitline_data **data, fitline_model **model) {
    const curve_options *given = call->own;
    fitline_csv_options reading;
    int status = cli_csv_options(call, &reading);
    if (status != CLI_DONE)
        return status;
    reading.reread = true;
    fitline_fit_options fitting = cli_solving_options(call, &given->results);
    fitting.method = (fitline_method_options){.name = "curve", .start = given->start};
    fitting.weights = given->weights;
    fitting.where = given->where;
    fitting.inference.errors = (fitline_errors)given->errors;
    fitline_error error;
    fitline_status outcome =
        fitline_data_from_files(call->operands.items + 1, call->operands.count - 1, &reading, data, &error);
    if (outcome == FITLINE_OK)
        outcome = fitline_fit(call->operands.items[0], *data, &fitting, model, &error);
    return cli_exit_status(outcome, &error);
}

static int run(const cli_call *call) {
    const curve_options *given = call->own;
    if (call->operands.count < 2)
        return cli_wrong_call("curve needs a formula and a file: fitline curve 'Y ~ EXPRESSION' FILE");
    fitline_data *data = NULL;
    fitline_model *model = NULL;
    int status = cli_check_result_options(call, &given->results);
    if (status == CLI_DONE)
        status = fit(call, &data, &model);
    if (status == CLI_DONE)
        status = cli_deliver_model(call, &given->results, model);
    if (status == CLI_DONE)
        status = cli_draw_fit(call, NULL, model, data);
    status = cli_convergence_status(status, model);
    fitline_model_destroy(model);
    fitline_data_destroy(data);
    return status;
}

const cli_command cli_curve = {
    .name = "curve",
    .operands = "'Y ~ EXPRESSION' FILE...",
    .summary = "least squares that is not linear in its parameters",
    .examples =
        "  fitline curve 'rate ~ top * dose / (half + dose)' assay.csv\n"
        "  fitline curve 'log(y) ~ a + b * exp(-k * t)' decay.csv --start a=0,b=1,k=0.5 --plot fit.png\n",
    .options = options,
    .options_size = sizeof(curve_options),
    .reads_files = true,
    .draws = true,
    .run = run,
};
