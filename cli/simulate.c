/* fitline simulate */
#include "plot.h"

static int run(const cli_call *call) {
    fitline_simulation simulation = call->settings.simulation;
    simulation.definitions = call->operands.items;
    simulation.count = call->operands.count;
    fitline_error error;
    fitline_status status = fitline_simulate(&simulation, call->format, &cli_standard_output, &error);
    return status == FITLINE_OK ? cli_plot_simulation(call, &simulation) : cli_exit_status(status, &error);
}

const cli_command cli_simulate = {
    .name = "simulate",
    .operands = "DEFINITION...",
    .summary = "make data whose truth is known",
    .examples = "  fitline simulate 'x = normal(0, 1)' 'y = 2.5 + 4*x + normal(0, 0.5)' --rows 100 --seed 1\n"
                "  fitline simulate 't = row/10' 'y = sin(t) + uniform(-0.1, 0.1)' --digits 4\n"
                "  fitline simulate 'g = choice(\"a\", \"b\")' 'y = normal(3 * (g == \"b\"), 1)'\n",
    .run = run,
};
