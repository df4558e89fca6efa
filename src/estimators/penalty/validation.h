/* Cross-validation, for formulas and arrays alike: the error on each fold of the path that is fitted without
 * it, and the lambda that this favours. */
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
    const fl_problem *whole; /* the problem of all rows */
    /* Results, in the user's units. */
    double *errors;             /* mean squared: for each fold, one for each lambda */
    double *means, *std_errors; /* of those, for each lambda */
    size_t best;                /* the lambda of the least mean */
    size_t simplest;            /* the first within a standard error of that */
    double least;               /* that mean in the problem's units, which cannot overflow */
    bool is_still_falling;      /* at the last lambda */
    double gap;                 /* the largest that fell short, or 0 */
    bool needs_exact_sums;
} fl_validation;

fitline_status fl_validate(fl_arena *arena, fl_validation *validation, fitline_error *error);

/* Its last step, for errors that were found another way. The means must be zeros. */
void fl_choose_lambda(fl_validation *validation, size_t folds);

#define FL_STILL_FALLING "the least lambda that was tried is the best; a smaller one may be better"

/* Evenly spaced in the logarithm, from `first` to exp(log_depth) times that. */
void fl_space_lambdas(double first, double log_depth, size_t count, double *lambdas);

#endif
