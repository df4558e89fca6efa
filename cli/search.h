/* What cost, descend and minimize do with an objective. */
#ifndef CLI_SEARCH_H
#define CLI_SEARCH_H

#include "command.h"

/* Evaluates the points, searches the grid or descends, as the options ask. `data` is that of a cost. Returns
 * an exit status. */
int cli_search(const cli_call *call, fitline_objective *objective, fitline_data *data);

#endif
