/* Least squares that is not linear in its parameters. */
#ifndef FL_CURVE_H
#define FL_CURVE_H

#include "base/names.h"
#include "expr/program.h"
#include "linalg/sweep.h"

/* A part with no parameter that may be infinite, such as log(dose). */
typedef struct {
    const char *text;
    fl_program program; /* its inputs are numbered as the curve's */
} fl_derived_column;

/* The parts of the expression that hold no parameter are computed once, as columns. */
typedef struct {
    fl_syntax syntax;
    fl_names parameters;
    double *start;
    fl_program program;          /* its inputs are the parameters, and then those columns */
    const char *columns_formula; /* its responses are the response and the columns that are read */
    fl_derived_column *derived;  /* these follow them */
    size_t read_count, derived_count, column_count; /* the first and the last count the response */
} fl_curve;

/* expression.c. It must not move. */
fitline_status fl_curve_read(fl_arena *arena, const char *formula, const fitline_curve_options *options,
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

/* A copy of `rows` that has at most `count` of them, evenly spread. It shares the sweep and the scales. */
fitline_status fl_curve_sample(fl_arena *arena, const fl_curve_rows *rows, size_t count,
                               fl_curve_rows *sample, fitline_error *error);

#endif
