/* Objectives, grids and descent. Part of <fitline.h>. */
#ifndef FITLINE_DESCENT_H
#define FITLINE_DESCENT_H

#include "fit.h"

/* ---- Objectives ----------------------------------------------------------------------------- */

/* A function of a point, to evaluate or to search. It must outlive the results that come from it. */
typedef struct fitline_objective fitline_objective;

/* An expression such as "(x-2)^2 + y^2". Its variables are in order of first appearance. */
FITLINE_API fitline_status fitline_objective_from_expression(const char *expression, fitline_objective **out,
                                                             fitline_error *error);

typedef struct {
    size_t size;
    /* Returns the value, or NaN outside the domain. Fills `gradient` unless it is NULL.
     * Called on the thread that called the library. */
    double (*evaluate)(void *context, const double *point, double *gradient);
    void *context;
    bool lacks_gradient;      /* `gradient` is then always NULL, and differences take its place */
    const char *const *names; /* copied; NULL: x1, x2, ... */
} fitline_function;

FITLINE_API fitline_status fitline_objective_from_function(const fitline_function *function,
                                                           fitline_objective **out, fitline_error *error);

/* The log loss is the mean binary cross-entropy of a logistic model. */
typedef enum { FITLINE_MSE, FITLINE_SSE, FITLINE_HALF_MSE, FITLINE_MAE, FITLINE_LOG_LOSS } fitline_cost;

typedef struct {
    fitline_cost cost;
    const char *where; /* a condition on columns; other rows are ignored */
    fitline_run run;
    const char *weights; /* as in a fit; they count as shares of their sum, but under SSE as they are */
    /* Adds lambda (R |b|_1 + (1 - R) / 2 |b|^2) over the coefficients as they are, but for the intercept. */
    const char *penalty; /* "ridge", "lasso" or "elastic-net"; NULL: none */
    double lambda;
    double l1_ratio; /* R, of the elastic net; 0: 0.5 */
    /* Rows that the cost leaves out, and on which a descent measures it too, without the penalty. */
    fitline_data *validation; /* borrowed as `data` is; or NULL */
    double holdout;           /* or this share of the rows of `data`, chosen by the seed */
    uint64_t seed;
} fitline_cost_options;

/* The cost of a linear model as a function of its coefficients: those of the first response, then those
 * of the next. A mean is over rows and responses. Until it is destroyed it borrows `data` and the
 * context of `run`, since batches and explanations read the rows again. */
FITLINE_API fitline_status fitline_objective_from_data(const char *formula, fitline_data *data,
                                                       const fitline_cost_options *options,
                                                       fitline_objective **out, fitline_error *error);

/* What these return lives as long as the objective. An index past the last gives NULL. */
FITLINE_API size_t fitline_objective_size(const fitline_objective *objective);
FITLINE_API const char *fitline_objective_name(const fitline_objective *objective, size_t index);
FITLINE_API const char *fitline_objective_warning(const fitline_objective *objective, size_t index);

/* Reads "x=1,y=2" or "1,2" into one value for each variable. */
FITLINE_API fitline_status fitline_objective_read_point(const fitline_objective *objective, const char *text,
                                                        double *point, fitline_error *error);

typedef enum { FITLINE_AUTOMATIC, FITLINE_FORWARD, FITLINE_CENTRAL } fitline_differences;

typedef struct {
    fitline_differences differences;
    double h; /* the step of the differences; 0: 0.01 */
} fitline_gradient_options;

/* `gradient` may be NULL. Outside the domain the value is not finite, which is no failure. */
FITLINE_API fitline_status fitline_objective_evaluate(const fitline_objective *objective, const double *point,
                                                      const fitline_gradient_options *options, double *value,
                                                      double *gradient, fitline_error *error);

typedef struct {
    const double *values; /* one point after another */
    size_t count;
    fitline_gradient_options gradient;
    bool maximize; /* the best point is the highest */
    bool explain;  /* add the chain rule and, for a squared cost, its quadratic */
} fitline_points;

/* Writes the value and the gradient at each point, and says which is best. */
FITLINE_API fitline_status fitline_objective_write(fitline_objective *objective, const fitline_points *points,
                                                   fitline_format format, const fitline_writer *writer,
                                                   fitline_error *error);

FITLINE_API void fitline_objective_destroy(fitline_objective *objective);

/* ---- Grids ---------------------------------------------------------------------------------- */

typedef struct fitline_grid fitline_grid;

enum { FITLINE_MOST_GRID_VALUES = 10000 };

typedef struct {
    double low, high, step; /* both ends are included */
} fitline_axis;

typedef struct {
    const fitline_axis *axes; /* one for each variable; the last changes fastest */
    size_t axis_count;
    bool maximize;
    fitline_run run;
} fitline_grid_options;

typedef struct {
    const double *point;
    double value;
    int64_t count; /* on a grid, the evaluations so far; among minima, the starts that ended there */
} fitline_found;

typedef struct {
    fitline_found best;
    const fitline_found *improvements; /* each better than all before it; at most 10,000, ending in `best` */
    size_t improvement_count;
    int64_t improvements_left_out, evaluations, outside_domain;
    /* The value at each point in turn, NaN outside the domain; NULL above FITLINE_MOST_GRID_VALUES points. */
    const double *values;
} fitline_grid_summary;

/* Reads "LOW:HIGH:STEP". */
FITLINE_API fitline_status fitline_axis_read(const char *text, fitline_axis *axis, fitline_error *error);
FITLINE_API fitline_status fitline_grid_search(const fitline_objective *objective,
                                               const fitline_grid_options *options, fitline_grid **out,
                                               fitline_error *error);
FITLINE_API const fitline_grid_summary *fitline_grid_result(const fitline_grid *grid);
FITLINE_API fitline_status fitline_grid_write(const fitline_grid *grid, fitline_format format,
                                              const fitline_writer *writer, fitline_error *error);
FITLINE_API void fitline_grid_destroy(fitline_grid *grid);

/* ---- Steps that the caller drives ----------------------------------------------------------- */

typedef struct fitline_stepper fitline_stepper;

/* The rules, and their constants, are those of torch.optim. */
typedef struct {
    /* NULL: "gd". A stepper takes gd, sgd, adagrad, rmsprop and adam; fitline_minimize also takes lbfgs,
     * coordinate, neighbours and axes. */
    const char *method;
    double rate;     /* a stepper needs one; for fitline_minimize, 0 means an automatic step size */
    double momentum; /* for gd, sgd and rmsprop; for adam it is the first beta, and 0 means 0.9 */
    bool nesterov;
    bool maximize;
} fitline_rule;

FITLINE_API fitline_status fitline_stepper_create(size_t size, const fitline_rule *rule,
                                                  fitline_stepper **out, fitline_error *error);
/* Moves `point` by one update. A gradient that is not finite is refused, and changes nothing. */
FITLINE_API fitline_status fitline_stepper_step(fitline_stepper *stepper, const double *gradient,
                                                double *point, fitline_error *error);
typedef struct {
    fitline_cost cost;
    int64_t batch; /* rows in each update; 0: 1 */
    bool in_order; /* do not shuffle the rows */
    uint64_t seed; /* each epoch of a stepper shuffles differently */
    fitline_run run;
} fitline_epoch_options;

/* One pass of mini-batches of a linear model over `rows`, which may be all the data or the next part of a
 * stream. `point` is the intercept and then the slopes. `cost` may be NULL; it gets the cost of the rows,
 * each at the point that its batch met. If a value is missing or the steps overflow, nothing changes. */
FITLINE_API fitline_status fitline_stepper_epoch(fitline_stepper *stepper, const fitline_matrix *rows,
                                                 const fitline_epoch_options *options, double *point,
                                                 double *cost, fitline_error *error);
/* For schedules: later steps use this rate. */
FITLINE_API fitline_status fitline_stepper_set_rate(fitline_stepper *stepper, double rate,
                                                    fitline_error *error);
FITLINE_API void fitline_stepper_destroy(fitline_stepper *stepper);

/* ---- Descent -------------------------------------------------------------------------------- */

typedef struct fitline_descent fitline_descent;

typedef struct {
    int64_t step; /* 0 is the start */
    double value;
    const double *point, *gradient;
    double validation; /* the cost of the validation rows; NaN if there are none */
} fitline_step;

typedef enum {
    FITLINE_CONSTANT_RATE,
    FITLINE_STEP_SCHEDULE,
    FITLINE_EXPONENTIAL_SCHEDULE,
    FITLINE_COSINE_SCHEDULE
} fitline_schedule_kind;

/* StepLR, ExponentialLR and CosineAnnealingLR of torch.optim.lr_scheduler, advanced after each step. */
typedef struct {
    fitline_schedule_kind kind;
    double gamma;    /* what the rate is multiplied by; 0: 0.1 under the step schedule */
    int64_t period;  /* the steps between drops, or those of the cosine's fall; 0: the latter takes `steps` */
    double min_rate; /* where the cosine ends */
} fitline_schedule;

typedef struct {
    fitline_rule rule;
    fitline_gradient_options gradient;
    const double *start; /* NULL: all zeros */
    double probe;        /* the stride of neighbours and axes */
    int64_t batch;       /* rows in each update, and a step is then an epoch; 0: all rows, or 1 under sgd */
    bool in_order;       /* do not shuffle the rows */
    bool fixed_steps;    /* false: run until the tolerance is met */
    int64_t steps;       /* read only under fixed_steps, so that 0 can mean no updates */
    double tolerance;    /* on the relative distance from the minimum; 0: 1e-8 */
    int64_t starts;      /* more starts, at random; the result is that of the best */
    double spread;       /* how far they lie from `start` on each axis; 0: 5 times its size, or 5 */
    uint64_t seed;

    bool without_path;         /* keep only the first and the last step, which is faster */
    const char *trace;         /* a CSV file of every step, replaced whole or not at all */
    const fitline_writer *log; /* receives a line every `log_every` steps */
    int64_t log_every;
    bool (*observe)(void *context, const fitline_step *step); /* every step; return false to cancel */
    void *observe_context;
    fitline_run run;

    fitline_schedule schedule; /* needs a rate */
    /* For a cost: step on the predictors scaled to mean 0 and variance 1. Points and gradients, given and
     * returned, stay in the data's units. */
    bool standardize;
} fitline_descent_options;

typedef enum { FITLINE_CONVERGED, FITLINE_STOPPED, FITLINE_OSCILLATING, FITLINE_DIVERGED } fitline_outcome;

typedef struct {
    size_t size;
    const double *point, *gradient; /* after the last update */
    double value;
    int64_t steps, evaluations;
    fitline_outcome outcome;
    bool fell_short; /* it diverged, or was to meet the tolerance and did not */
    /* With a given rate: "slow", "converging", "overshooting", "oscillating" or "diverging". Else NULL. */
    const char *behaviour;
    const char *how, *verdict; /* sentences: what was done, and how it ended */
    double stable_rate;        /* for a quadratic under gd, the rate above which the steps diverge */
    const double *exact;       /* for a cost, an exact solution; or NULL */
    double exact_value, distance;
    const fitline_found *minima; /* under `starts`: the distinct ones, best first */
    size_t minimum_count;
    const fitline_step *path; /* the first steps, then ever fewer of them, and the last */
    size_t path_length;
    const fitline_step *best_validated; /* the step of the path with the least validation cost; or NULL */
} fitline_descent_summary;

/* Succeeds whatever the outcome. A start outside the domain is a failure. */
FITLINE_API fitline_status fitline_minimize(fitline_objective *objective,
                                            const fitline_descent_options *options, fitline_descent **out,
                                            fitline_error *error);
FITLINE_API const fitline_descent_summary *fitline_descent_result(const fitline_descent *descent);
FITLINE_API fitline_status fitline_descent_write(const fitline_descent *descent, fitline_format format,
                                                 const fitline_writer *writer, fitline_error *error);
/* The model with the coefficients at which a descent on a cost ended. The caller owns it, and it refers to
 * nothing. Fails if the descent diverged. */
FITLINE_API fitline_status fitline_descent_model(const fitline_descent *descent, fitline_model **out,
                                                 fitline_error *error);
FITLINE_API void fitline_descent_destroy(fitline_descent *descent);

#endif
