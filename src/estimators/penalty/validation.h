/* The error on each fold of the path that is fitted without it. */
#ifndef FL_ESTIMATORS_PENALTY_VALIDATION_H
#define FL_ESTIMATORS_PENALTY_VALIDATION_H

#include "estimators/penalty/problem.h"

typedef struct {
    const fl_problem_source *source;
    const fl_engine *engine;
    size_t response;
    double l1_ratio;
    const double *lambdas;
    size_t count;
    /* Results. */
    double *errors; /* the caller's room: for each fold, one for each lambda, in the problems' units */
    double gap;     /* the largest */
    bool is_doubtful;
} fl_validation;

fitline_status fl_validate(fl_validation *validation, fitline_error *error);

#endif
