#include <string.h>
#include <unistd.h>

#include "results.h"

typedef struct {
    const char *weights, *where;
    cli_result_options results;
} fit_options;

static const cli_option options[] = {
    {"weights", "COLUMN", CLI_TEXT, offsetof(fit_options, weights), "weighted least squares"},
    {"where", "CONDITION", CLI_TEXT, offsetof(fit_options, where), "keep only the rows that match"},
    CLI_RESULT_OPTIONS(fit_options),
    {0},
};

/* A file's name may hold a ~ too. One that is missing, before others, may be a formula that lacks it. */
static bool is_formula(const cli_list *operands) {
    const char *first = operands->items[0];
    if (strcmp(first, "-") == 0 || access(first, F_OK) == 0)
        return false;
    bool has_tilde =
        strchr(first + (first[0] != '\0'), '~') || strstr(first, "\u223c") || strstr(first, "\uff5e");
    return has_tilde || (operands->count > 1 && strpbrk(first, "=+~"));
}

static int fit_data(const cli_call *call, const char *formula, fitline_data *data, fitline_model **model) {
    const fit_options *given = call->own;
    fitline_fit_options fitting = {.weights = given->weights,
                                   .where = given->where,
                                   .level = given->results.level.value,
                                   .run = call->run};
    fitline_error error;
    if (!given->results.save_moments)
        return cli_exit_status(fitline_fit(formula, data, &fitting, model, &error), &error);
    fitline_moments *moments;
    fitline_status gathered = fitline_moments_create(formula, &fitting, &moments, &error);
    if (gathered == FITLINE_OK)
        gathered = fitline_moments_add(moments, data, &call->run, &error);
    int status = cli_exit_status(gathered, &error);
    if (status == CLI_DONE)
        status = cli_solve_moments(call, &given->results, moments, model);
    fitline_moments_destroy(moments);
    return status;
}

static int run(const cli_call *call) {
    const fit_options *given = call->own;
    const cli_list *operands = &call->operands;
    size_t first_file = operands->count > 0 && is_formula(operands);
    if (first_file == operands->count)
        return cli_wrong_call("fit needs a file, or - for standard input: fitline fit [FORMULA] FILE...");
    fitline_data *data = NULL;
    fitline_model *model = NULL;
    int status = cli_check_result_options(call, &given->results);
    if (status == CLI_DONE)
        status = cli_open_files(call, operands->items + first_file, operands->count - first_file, &data);
    if (status == CLI_DONE)
        status = fit_data(call, first_file ? operands->items[0] : NULL, data, &model);
    if (status == CLI_DONE)
        status = cli_deliver_model(call, &given->results, model);
    fitline_model_destroy(model);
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
                "  cat data.csv | fitline fit 'y ~ x' - --save model.json\n",
    .options = options,
    .options_size = sizeof(fit_options),
    .reads_files = true,
    .run = run,
};
