/* fitline: linear regression and gradient descent.
 *
 * Every call that can fail returns a status and, if `error` is not NULL, explains the failure there.
 * A call that fails sets its `out` to NULL. Options may be NULL, which means the same as `{0}`.
 * Destroy functions accept NULL. Text is UTF-8. A figure that has no meaning is NaN.
 *
 * The library keeps no global state. A handle serves one thread at a time, except through a const
 * pointer, which threads may share. */
#ifndef FITLINE_H
#define FITLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FITLINE_VERSION "0.1.0"
#define FITLINE_API __attribute__((visibility("default")))

/* ---- Basics --------------------------------------------------------------------------------- */

typedef enum {
    FITLINE_OK,
    FITLINE_BAD_CALL, /* an argument, an option or the syntax of a formula is wrong */
    FITLINE_BAD_DATA, /* the data, or a saved file, does not allow an answer */
    FITLINE_NO_MEMORY,
    FITLINE_IO,
    FITLINE_CANCELLED /* a callback asked to stop */
} fitline_status;

typedef struct {
    char message[1024]; /* written only on failure; safe to print on a terminal */
} fitline_error;

/* How a pass over rows is run. No field changes a result, but `instructions` may change its last bits. */
typedef struct {
    int threads;              /* 0: the cores that the process may use */
    const char *instructions; /* "avx512", "avx2" or "portable"; NULL: the best that the processor has */
    /* Called often, on the calling thread, with the bytes of files or the rows of arrays that are read.
     * `total` is 0 when unknown; both are 0 while solving. Return false to cancel. */
    bool (*progress)(void *context, int64_t done, int64_t total);
    void *progress_context;
} fitline_run;

typedef enum { FITLINE_TEXT, FITLINE_JSON } fitline_format;

/* Receives output in order, from one thread at a time. `write` returns 0, or an errno value. */
typedef struct {
    int (*write)(void *context, const char *bytes, size_t size);
    void *context;
} fitline_writer;

FITLINE_API const char *fitline_version(void);
/* The name of the best instruction set that this processor runs. */
FITLINE_API const char *fitline_instructions(void);

/* ---- Data ----------------------------------------------------------------------------------- */

typedef struct fitline_data fitline_data;

typedef enum { FITLINE_HEADER_DETECT, FITLINE_HEADER_PRESENT, FITLINE_HEADER_ABSENT } fitline_header;

/* Whatever is left at zero is read off each file. */
typedef struct {
    char delimiter;        /* ' ' means runs of spaces and tabs */
    char decimal;          /* '.' or ',' */
    const char *thousands; /* the mark that groups digits; NULL: none is accepted */
    fitline_header header;
    bool fixed_skip;            /* false: find the title rows */
    int64_t skip;               /* lines above the table; read only under fixed_skip */
    const char *const *missing; /* more spellings of a missing value */
    size_t missing_count;
    const char *encoding; /* an iconv name; NULL: UTF-8 */
    bool reread;          /* keep all of a pipe in a temporary file, so that several calls can read it */
} fitline_csv_options;

/* One table from delimited files, plain, gzip or zstd. "-" is standard input. Copies its arguments. */
FITLINE_API fitline_status fitline_data_from_files(const char *const *paths, size_t count,
                                                   const fitline_csv_options *options, fitline_data **out,
                                                   fitline_error *error);

/* The same from bytes in memory, which it borrows until it is destroyed. Messages call it `name`. */
FITLINE_API fitline_status fitline_data_from_bytes(const char *name, const char *bytes, size_t size,
                                                   const fitline_csv_options *options, fitline_data **out,
                                                   fitline_error *error);

typedef enum {
    FITLINE_DOUBLE, /* NaN is missing */
    FITLINE_FLOAT,
    FITLINE_STRING /* `const char *`; NULL and "" are missing */
} fitline_type;

typedef struct {
    const char *name;
    fitline_type type;
    const void *values;
    ptrdiff_t stride; /* elements from one row to the next; 0 means 1 */
} fitline_column;

/* A table over the caller's arrays, which it borrows until it is destroyed. Copies the names. */
FITLINE_API fitline_status fitline_data_from_columns(const fitline_column *columns, size_t count,
                                                     int64_t rows, fitline_data **out, fitline_error *error);

typedef struct {
    const void *x; /* rows by columns, with no gaps */
    const void *y; /* one value for each row; NULL for data to predict on */
    int64_t rows;
    size_t columns;
    fitline_type type; /* of both x and y */
    bool column_major;
} fitline_matrix;

/* The same for a matrix, with columns named x1, x2, ... and y. */
FITLINE_API fitline_status fitline_data_from_matrix(const fitline_matrix *matrix, fitline_data **out,
                                                    fitline_error *error);

FITLINE_API void fitline_data_destroy(fitline_data *data);

/* ---- Least squares -------------------------------------------------------------------------- */

typedef struct fitline_model fitline_model;

typedef enum {
    FITLINE_DEFAULT_ERRORS, /* classical, or HC1 if there are clusters */
    FITLINE_CLASSICAL,
    FITLINE_HC0,
    FITLINE_HC1,
    FITLINE_HC2,
    FITLINE_HC3,
    FITLINE_NEWEY_WEST
} fitline_errors;

/* Errors other than classical, and diagnostics, read the data again: a pipe needs `reread`. */
typedef struct {
    fitline_errors errors;
    const char *clusters[2]; /* columns' names; the second, or both, may be NULL */
    bool fixed_lags;         /* false: choose the lags of Newey-West from the data */
    int64_t lags;            /* read only under fixed_lags */
    const char *test;        /* equations in the coefficients to test jointly, such as "a = b, c = 0" */
    bool covariance, anova, diagnostics;
} fitline_inference_options;

typedef struct {
    const char *weights; /* a column's name */
    const char *where;   /* a condition on columns; other rows are ignored */
    double level;        /* of confidence intervals; 0: 0.95 */
    fitline_run run;
    fitline_inference_options inference;
} fitline_fit_options;

typedef struct {
    const char *term;
    double estimate, std_error, t_value, p_value, conf_low, conf_high;
} fitline_coefficient;

typedef struct {
    const char *hypothesis;
    int64_t df; /* the number of equations */
    double f_value, p_value;
} fitline_test;

typedef struct {
    const char *term;
    int64_t df;
    double sum_sq, f_value, p_value;
} fitline_anova_row;

typedef struct {
    const char *term;
    int64_t df;
    double value; /* the generalised factor, for a term of several columns */
} fitline_inflation;

typedef struct {
    double durbin_watson, breusch_pagan, breusch_pagan_p, jarque_bera, jarque_bera_p;
    size_t vif_count;
    const fitline_inflation *vif;
} fitline_diagnostics;

typedef struct {
    const char *response;
    int64_t n, n_dropped, rank, df_residual;
    size_t coefficient_count;
    const fitline_coefficient *coefficients;
    double sse, sigma, r_squared, adj_r_squared, f_statistic, f_p_value, log_likelihood, aic, bic;
    fitline_errors errors;     /* never FITLINE_DEFAULT_ERRORS */
    int64_t f_df;              /* the restrictions that F tests */
    int64_t df_test;           /* of t, and under F: df_residual, or the fewest clusters less 1 */
    int64_t cluster_counts[2]; /* 0 where there are none */
    int64_t lags;              /* of Newey-West */
    int64_t absorbed_levels;   /* counted in `rank`; 0 unless the formula has a | */
    double r_squared_within;
    /* Each is NULL unless it was asked for. A loaded model has the covariance only. */
    const double *covariance; /* coefficient_count rows of as many values */
    const fitline_test *test;
    const fitline_anova_row *anova;
    size_t anova_count;
    const fitline_diagnostics *diagnostics;
} fitline_summary;

/* Fits `formula`; NULL fits the last column on all the others. The model does not refer to `data`.
 * A formula that absorbs a factor, as `y ~ x | firm` does, reads the data twice. */
FITLINE_API fitline_status fitline_fit(const char *formula, fitline_data *data,
                                       const fitline_fit_options *options, fitline_model **out,
                                       fitline_error *error);

/* What these return lives as long as the model. An index past the last gives NULL. */
FITLINE_API size_t fitline_model_response_count(const fitline_model *model);
FITLINE_API const fitline_summary *fitline_model_summary(const fitline_model *model, size_t response);
FITLINE_API const char *fitline_model_warning(const fitline_model *model, size_t index);

/* The name of an absorbed level, in order of first appearance, and in `effect` its intercept. */
FITLINE_API const char *fitline_model_effect(const fitline_model *model, size_t response, size_t level,
                                             double *effect);

/* Streams CSV of row, fitted, residual, studentized, leverage and cooks_distance, for each row fitted.
 * `data` must be the data of the fit. `run` may be NULL. */
FITLINE_API fitline_status fitline_residuals_write(const fitline_model *model, fitline_data *data,
                                                   const fitline_run *run, const fitline_writer *writer,
                                                   fitline_error *error);
/* The same into a file, which it replaces whole or not at all. */
FITLINE_API fitline_status fitline_residuals_save(const fitline_model *model, fitline_data *data,
                                                  const fitline_run *run, const char *path,
                                                  fitline_error *error);

/* Writes the summary as a table for people, or as one JSON object. */
FITLINE_API fitline_status fitline_model_write(const fitline_model *model, fitline_format format,
                                               const fitline_writer *writer, fitline_error *error);

/* Saving replaces `path` whole or not at all. */
FITLINE_API fitline_status fitline_model_save(const fitline_model *model, const char *path,
                                              fitline_error *error);
FITLINE_API fitline_status fitline_model_load(const char *path, fitline_model **out, fitline_error *error);
FITLINE_API void fitline_model_destroy(fitline_model *model);

/* ---- Least squares by group ----------------------------------------------------------------- */

typedef struct fitline_groups fitline_groups;

typedef struct {
    const char *name;
    const fitline_summary *summaries; /* one for each response; NaN throughout if the group has no fit */
    const char *const *warnings;      /* ends with NULL */
} fitline_group;

/* Fits `formula` to the rows of each level of the column `by`, as if they were a table of their own. */
FITLINE_API fitline_status fitline_fit_groups(const char *formula, const char *by, fitline_data *data,
                                              const fitline_fit_options *options, fitline_groups **out,
                                              fitline_error *error);

/* Groups are in level order. What these return lives as long as `groups`; past the last is NULL. */
FITLINE_API size_t fitline_groups_count(const fitline_groups *groups);
FITLINE_API size_t fitline_groups_response_count(const fitline_groups *groups);
FITLINE_API const fitline_group *fitline_groups_get(const fitline_groups *groups, size_t index);
FITLINE_API const char *fitline_groups_warning(const fitline_groups *groups, size_t index);

/* Writes every group's summary, or with the second call CSV with a row for each coefficient of each. */
FITLINE_API fitline_status fitline_groups_write(const fitline_groups *groups, fitline_format format,
                                                const fitline_run *run, const fitline_writer *writer,
                                                fitline_error *error);
FITLINE_API fitline_status fitline_groups_write_csv(const fitline_groups *groups, const fitline_run *run,
                                                    const fitline_writer *writer, fitline_error *error);
FITLINE_API void fitline_groups_destroy(fitline_groups *groups);

/* ---- Least squares in pieces ---------------------------------------------------------------- */

typedef struct fitline_moments fitline_moments;

/* Copies the formula, `weights` and `where`. The first data added fixes the columns and their kinds. */
FITLINE_API fitline_status fitline_moments_create(const char *formula, const fitline_fit_options *options,
                                                  fitline_moments **out, fitline_error *error);
/* Adds every row of `data`. If the data is at fault, the moments are unchanged. */
FITLINE_API fitline_status fitline_moments_add(fitline_moments *moments, fitline_data *data,
                                               const fitline_run *run, fitline_error *error);
/* Adds moments of the same model, matching levels by name. If they do not match, `into` is unchanged. */
FITLINE_API fitline_status fitline_moments_merge(fitline_moments *into, const fitline_moments *from,
                                                 fitline_error *error);
/* Reads `level`, `run` and `inference`, of which it refuses what needs rows. More rows may be added later. */
FITLINE_API fitline_status fitline_moments_solve(const fitline_moments *moments,
                                                 const fitline_fit_options *options, fitline_model **out,
                                                 fitline_error *error);
FITLINE_API fitline_status fitline_moments_save(const fitline_moments *moments, const char *path,
                                                fitline_error *error);
FITLINE_API fitline_status fitline_moments_load(const char *path, fitline_moments **out,
                                                fitline_error *error);
FITLINE_API void fitline_moments_destroy(fitline_moments *moments);

/* ---- Penalties, robust losses and curves ---------------------------------------------------- */

/* Each gives a model like that of fitline_fit, whose predictions have no intervals. They may read the data
 * more than once, so a pipe needs `reread`. A solver that stops short is no failure: see `converged`. */

typedef enum { FITLINE_LASSO, FITLINE_RIDGE, FITLINE_ELASTIC_NET } fitline_penalty;

typedef struct {
    fitline_penalty penalty;
    bool fixed_lambda;       /* false: choose lambda by cross-validation */
    double lambda;           /* read only under fixed_lambda */
    double l1_ratio;         /* of the elastic net; 0: 0.5 */
    bool no_standardize;     /* penalise the coefficients of the columns as they are */
    bool path;               /* give the path down to a fixed lambda too */
    bool one_se;             /* take the largest lambda within a standard error of the best */
    int folds;               /* 0: 10 */
    const char *fold_column; /* in place of `folds`: a column with a value for each fold */
    uint64_t seed;           /* deals the rows to `folds` */
    const char *weights, *where;
    fitline_run run;
} fitline_penalty_options;

FITLINE_API fitline_status fitline_fit_penalized(const char *formula, fitline_data *data,
                                                 const fitline_penalty_options *options, fitline_model **out,
                                                 fitline_error *error);

typedef enum { FITLINE_ABSOLUTE, FITLINE_QUANTILE, FITLINE_HUBER } fitline_loss;

typedef struct {
    fitline_loss loss;
    const double *taus; /* of the quantile loss; the model has a response for each */
    size_t tau_count;   /* 0: the median */
    const char *weights, *where;
    double level;
    fitline_run run;
} fitline_robust_options;

FITLINE_API fitline_status fitline_fit_robust(const char *formula, fitline_data *data,
                                              const fitline_robust_options *options, fitline_model **out,
                                              fitline_error *error);

typedef struct {
    const char *start; /* "a=1,b=0.5"; NULL: each name that is no column is a parameter, and starts at 1 */
    const char *weights, *where;
    double level;
    fitline_run run;
} fitline_curve_options;

/* Fits a formula such as "y ~ a * exp(b * x)". The summary's coefficients are the parameters. */
FITLINE_API fitline_status fitline_fit_curve(const char *formula, fitline_data *data,
                                             const fitline_curve_options *options, fitline_model **out,
                                             fitline_error *error);

typedef struct {
    double lambda, cv_error, cv_std_error;
    int64_t nonzero;
    const double *estimates; /* one for each coefficient */
} fitline_path_point;

/* A figure that the method does not have is NaN, or 0 if it is a count. */
typedef struct {
    const char *method; /* "ridge", "lasso", "elastic-net", "absolute", "quantile", "huber" or "curve" */
    bool converged;
    int64_t iterations;
    double lambda, l1_ratio, lambda_min, lambda_1se;
    double duality_gap; /* as a share of the objective with no predictors */
    double tau, objective, scale;
    int64_t nonzero, folds;
    const fitline_path_point *path; /* by falling lambda; it is not saved with the model */
    size_t path_count;
} fitline_estimate;

/* Lives as long as the model. NULL for plain least squares, or for an index past the last. */
FITLINE_API const fitline_estimate *fitline_model_estimate(const fitline_model *model, size_t response);

/* ---- Prediction ----------------------------------------------------------------------------- */

typedef enum { FITLINE_NO_INTERVAL, FITLINE_CONFIDENCE, FITLINE_PREDICTION } fitline_interval;

typedef struct {
    fitline_interval interval;
    double level;      /* 0: 0.95 */
    bool keep_columns; /* CSV output only: put the input's columns before the predictions */
    fitline_run run;
} fitline_predict_options;

typedef struct {
    int64_t rows;
    int64_t incomplete;  /* rows that lack a predictor */
    int64_t inestimable; /* rows that break a dependency for which a term was dropped */
} fitline_predict_counts;

/* Fills `values` row by row: for each response the fit and, with an interval, its lower and upper end.
 * `capacity` is the number of rows that `values` has room for. `counts` may be NULL. */
FITLINE_API fitline_status fitline_predict(const fitline_model *model, fitline_data *data,
                                           const fitline_predict_options *options, double *values,
                                           int64_t capacity, fitline_predict_counts *counts,
                                           fitline_error *error);

/* Streams the same figures as CSV (FITLINE_TEXT) or JSON, in constant memory. */
FITLINE_API fitline_status fitline_predict_write(const fitline_model *model, fitline_data *data,
                                                 const fitline_predict_options *options,
                                                 fitline_format format, const fitline_writer *writer,
                                                 fitline_predict_counts *counts, fitline_error *error);

typedef struct {
    const char *response; /* lives as long as the model */
    int64_t n, n_dropped; /* rows scored, and rows that lack a value or cannot be estimated */
    double rmse, mae;
    double r_squared; /* about the mean of the rows scored; below 0 if that mean predicts them better */
} fitline_score;

/* Compares predictions with the responses in `data`, all rows counting alike. Fills one score for each
 * response. `run` may be NULL. */
FITLINE_API fitline_status fitline_model_score(const fitline_model *model, fitline_data *data,
                                               const fitline_run *run, fitline_score *scores,
                                               fitline_error *error);
FITLINE_API fitline_status fitline_scores_write(const fitline_score *scores, size_t count,
                                                fitline_format format, const fitline_writer *writer,
                                                fitline_error *error);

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

typedef enum { FITLINE_MSE, FITLINE_SSE, FITLINE_HALF_MSE, FITLINE_MAE } fitline_cost;

typedef struct {
    fitline_cost cost;
    const char *where; /* a condition on columns; other rows are ignored */
    fitline_run run;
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
    double rate;     /* a stepper needs one; for fitline_minimize, 0 means reach the minimum unaided */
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
} fitline_step;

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
} fitline_descent_summary;

/* Succeeds whatever the outcome. A start outside the domain is a failure. */
FITLINE_API fitline_status fitline_minimize(fitline_objective *objective,
                                            const fitline_descent_options *options, fitline_descent **out,
                                            fitline_error *error);
FITLINE_API const fitline_descent_summary *fitline_descent_result(const fitline_descent *descent);
FITLINE_API fitline_status fitline_descent_write(const fitline_descent *descent, fitline_format format,
                                                 const fitline_writer *writer, fitline_error *error);
FITLINE_API void fitline_descent_destroy(fitline_descent *descent);

/* ---- Simulated data ------------------------------------------------------------------------- */

typedef struct {
    const char *const *definitions; /* such as "y = 2 + 3*x + normal(0, 1)", one for each column */
    size_t count;
    int64_t rows;
    uint64_t seed;
    int digits; /* significant digits written; 0: as many as read back to the same double */
    fitline_run run;
} fitline_simulation;

/* Streams the rows as CSV (FITLINE_TEXT) or JSON, in constant memory. */
FITLINE_API fitline_status fitline_simulate(const fitline_simulation *simulation, fitline_format format,
                                            const fitline_writer *writer, fitline_error *error);

/* ---- Figures -------------------------------------------------------------------------------- */

typedef struct fitline_figure fitline_figure; /* refers to nothing that it was built from */

typedef struct {
    double low, high; /* both 0: found unaided */
} fitline_range;

typedef struct {
    /* For a search, those of its one or two variables and then that of its value. Else those of the axes. */
    fitline_range ranges[3];
    const char *title; /* NULL: the formula or the expression */
    uint64_t seed;     /* picks the sample that is drawn when there are too many rows */
    fitline_run run;
} fitline_figure_options;

/* Reads "LOW:HIGH", or "auto". */
FITLINE_API fitline_status fitline_range_read(const char *text, fitline_range *range, fitline_error *error);

/* The rows of `data`, read once, with the model's line, curve or plane and its bands. */
FITLINE_API fitline_status fitline_figure_of_fit(const fitline_model *model, fitline_data *data,
                                                 const fitline_figure_options *options, fitline_figure **out,
                                                 fitline_error *error);
/* The scatter of the rows that fitline_simulate writes. */
FITLINE_API fitline_status fitline_figure_of_simulation(const fitline_simulation *simulation,
                                                        const fitline_figure_options *options,
                                                        fitline_figure **out, fitline_error *error);

/* These three evaluate an objective of one or two variables some thousands of times.
 *
 * Candidate points on their objective and, for a cost, their lines over the data. */
FITLINE_API fitline_status fitline_figure_of_points(fitline_objective *objective,
                                                    const fitline_points *points,
                                                    const fitline_figure_options *options,
                                                    fitline_figure **out, fitline_error *error);
/* The improving points of a grid. */
FITLINE_API fitline_status fitline_figure_of_grid(const fitline_grid *grid,
                                                  const fitline_figure_options *options, fitline_figure **out,
                                                  fitline_error *error);
enum { FITLINE_MOST_COMPARED = 12 };
/* The steps of a descent, or of several on one objective. */
FITLINE_API fitline_status fitline_figure_of_descents(const fitline_descent *const *descents, size_t count,
                                                      const fitline_figure_options *options,
                                                      fitline_figure **out, fitline_error *error);

typedef enum {
    FITLINE_PICTURE_PNG,
    FITLINE_PICTURE_SVG,
    FITLINE_PICTURE_PDF,
    FITLINE_PICTURE_GIF,  /* animates the steps */
    FITLINE_PICTURE_HTML, /* one file that works offline, and animates the steps */
    FITLINE_PICTURE_JSON, /* the figure's own data */
    FITLINE_PICTURE_TEXT  /* for a terminal */
} fitline_picture_format;

enum {
    FITLINE_FEWEST_PIXELS = 200,
    FITLINE_MOST_PIXELS = 8000,
    FITLINE_FEWEST_COLUMNS = 40,
    FITLINE_MOST_COLUMNS = 160
};

/* HTML needs plotly.js and JSON needs nothing. The other formats start gnuplot, and wait for it. */
typedef struct {
    int width;           /* in pixels, or for text in columns; 0: the format's usual width */
    bool colour;         /* text only: use a terminal's colour codes */
    int threads;         /* GIF only: frames drawn at once; 0: the cores that the process may use */
    const char *gnuplot; /* the program; NULL: $FITLINE_GNUPLOT, or else gnuplot on the PATH */
    const char *plotly;  /* plotly.min.js; NULL: $FITLINE_PLOTLY, or else beside the program or library */
} fitline_draw_options;

/* The format that the end of a file's name asks for. */
FITLINE_API fitline_status fitline_picture_format_of(const char *path, fitline_picture_format *format,
                                                     fitline_error *error);
FITLINE_API fitline_status fitline_figure_write(const fitline_figure *figure, fitline_picture_format format,
                                                const fitline_draw_options *options,
                                                const fitline_writer *writer, fitline_error *error);
/* Takes the format from the name, and replaces `path` whole or not at all. */
FITLINE_API fitline_status fitline_figure_save(const fitline_figure *figure, const char *path,
                                               const fitline_draw_options *options, fitline_error *error);
FITLINE_API void fitline_figure_destroy(fitline_figure *figure);

/* Saves a page with the model's equation, tables and warnings, its fit and its residuals. Reads `data` once.
 */
FITLINE_API fitline_status fitline_report_save(const fitline_model *model, fitline_data *data,
                                               const char *path, const fitline_figure_options *options,
                                               const fitline_draw_options *drawing, fitline_error *error);

#ifdef __cplusplus
}
#endif

#endif
