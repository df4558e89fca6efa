#include "command.h"

static int run(const cli_call *call) {
    const fitline_texts *operands = &call->operands;
    if (operands->count != 2)
        return cli_wrong_call(
            "test needs a model and a hypothesis, in quotes: fitline test MODEL 'a = b, c = 0'");
    fitline_error error;
    fitline_model *model;
    fitline_test_options options = {.level = call->settings.fit.level, .run = call->settings.run};
    fitline_status status = fitline_model_load(operands->items[0], &model, &error);
    if (status == FITLINE_OK)
        status = fitline_model_write_test(model, operands->items[1], &options, call->format,
                                          &cli_standard_output, &error);
    fitline_model_destroy(model);
    return cli_exit_status(status, &error);
}

const cli_command cli_test = {
    .name = "test",
    .operands = "MODEL HYPOTHESIS",
    .summary = "test a hypothesis on a saved model, or estimate a contrast",
    .examples =
        "  fitline fit 'price ~ area + I(area^2) + town' homes.csv --se hc3 --save model.json\n"
        "  fitline test model.json town                          all its coefficients at once\n"
        "  fitline test model.json 'town[Seoul] = town[Daegu]'\n"
        "  fitline test model.json '-area / (2 * I(area^2))'     the turning point, with an interval\n",
    .run = run,
};
