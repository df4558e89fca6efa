/* The working behind a value and its gradient, for someone who is learning it. */
#ifndef FL_OUTPUT_EXPLAIN_H
#define FL_OUTPUT_EXPLAIN_H

#include "optimize/objectives/objective.h"

/* The chain rule at `point`, node by node. A cost must have its rows. A failure is recorded in `out`. */
void fl_add_chain_rule(fl_text *out, const fitline_objective *objective, const double *point);

/* A squared cost as a polynomial in its coefficients; nothing for any other objective. */
void fl_add_quadratic(fl_text *out, const fitline_objective *objective);

#endif
