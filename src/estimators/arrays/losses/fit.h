/* What the fits of a loss to arrays share: from a job to a solver, and from its point to the job's result. */
#ifndef FL_ESTIMATORS_ARRAYS_LOSSES_FIT_H
#define FL_ESTIMATORS_ARRAYS_LOSSES_FIT_H

#include "estimators/arrays/job.h"
#include "estimators/arrays/losses/solver.h"

/* Under a ridge the coefficients are a combination of the rows. So a wide X may give way to the square L with
 * L L' = X X', which has the same fits at the same penalties. It must not move. */
typedef struct {
    fl_job *job;
    fl_array_loss loss;
    fl_loss_solver solver;
    bool is_reduced;
    fl_updatable_cholesky factor; /* of the weighted and centred X X' */
    fl_operator whole;
    double *roots, *duals, *products;
    double scale; /* of X over that of the factor */
} fl_loss_fit;

/* Checks y, and reads it into the loss. */
fitline_status fl_loss_fit_read(fl_job *job, fl_loss_fit *fit, fitline_error *error);

/* Once the loss has been described. It starts where the options say, or else at these intercepts. */
fitline_status fl_loss_fit_begin(fl_loss_fit *fit, const double *intercepts, fitline_error *error);

/* Records the solver's point as the solutions from `first` on. */
fitline_status fl_loss_fit_record(fl_loss_fit *fit, size_t first, int64_t steps, fitline_error *error);

#endif
