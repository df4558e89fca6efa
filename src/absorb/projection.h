/* The absorbing step: the effects a of the levels that best fit each column z, from D'WD a = D'Wz.
 *
 * The largest factor is eliminated exactly. Conjugate gradients solve what remains in doubles, and its
 * residuals are found in double-double, so each round gains as many digits again. No step reads a row. */
#ifndef FL_ABSORB_PROJECTION_H
#define FL_ABSORB_PROJECTION_H

#include "absorb/preconditioner.h"

typedef struct {
    const fl_level_graph *graph;
    const fitline_run *run;
    const fl_kernels *kernels;
    const fl_level_table *sums;
    /* With several factors it has one column more than the rows do: effects that sum to 0 in every row, but
     * are otherwise random. With one factor it takes the place of the sums, but for the intercept's. */
    fl_level_table effects;
    fl_level_table residuals; /* of the equations, for the remaining levels */
    /* For each slot, as weighted norms over the rows: the error that is wanted, the error that is left, and
     * that of the column itself, which says what is rounding. */
    double *tolerances, *errors, *norms;
    bool is_current; /* clear it when the sums and the weights have changed */
    bool is_solved;
    bool is_rounded; /* the tolerances were so loose that the last residuals are in doubles */
    int64_t steps;
    fl_preconditioner preconditioner;
    double least_eigenvalue;
} fl_projection;

/* Of the random column. */
static inline size_t fl_null_slot(const fl_level_table *effects) {
    return effects->slots[effects->column_count - 1];
}

/* The effects live in `arena`, and all else in `scratch`. It must not move. */
fitline_status fl_projection_init(fl_projection *projection, fl_arena *arena, fl_arena *scratch,
                                  const fl_level_graph *graph, const fl_level_table *sums,
                                  const fitline_run *run, fitline_error *error);

/* Starts from the effects as they are, and leaves the first of each remaining factor in each component at 0.
 */
fitline_status fl_project(fl_projection *projection, fitline_error *error);

/* effects.c. Gives the random column its start. */
void fl_start_null_vector(const fl_projection *projection);
/* The weighted squares of the rows' sums of a value for each level. */
fitline_status fl_sum_squares_of_effects(const fl_projection *projection, const double *effects, double *sum,
                                         fitline_error *error);
/* Gives the singletons their effects. */
void fl_finish_effects(const fl_projection *projection);

#endif
