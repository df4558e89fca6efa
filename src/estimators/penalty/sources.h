/* The sources of problems. Each lives in `arena`, borrows what it is made of, and takes its options and
 * sizes from `outline`. */
#ifndef FL_ESTIMATORS_PENALTY_SOURCES_H
#define FL_ESTIMATORS_PENALTY_SOURCES_H

#include "estimators/penalty/problem.h"
#include "moments/centred.h"

/* Matrices of cross-products that a fit needs besides those of its folds: of all rows, a problem, its factor.
 */
enum { FL_SOLVER_MATRICES = 3 };

/* All have the same exponents. */
typedef struct {
    fl_centred all;
    fl_centred *tested;  /* for each fold */
    fl_centred *trained; /* may be NULL; so may a fold's `sizes`, if its rows are all that are not tested */
} fl_split_moments;

fitline_status fl_source_of_moments(fl_arena *arena, fl_problem_source outline,
                                    const fl_split_moments *moments, const fl_problem_source **out,
                                    fitline_error *error);

typedef struct {
    fl_matrix x; /* which the source may overwrite */
    fl_matrix y;
    const double *weights;
    const fitline_split *splits; /* for each fold */
} fl_held_rows;

fitline_status fl_source_of_rows(fl_arena *arena, fl_problem_source outline, const fl_held_rows *rows,
                                 const fl_problem_source **out, fitline_error *error);

/* For one response, an intercept, weights above 0, and folds that list only their tested rows, in order. */
fitline_status fl_source_of_row_products(fl_arena *arena, const fl_engine *engine, fl_problem_source outline,
                                         const fl_held_rows *rows, const fl_problem_source **out,
                                         fitline_error *error);

typedef struct {
    fitline_array x;       /* if it is sparse, checked and canonical */
    fitline_array columns; /* the same by columns; needed only if it is sparse and the penalty has a kink */
    fl_matrix y;
    const double *weights; /* may be NULL */
    const fitline_split *splits;
    double tolerance; /* a slope counts as 0 within this share of the norm of y */
} fl_lent_rows;

/* A dense matrix is for coordinate descent alone. Its problem has `needs_exact_sums` set, and is of no use,
 * if a value is not finite or the products would lose digits. */
fitline_status fl_source_of_operator(fl_arena *arena, fl_problem_source outline, const fl_lent_rows *rows,
                                     const fl_problem_source **out, fitline_error *error);

#endif
