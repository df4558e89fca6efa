/* The solver of a penalised likelihood, for any source of rows:
 *
 *     minimise deviance / 2n + lambda (r |b|_1 + (1 - r) |b|^2 / 2), with the intercepts free.
 *
 * It is the proximal Newton method: each step is the elastic net's solver on the information. The model of
 * all the rows and that without each fold move together, so that one pass gives the gradients of them all,
 * and each sums its information again only when its steps are slow. It keeps its state from one lambda to the
 * next.
 *
 * A multinomial has a predictor for every class, so its likelihood must have no baseline. */
#ifndef FL_ESTIMATORS_GLM_PROXIMAL_H
#define FL_ESTIMATORS_GLM_PROXIMAL_H

#include "estimators/glm/likelihood/likelihood.h"
#include "estimators/penalty/net.h"

/* One model. Its arrays have a place for each column of each predictor, as its problem does. */
typedef struct {
    fl_problem problem; /* in standard units, once the intercepts are eliminated; their places hold zeros */
    fl_net net;
    double *pivot_rows; /* of the intercepts, as they were eliminated */
    double *point, *step, *gradient;
    double weight, unit; /* of its rows; and the information of a move by 1, for each of that */
    double deviance, size, length;
    double held_out_deviance; /* a mean; NaN for the first copy, and for a fold with no rows */
    bool is_stale, is_done;
} fl_proximal_copy;

typedef struct {
    fl_likelihood likelihood;
    double l1_ratio, lambda;
    size_t size, folds;       /* the latter may be lowered, to go on without them */
    fl_proximal_copy *copies; /* of all the rows, and then without each fold */
    fl_dd_array trials, matrix;
    double *reduced;
    int64_t iterations;
    bool converged; /* at every lambda so far */
} fl_proximal;

/* Starts at the model with no slopes, where the first copy's problem gives the least lambda that keeps it
 * there. The likelihood must have been surveyed, and have its folds. */
fitline_status fl_proximal_create(fl_arena *arena, const fl_likelihood *likelihood, double l1_ratio,
                                  bool is_standardized, size_t folds, fl_proximal **out,
                                  fitline_error *error);

/* `is_final` asks for every digit of the coefficients. */
fitline_status fl_proximal_solve(fl_proximal *p, double lambda, bool is_final, fitline_error *error);

/* Drops the folds, and moves to a point that the first copy had before. */
fitline_status fl_proximal_return_to(fl_proximal *p, const double *point, fitline_error *error);

/* One predictor's coefficients in the user's units, from a copy's point. */
void fl_proximal_restate(const fl_proximal *p, const double *point, size_t predictor,
                         fl_dd_array coefficients);

/* A pass with the statistics, at the first copy's point. */
fitline_status fl_proximal_measure(fl_arena *arena, fl_proximal *p, fl_glm_sums *sums, fitline_error *error);

#endif
