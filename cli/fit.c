/* fitline fit and fitline curve: the two commands that fit a formula to files. */
#include "plot.h"
#include "results.h"

static int gather_moments(const cli_call *call, const char *formula, fitline_data *data,
                          fitline_moments **moments) {
    fitline_error error;
    fitline_status status = fitline_moments_create(formula, &call->settings.fit, moments, &error);
    if (status == FITLINE_OK)
        status = fitline_moments_add(*moments, data, &call->settings.run, &error);
    return status == FITLINE_OK ? cli_save_moments(call, *moments) : cli_exit_status(status, &error);
}

/* Moments that were gathered to be saved spare the fit a pass, if they are enough for it. */
static int fit_data(const cli_call *call, const char *formula, fitline_data *data, fitline_model **model) {
    fitline_moments *moments = NULL;
    fitline_error error;
    int status = call->shown->save_moments ? gather_moments(call, formula, data, &moments) : CLI_DONE;
    if (status == CLI_DONE && moments && !call->settings.needs_rows)
        status = cli_solve_moments(call, moments, model);
    else if (status == CLI_DONE)
        status = cli_exit_status(fitline_fit(formula, data, &call->settings.fit, model, &error), &error);
    fitline_moments_destroy(moments);
    return status;
}

static int fit_and_deliver(const cli_call *call, const char *formula, fitline_data *data) {
    fitline_model *model = NULL;
    int status = fit_data(call, formula, data, &model);
    if (status == CLI_DONE)
        status = cli_save_residuals(call, model, data);
    if (status == CLI_DONE)
        status = cli_save_fixed_effects(call, model);
    if (status == CLI_DONE)
        status = cli_deliver_model(call, model);
    if (status == CLI_DONE)
        status = cli_draw_fit(call, model, data);
    status = cli_convergence_status(status, model);
    fitline_model_destroy(model);
    return status;
}

static int run_fit(const cli_call *call) {
    bool has_formula = cli_starts_with_formula(&call->operands);
    if (call->operands.count == has_formula)
        return cli_wrong_call("fit needs a file, or - for standard input: fitline fit [FORMULA] FILE...");
    return cli_use_files(call, has_formula, fit_and_deliver);
}

static int run_curve(const cli_call *call) {
    if (call->operands.count < 2)
        return cli_wrong_call("curve needs a formula and a file: fitline curve 'Y ~ EXPRESSION' FILE");
    return cli_use_files(call, true, fit_and_deliver);
}

const cli_command cli_fit = {
    .name = "fit",
    .operands = "[FORMULA] FILE...",
    .summary = "solve a linear model and report on it",
    .examples = "  fitline fit data.csv                                the last column on all the others\n"
                "  fitline fit 'price ~ area + town' homes.csv\n"
                "  fitline fit 'log(price) ~ poly(area, 2) * town' 2023.csv.gz 2024.csv.gz --json\n"
                "  fitline fit 'y ~ . - id' data.csv --weights w --where 'year >= 2020 & kind != \"test\"'\n"
                "  fitline fit 'wage ~ tenure | worker + firm + year' panel.csv --cluster firm\n"
                "  fitline fit 'sales ~ income | shop | price ~ cost' sales.csv --se hc1\n"
                "  fitline fit 'sales ~ price' sales.csv --by shop --csv\n"
                "  fitline fit 'y ~ .' data.csv --penalty lasso --lambda cv --plot path.png\n"
                "  fitline fit 'price ~ area' homes.csv --loss quantile --tau 0.1,0.5,0.9\n"
                "  cat data.csv | fitline fit 'y ~ x' - --save model.json\n",
    .run = run_fit,
};

const cli_command cli_curve = {
    .name = "curve",
    .operands = "'Y ~ EXPRESSION' FILE...",
    .summary = "least squares that is not linear in its parameters",
    .examples =
        "  fitline curve 'rate ~ top * dose / (half + dose)' assay.csv\n"
        "  fitline curve 'log(y) ~ a + b * exp(-k * t)' decay.csv --start a=0,b=1,k=0.5 --plot fit.png\n",
    .run = run_curve,
};
