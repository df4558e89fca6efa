/* One search from one start: the state that the methods move and the drivers judge. */
#ifndef FL_OPTIMIZE_SEARCH_SEARCH_H
#define FL_OPTIMIZE_SEARCH_SEARCH_H

#include "base/vectors.h"
#include "optimize/objectives/finite_sum.h"
#include "optimize/search/recorder.h"

/* The options, checked and with their defaults filled in. */
typedef struct {
    fitline_descent_options options;
    const fl_method *method;
    const fl_descent_kernels *kernels;
    double step_work;     /* roughly the nanoseconds of one step */
    int64_t step_limit;   /* the steps asked for, or those after which to give up */
    bool has_usual_batch; /* sgd's one row, which was not asked for */
} fl_search_settings;

/* A search always goes down: under `maximize`, values and gradients are negated. */
typedef struct {
    fl_arena arena;
    const fitline_objective *objective;
    const fl_search_settings *settings;
    const fl_finite_sum *convex; /* the objective's table, if it has one and is being minimised */
    bool has_solution;           /* in that table */
    size_t size;
    fl_evaluator evaluator;
    fitline_gradient_options gradient_options;
    fl_recorder *recorder; /* may be NULL */
    fitline_error *error;

    fl_state now, trial;
    double first_value;
    double scale; /* the size of the start or of the solution, and at least 1 */
    int64_t steps;
    int escapes;           /* from maxima and saddles */
    double test_threshold; /* the size of gradient at which to look again for a minimum */

    fitline_outcome outcome;
    bool fell_short;
    double stable_rate; /* NaN if none is known */
    const char *behaviour;
    fl_text how, verdict;
} fl_search;

/* Evaluates the start, which must be inside the domain. Free the search even if this fails. */
fitline_status fl_search_begin(fl_search *search, const fitline_objective *objective,
                               const fl_search_settings *settings, const double *start, int threads,
                               fitline_error *error);
void fl_search_free(fl_search *search);

/* Zeros, padded as a point is. A failure is recorded in the search's arena. */
double *fl_search_vector(fl_search *search);
fl_state fl_search_state(fl_search *search);
void fl_state_copy(fl_state *to, const fl_state *from, size_t size);

/* Fills in the state's value and gradient, and returns whether they are finite. */
bool fl_search_evaluate(fl_search *search, fl_state *state);
/* The value and, unless `gradient` is NULL, the true gradient, whatever differences were asked for. */
double fl_search_value(fl_search *search, const double *point, double *gradient);

/* A failure is recorded in the search's arena. */
fl_epochs fl_search_epochs(fl_search *search, bool is_standard);
/* Leaves in `trial` the point after one more pass from `now`, not yet evaluated. */
fitline_status fl_search_run_epoch(fl_search *search, fl_epochs *epochs);

fitline_step fl_search_step(const fl_search *search);

/* Swaps `trial` and `now`. */
void fl_search_accept(fl_search *search);
/* Counts the steps that led to `now`, and records it. */
fitline_status fl_search_count(fl_search *search, int64_t steps);

FL_PRINTF(3) void fl_search_end(fl_search *search, fitline_outcome outcome, const char *verdict, ...);
void fl_end_after_fixed_steps(fl_search *search);
void fl_end_unbounded(fl_search *search);
void fl_end_outside_domain(fl_search *search);

/* "minimum" or "maximum", and "lower" or "higher". */
const char *fl_goal(const fl_search *search);
const char *fl_better(const fl_search *search);

#endif
