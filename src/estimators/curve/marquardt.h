/* Levenberg-Marquardt on exact cross-products, plain or with variable projection. */
#ifndef FL_ESTIMATORS_CURVE_MARQUARDT_H
#define FL_ESTIMATORS_CURVE_MARQUARDT_H

#include "estimators/curve/jacobian.h"

typedef struct {
    double *point;
    fl_dd_array inverse_factor; /* of the weighted Jacobian's products, with rows of fl_matrix_stride */
    double squares;             /* in units; infinite if the start gives no finite value */
    size_t rank;
    int64_t iterations;
    bool converged;
} fl_curve_fit;

/* Starts from `fit->point`, which is taken to be near the end if `fit->converged` is set. */
fitline_status fl_curve_minimize(fl_arena *arena, fl_curve_rows *rows, fl_curve_fit *fit,
                                 fitline_error *error);

typedef struct fl_marquardt fl_marquardt;

/* The curve must be linear in the parameters that are marked. `rows` and `is_linear` are borrowed. */
fitline_status fl_marquardt_create(fl_arena *arena, fl_curve_rows *rows, const bool *is_linear,
                                   fl_marquardt **out, fitline_error *error);

/* Variable projection (Golub and Pereyra, with Kaufman's Jacobian): moves the nonlinear parameters for at
 * most so many steps, which may be 0, and solves for the linear ones at each. Sets the rows' scales. */
fitline_status fl_marquardt_project(fl_marquardt *solver, double *point, int most_steps, double *squares,
                                    fitline_error *error);

#endif
