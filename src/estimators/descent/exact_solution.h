/* The exact minimum of a cost, and whether a descent is close enough to it. See finite_sum.h. */
#ifndef FL_ESTIMATORS_DESCENT_EXACT_SOLUTION_H
#define FL_ESTIMATORS_DESCENT_EXACT_SOLUTION_H

#include "optimize/objectives/finite_sum.h"

bool fl_has_exact_solution(const fitline_objective *objective);
void fl_exact_solution(const fitline_objective *objective, const double *point, double *solution,
                       double *value);
double fl_exact_solution_size(const fitline_objective *objective);
fl_evidence fl_compare_with_exact(const fitline_objective *objective, const fl_state *state,
                                  const double *move, double tolerance, double *scratch);
void fl_add_exact_verdict(fl_text *text, fl_evidence evidence, double tolerance);

#endif
