/* The maximum of a likelihood, over the rows that are not separated. */
#ifndef FL_ESTIMATORS_GLM_MAXIMUM_H
#define FL_ESTIMATORS_GLM_MAXIMUM_H

#include "estimators/glm/likelihood/factor.h"
#include "estimators/glm/newton.h"
#include "optimize/search/lbfgs.h"

typedef struct {
    fl_arena arena;
    fl_likelihood likelihood; /* a copy, which gains the separator */
    fl_glm_factor *design;    /* of the rows, or a sample of them, under their own weights: it has the rank */
    fl_glm_factor *factor;    /* at the point; NULL while the steps still use the design's */
    bool *is_dropped;         /* by the rank of the design, or with the rows that are separated */
    fl_dd_array point;
    fl_glm_sums sums; /* at the point */
    int64_t iterations;
    bool converged;
    bool is_on_boundary; /* of the range of the means */
    bool is_all_separated;

    /* What the steps share. */
    fl_newton newton;
    fl_glm_pass pass; /* the last trial */
    fl_arena sums_arena;
    size_t sample_step;
    fl_dd_array step;
    double design_unit;       /* the information of a move by 1, in the design's factor */
    double information_scale; /* from the rows that the factor is of to those of the gradient */
    double *whitened, *former_whitened, *whitened_step, *origin;
    double last_move; /* the furthest that a step moved any row, when that was last measured; 0 before */
    fitline_objective whitened_space; /* only its size, for the memory */
    fl_lbfgs memory;                  /* corrects the factor while that is used again */
} fl_maximum;

/* One block in so many gives the design's rank and cross-products; 1 if no sample would repay. */
size_t fl_design_step(const fl_likelihood *likelihood);

/* `is_omitted` marks parameters that stay 0, and may be NULL. The likelihood must have been surveyed. The
 * caller frees the result with fl_owner_destroy. */
fitline_status fl_maximize(const fl_likelihood *likelihood, const bool *is_omitted, fl_maximum **out,
                           fitline_error *error);

/* separation.c: the `examine` of a maximum's Newton iteration. With a verdict of FL_UNBOUNDED it has left the
 * separated rows out, and dropped the parameters that only they determined. */
fitline_status fl_examine_separation(void *maximum, bool is_settled, fl_verdict *verdict,
                                     fitline_error *error);

#endif
