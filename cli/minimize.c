/* fitline minimize */
#include "search.h"

static int run(const cli_call *call) {
    if (call->operands.count != 1)
        return cli_wrong_call("minimize takes one expression, in quotes: fitline minimize '(x-2)^2 + y^2'");
    fitline_objective *objective;
    fitline_error error;
    int status = cli_exit_status(
        fitline_objective_from_expression(call->operands.items[0], &objective, &error), &error);
    if (status == CLI_DONE)
        status = cli_search(call, objective, NULL);
    fitline_objective_destroy(objective);
    return status;
}

const cli_command cli_minimize = {
    .name = "minimize",
    .operands = "EXPRESSION",
    .summary = "the same steps on any function of named variables",
    .examples = "  fitline minimize '(1-x)^2 + 100*(y-x^2)^2' --start=-1.2,1\n"
                "  fitline minimize '(x-2)^2/4' --rate 3 --start 2.23 --steps 10 --log-every 1\n"
                "  fitline minimize '(x^2+y-11)^2 + (x+y^2-7)^2' --starts 30\n"
                "  fitline minimize 'x*sin(y)' --at x=2,y=1 --explain\n"
                "  fitline minimize 'x^4 - 3*x^2 + x' --no-search --plot wells.png\n",
    .run = run,
};
