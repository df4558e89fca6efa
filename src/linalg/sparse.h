/* The caller's sparse matrices, in compressed rows or columns. A line is one of whichever is compressed. */
#ifndef FL_LINALG_SPARSE_H
#define FL_LINALG_SPARSE_H

#include "linalg/matrix.h"

static inline bool fl_is_sparse(const fitline_array *a) {
    return a->sparse.offsets != NULL;
}

static inline size_t fl_line_count(const fitline_array *a) {
    return a->sparse.is_by_columns ? a->columns : a->rows;
}

static inline size_t fl_line_length(const fitline_array *a) {
    return a->sparse.is_by_columns ? a->rows : a->columns;
}

static inline size_t fl_integer_at(const void *integers, bool are_long, size_t at) {
    return are_long ? (size_t)((const int64_t *)integers)[at] : (size_t)((const int32_t *)integers)[at];
}

/* The place of the line's first entry. */
static inline size_t fl_line_start(const fitline_array *a, size_t line) {
    return fl_integer_at(a->sparse.offsets, a->sparse.has_long_indices, line);
}

static inline size_t fl_entry_index(const fitline_array *a, size_t entry) {
    return fl_integer_at(a->sparse.indices, a->sparse.has_long_indices, entry);
}

static inline double fl_entry_value(const fitline_array *a, size_t entry) {
    return a->type == FITLINE_FLOAT ? ((const float *)a->values)[entry] : ((const double *)a->values)[entry];
}

static inline size_t fl_entry_count(const fitline_array *a) {
    return fl_line_start(a, fl_line_count(a)) - fl_line_start(a, 0);
}

double fl_sparse_bytes(const fitline_array *a);

/* Checks the offsets, the indices and that every value is finite, and finds whether the indices of every line
 * rise. */
fitline_status fl_sparse_check(const fl_engine *engine, const fitline_array *a, const char *name,
                               bool *is_sorted, fitline_error *error);

/* Replaces a matrix whose indices do not rise by a copy, if a row holds a column twice or it is by columns.
 * The functions below need that, but for the products. */
fitline_status fl_sparse_make_canonical(fl_arena *arena, fitline_array *a, fitline_error *error);

/* The same matrix by columns, or by rows: itself if it is so already, or else a copy. */
fitline_status fl_sparse_orient(fl_arena *arena, const fitline_array *a, bool by_columns, fitline_array *out,
                                fitline_error *error);

/* If half the columns or more have no entry, it leaves those out and lists the others. If not, the list is
 * NULL. The values stay where they lie. */
fitline_status fl_sparse_drop_empty_columns(fl_arena *arena, fitline_array *a, const size_t **kept,
                                            fitline_error *error);

/* Into columns that are `stride` apart. */
void fl_sparse_read(const fitline_array *a, fitline_rows rows, double *cells, size_t stride);

/* Of each column, where the rows' shares add up to 1. */
fitline_status fl_sparse_describe(const fitline_array *a, const double *shares, double *means,
                                  double *deviations, fitline_error *error);

/* sums[i] += line `first + i` times the vector. */
void fl_sparse_add_dots(const fitline_array *a, size_t first, size_t count, const double *vector,
                        double *sums);
/* sums += line `first + i` times factors[i], and times the weights if there are any. */
void fl_sparse_add_lines(const fitline_array *a, size_t first, size_t count, const double *factors,
                         const double *weights, double *sums);

#endif
