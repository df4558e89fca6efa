/* Newton's method with a line search, for any way of solving the weighted least-squares step. It sees no
 * coefficients: it decides how far to go, how much of the information to sum again, and when to stop. */
#ifndef FL_ESTIMATORS_GLM_NEWTON_H
#define FL_ESTIMATORS_GLM_NEWTON_H

#include "base/error.h"

typedef enum {
    FL_GRADIENT_ONLY, /* the last information serves again */
    FL_SAMPLED_INFORMATION,
    FL_FULL_INFORMATION,
    FL_FINAL_INFORMATION /* the expected one, with all that a model needs */
} fl_effort;

typedef enum { FL_UNDECIDED, FL_FINITE, FL_UNBOUNDED } fl_verdict;

typedef struct fl_newton fl_newton;
struct fl_newton {
    void *context;
    /* Sums the likelihood at the point plus `length` times the step. The deviance is infinite out of range.
     */
    fitline_status (*try_step)(void *context, double length, fl_effort effort, double *deviance,
                               fitline_error *error);
    /* Moves to the last trial and solves for the next step. Sets `decrement` and `unit`, and may clear
     * `may_sample` or lower `effort` if the information that was asked for was of no use. */
    fitline_status (*accept)(void *context, fl_newton *newton, fitline_error *error);
    /* Optional. Tells a minimum from a descent without end, when steps are negligible or do not shrink. */
    fitline_status (*examine)(void *context, bool is_settled, fl_verdict *verdict, fitline_error *error);

    double tolerance;     /* of the size of the last step */
    double far_deviance;  /* above this, longer steps are tried too; 0: never */
    int most_iterations;  /* 0: the usual */
    bool may_sample;      /* whether FL_SAMPLED_INFORMATION is on offer */
    bool is_cheap;        /* the information costs little more than the gradient */
    bool is_costly;       /* it costs several gradients, so it is summed again only when steps are slow */
    bool has_information; /* some is at hand for the first step; a run clears this */
    bool is_only_scoring; /* the information is not the curvature, so that fresh sums do not speed it up */
    bool only_approaches; /* it stops at any step within the tolerance, with no final information */

    /* Set by `accept`. A step's size is the root of decrement / unit: about how far it moves the predictor.
     */
    double decrement; /* the gradient times the step */
    double unit;      /* the information of a move by 1 */

    /* The state. */
    fl_effort effort;
    double deviance, size;
    double length; /* of the last step, as a share of Newton's */
    int64_t iterations;
    fl_verdict verdict; /* a result: FL_FINITE only if it converged */
};

/* From the point in hand, whose deviance must be finite; else that is all it finds. Unless `only_approaches`
 * is set or the verdict is FL_UNBOUNDED, it ends with the final information at the point. */
fitline_status fl_newton_run(fl_newton *newton, fitline_error *error);

#endif
