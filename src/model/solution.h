/* A model's coefficients and their covariance, in the units of the user's data.
 *
 * For every estimator the covariance of a response's coefficients is s^2 M'BM. M is the inverse Cholesky
 * factor of X'WX, where X is the design or a curve's Jacobian; s is the error scale; and the meat B is the
 * covariance in the basis of orthonormal columns, which loses nothing to scale or to collinearity. */
#ifndef FL_MODEL_SOLUTION_H
#define FL_MODEL_SOLUTION_H

#include "linalg/arrowhead.h"
#include "linalg/matrix.h"
#include "model/family.h"
#include "model/level_scores.h"

typedef struct {
    /* A row for each column. `hi` is NULL for the identity, and holds NaN if B has no meaning. `lo` is NULL
     * unless variances cancel in it by more than doubles allow. */
    fl_dd_array matrix;
    size_t stride;
    const fl_arrowhead *layout;
    const fl_level_scores *between; /* gives the entries between levels; NULL if they are zero */
} fl_meat;

/* Not of an entry that `between` gives. */
static inline fl_dd fl_meat_at(const fl_meat *meat, size_t row, size_t column) {
    if (fl_is_off_block(meat->layout, row, column))
        return fl_dd_of(0);
    size_t at = fl_symmetric_index(meat->layout, meat->stride, row, column);
    return (fl_dd){meat->matrix.hi[at], meat->matrix.lo ? meat->matrix.lo[at] : 0};
}

/* It holds norms, not sums of squares, which overflow sooner. */
typedef struct {
    const char *label;
    size_t variable;          /* of the schema: the response less the offset */
    fl_dd_array coefficients; /* 0 where a column is dropped, and after the last */
    double residual_norm;
    double explained_norm; /* of least squares: beyond the intercept, if there is one */
    double total_norm;     /* of other estimators that have an R squared: the response about its centre */
    double error_scale;    /* NaN if there is no covariance */
    fl_meat meat;
    int64_t lags;                /* of Newey-West */
    const double *std_errors;    /* in place of the covariance, which files of version 1 may lack; or NULL */
    fitline_estimate statistics; /* the estimator's own; `method` is NULL under least squares */
    /* With instruments, more norms: of the response less the intercept or the absorbed effects; of the
     * residuals along the instruments; and of what the first stages' residuals explain beside the terms, and
     * leave. */
    struct {
        double within_norm, projected_norm, control_norm, controlled_norm;
    } instrumented;
    /* Under separation, and else NULL: the direction in which the likelihood rises for ever, and the terms
     * that only the rows that it moves would determine. */
    fl_dd_array separator;
    bool *is_infinite;
    /* These are not saved. */
    /* Where the first pass gave them: each cluster's sum of scores, over the residual norm. */
    const double *cluster_scores;
    size_t scored_clusters;
    const double *inverse_bread; /* in the meat's basis and layout; NULL for the identity */
    double residual_low_word;    /* of the norm */
    double between_norm;         /* what the absorbed factors explain alone */
    const double *deviations;    /* with a path: the predictors' standard deviations */
} fl_response_fit;

typedef enum {
    FL_ASSURED,
    FL_NEEDS_RESIDUALS,  /* the sums were rounded, and only the residual norms are inexact */
    FL_NEEDS_REFINEMENT, /* some columns nearly cancel */
    FL_NEEDS_EXACT_SUMS  /* a shift is far larger than the rows that count */
} fl_assurance;

/* What a caller needs of the inverse factor. */
typedef enum {
    FL_ANY_FORM,      /* an arrowhead, where a factor has many levels; or with surplus columns */
    FL_DUMMIES_BLOCK, /* the same, but the block of an arrowhead has a factor's dummies alone */
    FL_TRIANGULAR     /* in the order of the columns */
} fl_factor_form;

typedef struct {
    fl_coding coding;
    size_t column_count, response_count;
    const char **names;
    bool has_intercept;
    const char *offset_label; /* or NULL */
    bool *is_dropped;
    size_t undetermined; /* of a curve: by how many its parameters outnumber what the data tells apart */
    /* Lower triangular; `hi` is NULL if the estimator has none. Its kept rows make M. The row of a dropped
     * column is the combination of columns that is zero on the data, to within its entry in `slack`. */
    fl_dd_array inverse_factor;
    size_t stride;
    /* Not NULL if the terms of a factor with many levels were eliminated first. The inverse factor is then
     * triangular in that order, and an arrowhead. No column of its block is dropped. */
    const fl_arrowhead *layout;
    /* The last columns of a fit with far more columns than rows are all dropped, and have no stored rows.
     * Each has a column here: its multiples of the columns before the first of them. Its own multiple is 1.
     */
    fl_matrix surplus;
    double *slack;
    /* For each column and response, what rounding may have changed, as a share of what earlier columns leave
     * of it. NULL where that is not known, as in a loaded model. */
    double *error_bounds;
    /* With instruments, M is that of the first stages' fitted values, and the coefficients go on with zeros
     * for the instruments' columns. `whitening` then has, for each kept column, the combination of all those
     * columns that is its row of M times the fitted values, and a zero. Else its `hi` is NULL. */
    size_t instrument_columns;
    fl_dd_array whitening;
    fl_response_fit *responses;
    int64_t rows, incomplete;
    double log_weights;
    fl_assurance assurance;
    /* Of a generalised linear model; else the family is NULL. */
    const fl_glm_family *family;
    fl_link link;
    fl_level_list classes; /* of a response that is a factor, with the baseline first */
    /* Of a multinomial: the meat of all its responses, with the columns of each in turn. Their own meats are
     * its diagonal blocks. `hi` is NULL if it was not saved. */
    fl_meat class_meat;
    double log_likelihood;
    int64_t parameters;                     /* that were estimated, over all the classes */
    const fitline_anova_row *deviance_rows; /* if they were asked for, with no tests; they are not saved */
    size_t deviance_row_count;
} fl_solution;

static inline size_t fl_design_width_of(const fl_solution *solution) {
    return solution->column_count + solution->instrument_columns;
}

/* How many responses share one likelihood, and so one meat. */
static inline size_t fl_joint_responses(const fl_solution *solution) {
    return fl_is_multinomial(solution->family) ? solution->response_count : 1;
}

/* The responses that have scores of their own. The first class of a multinomial has those of them all. */
static inline size_t fl_scored_responses(const fl_solution *solution) {
    return solution->response_count / fl_joint_responses(solution);
}

static inline size_t fl_joint_columns(const fl_solution *solution) {
    return fl_joint_responses(solution) * solution->column_count;
}

static inline bool fl_is_estimated(const fl_solution *solution, const fl_response_fit *fit, size_t column) {
    return !solution->is_dropped[column] && !(fit->is_infinite && fit->is_infinite[column]);
}

static inline size_t fl_first_surplus(const fl_solution *solution) {
    return solution->column_count - solution->surplus.columns;
}

/* The stored row of the inverse factor that has a column's diagonal entry. A surplus column has none. */
static inline fl_dd_array fl_factor_row(const fl_solution *solution, size_t column) {
    return fl_dd_from(solution->inverse_factor, fl_stored_row(solution->layout, column) * solution->stride);
}

/* How many places of that row may be other than zero, for a column of the border. */
static inline size_t fl_factor_row_length(const fl_solution *solution, size_t column) {
    return solution->layout ? solution->column_count : column + 1;
}

static inline fl_dd fl_factor_entry(const fl_solution *solution, size_t row, size_t column) {
    size_t first = fl_first_surplus(solution);
    if (row >= first)
        return fl_dd_of(column < first ? fl_matrix_column(&solution->surplus, row - first)[column]
                                       : row == column);
    const fl_arrowhead *layout = solution->layout;
    bool is_zero =
        fl_is_in_block(layout, row) && (column > row || layout->levels[column] != layout->levels[row]);
    return is_zero ? fl_dd_of(0) : fl_dd_get(fl_factor_row(solution, row), column);
}

/* The statistics of an estimate that are doubles, for whatever walks them all; a NULL key ends the table. */
typedef struct {
    const char *key;
    size_t offset;
} fl_statistic_key;

extern const fl_statistic_key fl_estimate_keys[];

static inline double *fl_estimate_statistic(const fitline_estimate *estimate, const fl_statistic_key *key) {
    return (double *)((char *)estimate + key->offset);
}

/* Sizes a solution for a design, and allocates all but its inverse factor. */
fitline_status fl_solution_init(fl_arena *arena, const fl_design *design, fl_solution *solution,
                                fitline_error *error);

/* Puts so many copies of each response in its place, as several quantiles need. */
fitline_status fl_solution_repeat(fl_arena *arena, fl_solution *solution, size_t copies,
                                  fitline_error *error);

size_t fl_count_kept(const fl_solution *solution);
size_t fl_count_kept_in_border(const fl_solution *solution);

/* A meat of zeros. A failure is recorded in the arena. */
fl_meat fl_meat_create(fl_arena *arena, const fl_arrowhead *layout, size_t columns, bool has_low_words);

/* Makes the first response's meat, which is of all the classes, the `class_meat`, and gives each its block.
 */
fitline_status fl_share_class_meat(fl_arena *arena, fl_solution *solution, fitline_error *error);

/* Refuses a fit that has left the range of doubles. */
fitline_status fl_check_coefficients(const fl_solution *solution, size_t response, fitline_error *error);
fitline_status fl_fail_out_of_range(const fl_solution *solution, size_t column, fitline_error *error);

#define FL_DROPPED_COLUMNS "not estimated, being empty, constant or a linear combination of earlier terms"
#define FL_NEARLY_DEPENDENT_COLUMNS                                                                          \
    "nearly a linear combination of earlier terms, so that small changes in the data move the estimates far"

/* Warns with `message` and the names of the columns that are marked, if there are any. */
void fl_warn_of_columns(const fl_solution *solution, const bool *is_marked, const char *message,
                        fl_warnings *warnings);

#endif
