/* fitline cost and fitline descend: the two commands on a formula's cost. */
#include "search.h"

static int search_data(const cli_call *call, const char *formula, fitline_data *data) {
    fitline_cost_options options = call->settings.cost;
    const char *validate = call->settings.validate;
    fitline_objective *objective = NULL;
    fitline_error error;
    int status = validate ? cli_open_files(call, &validate, 1, &options.validation) : CLI_DONE;
    if (status == CLI_DONE)
        status =
            cli_exit_status(fitline_objective_from_data(formula, data, &options, &objective, &error), &error);
    if (status == CLI_DONE)
        status = cli_search(call, objective, data);
    fitline_objective_destroy(objective);
    fitline_data_destroy(options.validation);
    return status;
}

static int run_on_files(const cli_call *call) {
    bool has_formula = cli_starts_with_formula(&call->operands);
    if (call->operands.count == has_formula)
        return cli_wrong_call("a formula and a file are needed, as in 'sales ~ temp' cafe.csv");
    return cli_use_files(call, has_formula, search_data);
}

static int run_cost(const cli_call *call) {
    if (!call->settings.at.count && !call->settings.grid.count && !call->settings.no_search)
        return cli_wrong_call("cost needs coefficients: --at 2,3 (intercept first), or a --grid for each");
    return run_on_files(call);
}

const cli_command cli_cost = {
    .name = "cost",
    .operands = "FORMULA FILE...",
    .summary = "cost and gradient of given coefficients, or of a grid",
    .examples = "  fitline cost 'score ~ hours' study.csv --at 40,5 --at 35,6\n"
                "  fitline cost 'score ~ hours' study.csv --at 40,5 --explain\n"
                "  fitline cost 'score ~ hours' study.csv --cost mae --grid 30:50:1 --grid 0:10:0.5\n",
    .run = run_cost,
};

const cli_command cli_descend = {
    .name = "descend",
    .operands = "FORMULA FILE...",
    .summary = "fit by steps, and show the steps",
    .examples =
        "  fitline descend 'score ~ hours' study.csv\n"
        "  fitline descend 'score ~ hours' study.csv --rate 0.01 --momentum 0.9 --steps 200 --log-every 20\n"
        "  fitline descend 'score ~ hours' study.csv --standardize --rate 0.1 --steps 50 --save model.json\n"
        "  fitline descend 'y ~ poly(x, 9)' data.csv --holdout 0.3 --penalty ridge --lambda 0.01\n"
        "  fitline descend 'y ~ .' big.csv --method adam --batch 32 --rate 0.001 --steps 5 --seed 1\n",
    .run = run_on_files,
};
