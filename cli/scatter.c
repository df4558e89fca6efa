/* fitline plot */
#include "plot.h"

static int run(const cli_call *call) {
    bool has_formula = cli_starts_with_formula(&call->operands);
    if (call->operands.count == has_formula)
        return cli_wrong_call("plot needs a formula and a file, as in 'sales ~ temp' cafe.csv");
    return cli_use_files(call, has_formula, cli_plot_data);
}

const cli_command cli_plot = {
    .name = "plot",
    .operands = "FORMULA FILE...",
    .summary = "the data alone, with no line",
    .examples = "  fitline plot 'score ~ hours' study.csv                   on the terminal\n"
                "  fitline plot 'price ~ area + town' homes.csv --plot homes.png --plot-log y\n",
    .run = run,
};
