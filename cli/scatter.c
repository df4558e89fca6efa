/* fitline plot */
#include "plot.h"

static int run(const cli_call *call) {
    const fitline_texts *operands = &call->operands;
    size_t formulas = cli_starts_with_formula(operands);
    if (operands->count == formulas)
        return cli_wrong_call("plot needs a formula and a file, as in 'sales ~ temp' cafe.csv");
    fitline_data *data = NULL;
    int status = cli_open_files(call, operands->items + formulas, operands->count - formulas, &data);
    if (status == CLI_DONE)
        status = cli_plot_data(call, formulas ? operands->items[0] : NULL, data);
    fitline_data_destroy(data);
    return status;
}

const cli_command cli_plot = {
    .name = "plot",
    .operands = "FORMULA FILE...",
    .summary = "the data alone, with no line",
    .examples = "  fitline plot 'score ~ hours' study.csv                   on the terminal\n"
                "  fitline plot 'price ~ area + town' homes.csv --plot homes.png --plot-log y\n",
    .run = run,
};
