/* Columns in memory, and what computes on them. */
#ifndef FL_LINALG_MATRIX_H
#define FL_LINALG_MATRIX_H

#include "base/vectors.h"
#include "kernels/dense_kernels.h"
#include "platform/parallel.h"

typedef struct {
    const fl_kernels *kernels;
    const fl_dense_kernels *dense;
    fitline_run run;
} fl_engine;

fitline_status fl_engine_create(const fitline_run *run, fl_engine *engine, fitline_error *error);
/* Asks the caller's progress function whether to go on. Only on the calling thread. */
fitline_status fl_engine_poll(const fl_engine *engine, fitline_error *error);
/* Works `count` things in parallel, `each` to a task, with no commits. */
fitline_status fl_engine_share(const fl_engine *engine,
                               fitline_status (*work)(void *context, const fl_task *task,
                                                      fitline_error *error),
                               void *context, size_t count, size_t each, fitline_error *error);

/* Column by column; each is padded with zeros to a multiple of FL_QUANTISED_LANES rows. */
typedef struct {
    size_t rows, columns, stride;
    double *cells;
    /* Sparse columns, of which a row has at most one. If there are any, two more arrays follow the others. */
    size_t levels;
} fl_matrix;

enum { FL_LEVEL_ARRAYS = 2 };

fitline_status fl_matrix_create(fl_arena *arena, size_t rows, size_t columns, fl_matrix *matrix,
                                fitline_error *error);

static inline double *fl_matrix_column(const fl_matrix *matrix, size_t column) {
    return matrix->cells + column * matrix->stride;
}

static inline fl_matrix fl_matrix_part(const fl_matrix *matrix, size_t first, size_t columns) {
    return (fl_matrix){matrix->rows, columns, matrix->stride, fl_matrix_column(matrix, first), 0};
}

static inline size_t fl_row_at(const fitline_rows *rows, size_t place) {
    return rows->indices ? (size_t)rows->indices[place] : rows->first + place;
}

static inline fitline_rows fl_rows_part(const fitline_rows *rows, size_t first, size_t count) {
    return (fitline_rows){rows->indices ? rows->indices + first : NULL, rows->first + first, count};
}

/* The error for a value that is not finite. */
fitline_status fl_refuse_cell(const char *name, double value, size_t row, size_t column,
                              fitline_error *error);

/* Each row's sparse column, and its entry there, which is 0 if it has none. */
static inline double *fl_matrix_levels(const fl_matrix *matrix) {
    return fl_matrix_column(matrix, matrix->columns);
}

static inline double *fl_matrix_level_entries(const fl_matrix *matrix) {
    return fl_matrix_column(matrix, matrix->columns + 1);
}

/* Takes the last arrays of a new matrix as those of so many levels. */
static inline void fl_matrix_set_levels(fl_matrix *matrix, size_t levels) {
    matrix->columns -= levels ? FL_LEVEL_ARRAYS : 0;
    matrix->levels = levels;
}

/* out -= the sparse columns times their terms, over `count` rows from `first`. */
void fl_matrix_subtract_levels(const fl_matrix *matrix, const double *terms, size_t first, size_t count,
                               double *out);

/* The last column, less the others and the levels times the point. */
void fl_find_matrix_residuals(const fl_matrix *matrix, const double *point, double *out);

/* A copy of the listed rows. */
fitline_status fl_matrix_take(fl_arena *arena, const fl_matrix *from, const size_t *rows, size_t count,
                              fl_matrix *out, fitline_error *error);

/* Adds to an upper triangle the rounded products of `count` columns: those listed, or if that is NULL the
 * first. `scratch` has room for as many pointers. */
void fl_matrix_add_products(const fl_engine *engine, const fl_matrix *matrix, const size_t *listed,
                            size_t count, const double **scratch, double *sums, size_t stride);

/* out -= matrix point, reading only the columns that count. */
void fl_subtract_fit(const fl_engine *engine, const fl_matrix *matrix, const double *point, double *out);

/* Copies the upper triangle to the lower. */
void fl_square_mirror(double *square, size_t size, size_t stride);

static inline double fl_smaller(double a, double b) {
    return a < b ? a : b;
}

/* A power of two near the magnitude, to scale by without rounding; 1 for 0. */
static inline double fl_unit_near(double magnitude) {
    return magnitude == 0 ? 1 : ldexp(1, ilogb(fmin(fmax(fabs(magnitude), 0x1p-1000), 0x1p1000)));
}

#endif
