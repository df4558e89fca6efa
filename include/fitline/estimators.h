/* Penalties, robust losses and curves. Part of <fitline.h>. */
#ifndef FITLINE_ESTIMATORS_H
#define FITLINE_ESTIMATORS_H

#include "fit.h"

/* Each is fitline_fit under one family of methods, with only that family's options.
 * A solver that stops short is no failure: see `converged`. */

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
    uint64_t seed;           /* assigns the rows to `folds` */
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
    const char *start; /* "a=1,b=0.5"; NULL: the names that are no columns, with starts found from the data */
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

/* A statistic that the method does not have is NaN, or 0 if it is a count. */
typedef struct fitline_estimate {
    const char *method; /* "ridge", "lasso", "elastic-net", "absolute", "quantile", "huber" or "curve" */
    bool converged;
    int64_t iterations;
    double lambda, l1_ratio, lambda_min, lambda_1se;
    double duality_gap; /* as a share of the objective with no predictors */
    double tau, objective, scale;
    int64_t nonzero, folds;
    const fitline_path_point *path; /* by falling lambda; it is not saved with the model */
    size_t path_count;
    const char *family, *link; /* NULL unless the method is "glm" or "penalized-glm" */
    double deviance, null_deviance, dispersion;
    int64_t n_separated; /* rows that are predicted perfectly, and so are not in `n` */
} fitline_estimate;

/* Lives as long as the model. NULL for plain least squares, or for an index past the last. */
FITLINE_API const fitline_estimate *fitline_model_estimate(const fitline_model *model, size_t response);

#endif
