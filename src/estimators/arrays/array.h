/* Reading the caller's arrays. */
#ifndef FL_ESTIMATORS_ARRAYS_ARRAY_H
#define FL_ESTIMATORS_ARRAYS_ARRAY_H

#include "linalg/matrix.h"

fitline_status fl_array_check(const fitline_array *array, const char *name, fitline_error *error);

const void *fl_array_at(const fitline_array *array, size_t row, size_t column);
double fl_array_get(const fitline_array *array, size_t row, size_t column);
/* Some of its columns. */
fitline_array fl_array_part(const fitline_array *array, size_t first, size_t columns);

static inline size_t fl_array_cell_bytes(const fitline_array *array) {
    return array->type == FITLINE_FLOAT ? sizeof(float) : sizeof(double);
}

static inline bool fl_array_is_by_rows(const fitline_array *array) {
    return !array->starts && array->column_stride == 1 && array->row_stride >= (ptrdiff_t)array->columns &&
           array->columns > 1;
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

/* A checked copy. */
fitline_status fl_array_load(fl_arena *arena, const fl_engine *engine, const fitline_array *array,
                             const char *name, fl_matrix *out, fitline_error *error);

#endif
