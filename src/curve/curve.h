/* Least squares that is not linear in its parameters. */
#ifndef FL_CURVE_H
#define FL_CURVE_H

#include "base/names.h"
#include "expr/program.h"
#include "linalg/sweep.h"

/* The parts of the expression that hold no parameter are computed once, as columns. */
typedef struct {
    fl_syntax syntax;
    fl_names parameters;
    double *start;
    fl_program program;          /* its inputs are the parameters, and then those columns */
    const char *columns_formula; /* has the response and those columns as its responses */
    size_t column_count;         /* with the response */
} fl_curve;

/* expression.c. It must not move. */
fitline_status fl_curve_read(fl_arena *arena, const char *formula, const char *start,
                             const fitline_data *data, fl_curve *curve, fitline_error *error);
/* A linear formula whose offset is the curve at the point. */
fitline_status fl_curve_as_offset(fl_arena *arena, const fl_curve *curve, const double *point,
                                  const char **formula, fitline_error *error);

/* The curve on some rows: the response, the columns and, if `is_weighted`, the roots of the weights. */
typedef struct {
    const fl_curve *curve;
    const fl_engine *engine;
    fl_matrix rows;
    bool is_weighted;
    size_t size;
    double unit;    /* of the residuals */
    double *scales; /* the units of the parameters */
    fl_sweep sweep;
} fl_curve_rows;

/* jacobian.c */
size_t fl_curve_scratch_columns(const fl_curve *curve);
/* Leaves in the sweep's sums the cross-products of the Jacobian's columns and, last, the residual. */
fitline_status fl_curve_evaluate(fl_curve_rows *rows, const double *point, fitline_error *error);

typedef struct {
    double *point;
    double *unit_errors; /* for a sigma of one unit; NaN unless the data determines every parameter */
    double squares;      /* in units; infinite if the start gives no finite value */
    size_t rank;
    int64_t iterations;
    bool converged;
} fl_curve_fit;

/* marquardt.c. Starts from `fit->point`, which is taken to be near the end if `fit->converged` is set. */
fitline_status fl_curve_minimize(fl_arena *arena, fl_curve_rows *rows, fl_curve_fit *fit,
                                 fitline_error *error);

#endif
