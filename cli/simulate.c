/* fitline simulate */
#include "command.h"
#include "fitline_descent.h"

enum { DEFAULT_ROWS = 100, MOST_DIGITS = 17 };

typedef struct {
    cli_count rows, digits;
} simulate_options;

static const cli_option options[] = {
    {"rows", "N", CLI_COUNT, offsetof(simulate_options, rows), "default 100"},
    {"digits", "N", CLI_COUNT, offsetof(simulate_options, digits),
     "significant digits to write; default all"},
    {0},
};

static int run(const cli_call *call) {
    const simulate_options *own = call->own;
    if (own->digits.is_given && (own->digits.value < 1 || own->digits.value > MOST_DIGITS))
        return cli_wrong_call("--digits takes a number from 1 to %d", MOST_DIGITS);
    fitline_simulation simulation = {
        .definitions = call->operands.items,
        .count = call->operands.count,
        .rows = own->rows.is_given ? own->rows.value : DEFAULT_ROWS,
        .seed = (uint64_t)call->common.seed.value,
        .digits = (int)own->digits.value,
        .run = {.threads = call->run.threads, .instructions = call->run.instructions}};
    fitline_error error;
    return cli_exit_status(fitline_simulate(&simulation, call->format, &cli_standard_output, &error), &error);
}

const cli_command cli_simulate = {
    .name = "simulate",
    .operands = "DEFINITION...",
    .summary = "make data whose truth is known",
    .examples = "  fitline simulate 'x = normal(0, 1)' 'y = 2.5 + 4*x + normal(0, 0.5)' --rows 100 --seed 1\n"
                "  fitline simulate 't = row/10' 'y = sin(t) + uniform(-0.1, 0.1)' --digits 4\n"
                "  fitline simulate 'g = choice(\"a\", \"b\")' 'y = normal(3 * (g == \"b\"), 1)'\n",
    .options = options,
    .options_size = sizeof(simulate_options),
    .run = run,
};
