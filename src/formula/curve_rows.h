/* A curve on a block of rows: its columns, its values, and its gradients, which are its design rows. */
#ifndef FL_FORMULA_CURVE_ROWS_H
#define FL_FORMULA_CURVE_ROWS_H

#include "formula/rows.h"

/* One thread's scratch space. Columns are `stride` apart, and padded with zeros. */
typedef struct {
    const fl_schema *schema;
    const fl_kernels *kernels;
    size_t stride;
    double *columns;  /* those that are read, and then those that are derived */
    double *jacobian; /* a column for each parameter */
    double *scratch, *ones;
    const double **inputs;
} fl_curve_reader;

/* A failure is recorded in the arena. */
fl_curve_reader fl_curve_reader_create(fl_arena *arena, const fl_reading *reading, size_t stride);

/* Fills the columns. A derived one may be infinite, but must be a number. */
fitline_status fl_read_curve_columns(const fl_curve_reader *reader, const fl_rows *rows,
                                     fitline_error *error);

/* From those columns, the values at a point, which must be finite, and the Jacobian if it is wanted. */
fitline_status fl_evaluate_curve(const fl_curve_reader *reader, const fl_rows *rows, const double *point,
                                 bool wants_jacobian, double *values, fitline_error *error);

#endif
