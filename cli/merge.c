#include "results.h"

static int add_file(fitline_moments *total, const char *path) {
    fitline_error error;
    fitline_moments *more;
    fitline_status status = fitline_moments_load(path, &more, &error);
    if (status != FITLINE_OK)
        return cli_exit_status(status, &error);
    status = fitline_moments_merge(total, more, &error);
    fitline_moments_destroy(more);
    if (status == FITLINE_OK)
        return CLI_DONE;
    cli_error("cannot merge %s: %s", path, error.message);
    return CLI_FAILED;
}

static int run(const cli_call *call) {
    const fitline_texts *paths = &call->operands;
    if (paths->count == 0)
        return cli_wrong_call(
            "merge needs files from 'fitline fit --save-moments': fitline merge MOMENTS...");
    fitline_error error;
    fitline_moments *total = NULL;
    fitline_model *model = NULL;
    int status = cli_exit_status(fitline_moments_load(paths->items[0], &total, &error), &error);
    for (size_t i = 1; i < paths->count && status == CLI_DONE; i++)
        status = add_file(total, paths->items[i]);
    if (status == CLI_DONE)
        status = cli_save_moments(call, total);
    if (status == CLI_DONE)
        status = cli_solve_moments(call, total, &model);
    if (status == CLI_DONE)
        status = cli_deliver_model(call, model);
    status = cli_convergence_status(status, model);
    fitline_model_destroy(model);
    fitline_moments_destroy(total);
    return status;
}

const cli_command cli_merge = {
    .name = "merge",
    .operands = "MOMENTS...",
    .summary = "fit from moments saved by 'fit --save-moments'",
    .examples = "  fitline fit 'y ~ x + region' january.csv --save-moments january.json\n"
                "  fitline fit 'y ~ x + region' february.csv --save-moments february.json\n"
                "  fitline merge january.json february.json --save model.json\n",
    .run = run,
};
