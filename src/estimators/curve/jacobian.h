/* A curve's residuals and Jacobian on rows in memory. */
#ifndef FL_ESTIMATORS_CURVE_JACOBIAN_H
#define FL_ESTIMATORS_CURVE_JACOBIAN_H

#include "formula/schema.h"
#include "linalg/sweep.h"

/* The curve on some rows: the response, the columns and, if `is_weighted`, the roots of the weights. */
typedef struct {
    const fl_program *program;
    size_t column_count; /* with the response */
    const fl_engine *engine;
    fl_matrix rows;
    bool is_weighted;
    size_t size;
    double unit;    /* of the residuals */
    double *scales; /* the units of the parameters */
    fl_sweep sweep;
} fl_curve_rows;

size_t fl_curve_scratch_columns(const fl_curve_rows *rows);
/* Leaves in the sweep's sums the cross-products of the Jacobian's columns and, last, the residual. */
fitline_status fl_curve_evaluate(fl_curve_rows *rows, const double *point, fitline_error *error);

/* A copy of `rows` that has at most `count` of them, evenly spread. It shares the sweep and the scales. */
fitline_status fl_curve_sample(fl_arena *arena, const fl_curve_rows *rows, size_t count,
                               fl_curve_rows *sample, fitline_error *error);

#endif
