/* What a search can use beyond values and gradients, when the objective is a convex loss summed over
 * samples. Whoever makes such an objective supplies this table. */
#ifndef FL_OPTIMIZE_OBJECTIVES_FINITE_SUM_H
#define FL_OPTIMIZE_OBJECTIVES_FINITE_SUM_H

#include "optimize/objectives/evidence.h"
#include "optimize/objectives/objective.h"
#include "optimize/rules/methods.h"

/* Passes of mini-batches over the samples. */
typedef struct {
    fl_update update;
    void *state;                       /* belongs to the table that made it */
    const fitline_objective *unscaled; /* if the search is in standard coordinates */
} fl_epochs;

struct fl_finite_sum {
    /* Checks the options against the samples, and loads whatever a search with them will need. */
    fitline_status (*prepare)(fitline_objective *objective, const fitline_descent_options *options,
                              fitline_error *error);

    /* ---- The exact minimum, against which a search is judged ---- */

    /* Whether it has been worked out. Without it, a search is judged as that of any function is. */
    bool (*has_solution)(const fitline_objective *objective);
    /* Sentences, if it is known that there is none; else NULL. */
    const char *(*why_no_minimum)(const fitline_objective *objective);
    /* The solution that suits `point`, which it may overwrite, and its value. */
    void (*solution)(const fitline_objective *objective, const double *point, double *solution,
                     double *value);
    /* About the size of its largest coordinate. */
    double (*solution_size)(const fitline_objective *objective);
    /* Whether `state` is close enough to a solution that lies `move` away. `scratch` holds four points. */
    fl_evidence (*compare)(const fitline_objective *objective, const fl_state *state, const double *move,
                           double tolerance, double *scratch);
    /* Appends the sentences that say what `compare` found. */
    void (*add_verdict)(fl_text *text, fl_evidence evidence, double tolerance);

    /* ---- Preconditioning: standard coordinates, in which one step size suits every variable ---- */

    const char *preconditioning; /* continues the sentence that says how the search went */
    /* All in place. A gradient goes the other way from a point, so it has a function of its own. */
    void (*to_standard)(const fitline_objective *objective, double *point);
    void (*from_standard)(const fitline_objective *objective, double *point);
    void (*gradient_to_standard)(const fitline_objective *objective, double *gradient);
    void (*gradient_from_standard)(const fitline_objective *objective, double *gradient);
    /* Whether the coordinates are nearly standard as they are. */
    bool (*is_scaled)(const fitline_objective *objective);
    /* From a point with this value: about how far the minimum is, and a step size for the gradient. */
    double (*typical_distance)(const fitline_objective *objective, double value);
    double (*first_step_size)(const fitline_objective *objective, double value);

    /* ---- Mini-batches ---- */

    int64_t (*sample_count)(const fitline_objective *objective);
    /* Roughly the nanoseconds of an epoch. */
    double (*epoch_work)(const fitline_objective *objective, int64_t batch);
    /* For standard coordinates, from a point with this value. */
    double (*first_epoch_rate)(const fitline_objective *objective, const fl_method *method,
                               const fitline_descent_options *options, double value);
    /* A failure is recorded in the arena. */
    fl_epochs (*create_epochs)(fl_arena *arena, const fitline_objective *objective, const fl_method *method,
                               const fitline_descent_options *options, bool is_standard);
    /* Moves `point` by one pass. */
    fitline_status (*run_epoch)(fl_epochs *epochs, int threads, double *point, fitline_error *error);

    /* ---- If the objective is quadratic: many updates and evaluations fused in one call ---- */

    /* Of the update that the next function takes, and a third of its scratch, which must start as zeros.
     * 0 if it cannot be used. */
    size_t (*fused_width)(const fitline_objective *objective);
    /* Takes `count` steps, or fewer if the value overflows; returns how many. */
    int64_t (*fused_steps)(const fitline_objective *objective, fl_update *update, int64_t count,
                           const fl_state *from, fl_state *to, double *scratch);
};

#endif
