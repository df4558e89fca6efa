#include <stdlib.h>

#include "command.h"

static int score(const cli_call *call, const fitline_model *model, fitline_data *data) {
    size_t count = fitline_model_response_count(model);
    fitline_score *scores = calloc(count, sizeof *scores);
    if (!scores)
        return cli_out_of_memory();
    fitline_error error;
    fitline_status status = fitline_model_score(model, data, &call->settings.run, scores, &error);
    if (status == FITLINE_OK)
        status = fitline_scores_write(scores, count, call->format, &cli_standard_output, &error);
    free(scores);
    return status == FITLINE_OK && fflush(stdout) != 0 ? cli_fail_to_write()
                                                       : cli_exit_status(status, &error);
}

static int run(const cli_call *call) {
    const fitline_texts *operands = &call->operands;
    if (operands->count < 2)
        return cli_wrong_call("score needs a model and a file: fitline score MODEL FILE...");
    fitline_error error;
    fitline_model *model = NULL;
    fitline_data *data = NULL;
    int status = cli_exit_status(fitline_model_load(operands->items[0], &model, &error), &error);
    if (status == CLI_DONE)
        status = cli_open_files(call, operands->items + 1, operands->count - 1, &data);
    if (status == CLI_DONE)
        status = score(call, model, data);
    fitline_data_destroy(data);
    fitline_model_destroy(model);
    return status;
}

const cli_command cli_score = {
    .name = "score",
    .operands = "MODEL FILE...",
    .summary = "measure a saved model on new data: RMSE, MAE and R squared",
    .examples = "  fitline fit 'price ~ area + town' train.csv --save model.json\n"
                "  fitline score model.json test.csv\n",
    .run = run,
};
