/* What cost, descend and minimize share: their options, and what they do with an objective. */
#ifndef CLI_SEARCH_H
#define CLI_SEARCH_H

#include "command.h"
#include "fitline.h"

typedef struct {
    int cost, gradient; /* choices */
    const char *where, *method, *start, *trace, *compare;
    cli_list at, grid;
    cli_number h, rate, momentum, probe, tolerance, spread;
    cli_count steps, batch, starts, log_every;
    bool explain, maximize, nesterov, in_order;
} cli_search_options;

#define CLI_SEARCH(field) offsetof(cli_search_options, field)

/* Rows for the commands' tables. The words of a choice are in the order of the library's enumerators. */
/* clang-format off */
#define CLI_COST_OPTIONS \
    {"cost", "mse|sse|half-mse|mae", CLI_CHOICE, CLI_SEARCH(cost), "default mse"}, \
    {"where", "CONDITION", CLI_CONDITIONS, CLI_SEARCH(where), "use only the rows that match (repeatable)"}
#define CLI_POINT_OPTIONS \
    {"at", "POINT", CLI_LIST, CLI_SEARCH(at), "the value and gradient at x=1,y=2 or 1,2 (repeatable)"}, \
    {"explain", NULL, CLI_FLAG, CLI_SEARCH(explain), "with --at: show the chain rule, node by node"}, \
    {"grid", "LOW:HIGH:STEP", CLI_LIST, CLI_SEARCH(grid), "try every point; one for each coordinate"}
#define CLI_GRADIENT_OPTIONS \
    {"gradient", "auto|forward|central", CLI_CHOICE, CLI_SEARCH(gradient), "exact, or by differences"}, \
    {"h", "SIZE", CLI_NUMBER, CLI_SEARCH(h), "the step of the differences; default 0.01"}, \
    {"maximize", NULL, CLI_FLAG, CLI_SEARCH(maximize), "look for the highest value"}
#define CLI_STEP_OPTIONS \
    {"method", "NAME", CLI_WORD, CLI_SEARCH(method), \
     "gd (default), sgd, adagrad, rmsprop, adam, lbfgs, coordinate, neighbours, axes"}, \
    {"rate", "RATE", CLI_NUMBER, CLI_SEARCH(rate), "the learning rate; without it, the minimum is reached unaided"}, \
    {"momentum", "SHARE", CLI_NUMBER, CLI_SEARCH(momentum), "of each step that carries on, such as 0.9"}, \
    {"nesterov", NULL, CLI_FLAG, CLI_SEARCH(nesterov), "Nesterov's momentum"}, \
    {"probe", "SIZE", CLI_NUMBER, CLI_SEARCH(probe), "the stride of neighbours and axes"}, \
    {"start", "POINT", CLI_TEXT, CLI_SEARCH(start), "x=1,y=2 or 1,2; default all zeros"}, \
    {"starts", "N", CLI_COUNT, CLI_SEARCH(starts), "try N more at random, and list the distinct minima"}, \
    {"spread", "SIZE", CLI_NUMBER, CLI_SEARCH(spread), "how far those lie from --start; default 5 times its size, or 5"}, \
    {"steps", "N", CLI_COUNT, CLI_SEARCH(steps), "exactly N updates, or epochs of batches"}, \
    {"tolerance", "SIZE", CLI_NUMBER, CLI_SEARCH(tolerance), "else stop this near the minimum; default 1e-8"}, \
    {"compare", "LIST", CLI_WORD, CLI_SEARCH(compare), "with --plot: more runs, such as 0.1,0.5,adam:0.05"}, \
    {"trace", "FILE", CLI_TEXT, CLI_SEARCH(trace), "write every step as CSV"}, \
    {"log-every", "N", CLI_COUNT, CLI_SEARCH(log_every), "print a line every N steps"}
/* clang-format on */

/* Refuses options that contradict one another, before any data is read. Returns an exit status. */
int cli_check_search(const cli_call *call);

/* Evaluates the points, searches the grid or descends, as the options ask. Returns an exit status. */
int cli_search(const cli_call *call, fitline_objective *objective);

#endif
