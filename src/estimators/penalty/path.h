/* One response's penalised fit: its path, its cross-validation and its coefficients. */
#ifndef FL_ESTIMATORS_PENALTY_PATH_H
#define FL_ESTIMATORS_PENALTY_PATH_H

#include "estimators/penalty/problem.h"
#include "model/model.h"

typedef struct {
    const fl_problem_source *source;
    const fl_engine *engine;
    const fitline_method_options *options; /* with `l1_ratio` settled */
    fitline_model *model;
    bool needs_exact_sums; /* a result: discard the fit, and gather again */
} fl_path_job;

enum { FL_PATH_POINTS = 100 };

/* The falling lambdas that the options ask for, given the problem at zero. Returns their count. */
size_t fl_plan_lambdas(const fl_problem *problem, const fitline_method_options *options, bool is_wide,
                       double lambdas[FL_PATH_POINTS]);

/* Fills the response's coefficients and estimate in the model. */
fitline_status fl_fit_path(fl_path_job *job, size_t response, fitline_error *error);

#endif
