/* The part of a penalised problem that is an operator on the caller's matrix. Its X is that less `centres`,
 * times `scales`, and the rows' shares of the weight are applied as it is read. */
#ifndef FL_ESTIMATORS_PENALTY_OPERATOR_PROBLEM_H
#define FL_ESTIMATORS_PENALTY_OPERATOR_PROBLEM_H

#include "estimators/penalty/problem.h"
#include "linalg/operator.h"

struct fl_operator_problem {
    fl_operator op;
    const fitline_array *columns; /* a sparse matrix by columns, if the penalty has a kink */
    const double *shares, *tested_shares;
    bool are_equal, has_intercept;
    double *y;
    double *centres, *scales;
    double tolerance;          /* a slope counts as 0 within this share of the norm of y */
    double *residuals;         /* of every row, from the last call of fl_operator_slopes */
    double *vector, *products; /* scratch */
};

/* X'(y - X point), and the squares of those residuals. `point` may be NULL for zeros. */
fitline_status fl_operator_slopes(const fl_problem *problem, const double *point, double *slopes,
                                  double *squares, fitline_error *error);
/* X'X vector */
fitline_status fl_operator_gram_times(const fl_problem *problem, const double *vector, double *out,
                                      fitline_error *error);

#endif
