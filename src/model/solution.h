/* A model's coefficients, and the factor of their covariance. Everything is in the units of the user's data.
 */
#ifndef FL_MODEL_SOLUTION_H
#define FL_MODEL_SOLUTION_H

#include "formula/design.h"

/* Norms, not sums of squares, which overflow sooner. */
typedef struct {
    const char *label;
    fl_dd_array coefficients; /* 0 where a column is dropped, and after the last */
    double residual_norm;
    double explained_norm;    /* beyond the intercept, if there is one */
    double residual_low_word; /* of the norm; not saved */
    double between_norm;      /* what an absorbed factor explains alone; not saved */
} fl_response_fit;

typedef enum {
    FL_ASSURED,
    FL_NEEDS_RESIDUALS,  /* the sums were rounded, and only the residual norms are in doubt */
    FL_NEEDS_REFINEMENT, /* some columns nearly cancel */
    FL_NEEDS_EXACT_SUMS  /* a shift is far larger than the rows that count */
} fl_assurance;

typedef struct {
    fl_coding coding;
    size_t column_count, response_count;
    const char **names;
    bool has_intercept;
    const char *offset_label; /* or NULL */
    bool *is_dropped;
    /* Lower triangular. Its kept rows make a matrix M with M'M the inverse of X'WX. The row of a dropped
     * column is the combination of columns that is zero on the data, to within its entry in `slack`. */
    fl_dd_array inverse_factor;
    size_t stride;
    double *slack;
    /* For each column and response, what rounding may have changed, as a share of what earlier columns leave
     * of it. NULL in a loaded model. */
    double *error_bounds;
    fl_response_fit *responses;
    int64_t rows, incomplete;
    double log_weights;
    fl_assurance assurance;
} fl_solution;

/* Sizes a solution for a design, and allocates all but its root. */
fitline_status fl_solution_init(fl_arena *arena, const fl_design *design, fl_solution *solution,
                                fitline_error *error);

/* Warns with `message` and the names of the columns that are marked, if there are any. */
void fl_warn_of_columns(const fl_solution *solution, const bool *is_marked, const char *message,
                        fl_warnings *warnings);

#endif
