/* Reading the caller's arrays. A sparse one must have been checked and made canonical, and be by columns
 * wherever columns are picked from it or surveyed. It has no addresses for fl_array_at. */
#ifndef FL_LINALG_ARRAY_H
#define FL_LINALG_ARRAY_H

#include "linalg/sparse.h"

fitline_status fl_array_check(const fitline_array *array, const char *name, fitline_error *error);

const void *fl_array_at(const fitline_array *array, size_t row, size_t column);
double fl_array_get(const fitline_array *array, size_t row, size_t column);
/* Some of its columns. */
fitline_array fl_array_part(const fitline_array *array, size_t first, size_t columns);

static inline fitline_array fl_array_of(const fl_matrix *matrix) {
    return (fitline_array){.values = matrix->cells,
                           .rows = matrix->rows,
                           .columns = matrix->columns,
                           .row_stride = 1,
                           .column_stride = (ptrdiff_t)matrix->stride};
}

static inline size_t fl_array_cell_bytes(const fitline_array *array) {
    return array->type == FITLINE_FLOAT ? sizeof(float) : sizeof(double);
}

static inline bool fl_array_is_by_rows(const fitline_array *array) {
    return !array->starts && !fl_is_sparse(array) && array->column_stride == 1 &&
           array->row_stride >= (ptrdiff_t)array->columns && array->columns > 1;
}

/* Columns of doubles, `stride` apart. */
typedef struct {
    double *cells;
    size_t stride;
    /* Gets where each column lies, which may be in the array itself. If NULL, all are copied. */
    const double **columns;
} fl_array_block;

void fl_array_read(const fl_kernels *kernels, const fitline_array *array, fitline_rows rows,
                   fl_array_block out);
/* The same for the transpose: each row of the array becomes a column. */
void fl_array_read_across(const fl_kernels *kernels, const fitline_array *array, fl_array_block out);

/* Fails at the first value that is not finite. Else fills `largest`, unless it is NULL, for each column. */
fitline_status fl_array_survey(const fitline_array *array, const char *name, double *largest,
                               fitline_error *error);

/* Each column's mean and standard deviation, where the rows' shares add up to 1. A constant has exactly 0. */
fitline_status fl_array_describe(const fl_engine *engine, const fitline_array *array, const double *shares,
                                 double *means, double *deviations, fitline_error *error);

/* A checked copy. */
fitline_status fl_array_load(fl_arena *arena, const fl_engine *engine, const fitline_array *array,
                             const char *name, fl_matrix *out, fitline_error *error);

#endif
