/* Least squares, whole or by group. Part of <fitline.h>. */
#ifndef FITLINE_FIT_H
#define FITLINE_FIT_H

#include "data.h"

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

typedef enum {
    FITLINE_ANOVA_TYPE_1, /* each term after those before it */
    FITLINE_ANOVA_TYPE_2, /* after every term that does not contain it */
    FITLINE_ANOVA_TYPE_3  /* after every other, under sum-to-zero coding */
} fitline_anova_type;

/* Errors other than classical, effects and diagnostics read the data again. */
typedef struct {
    fitline_errors errors;
    const char *clusters[2]; /* columns' names; the second, or both, may be NULL */
    bool fixed_lags;         /* false: choose the lags of Newey-West from the data */
    int64_t lags;            /* read only under fixed_lags */
    const char *test;        /* equations in the coefficients to test jointly, such as "a = b, c = 0" */
    bool covariance, effects, anova, diagnostics;
    fitline_anova_type anova_type;
    bool explain; /* the written model also works out the closed form of least squares */
    bool ratios;  /* of a family: show exp(coefficient) too, as an odds ratio or a rate ratio */
} fitline_inference_options;

/* The estimator, and the options that are its own. */
typedef struct {
    /* "ridge", "lasso", "elastic-net", "absolute", "quantile", "huber" or "curve"; NULL: least squares */
    const char *name;
    /* Penalties. */
    bool fixed_lambda;       /* false: choose lambda by cross-validation */
    double lambda;           /* read only under fixed_lambda */
    double l1_ratio;         /* of the elastic net; 0: 0.5 */
    bool no_standardize;     /* penalise the coefficients of the columns as they are */
    bool path;               /* give the path down to a fixed lambda too */
    bool one_se;             /* take the largest lambda within a standard error of the best */
    int folds;               /* 0: 10 */
    const char *fold_column; /* in place of `folds`: a column with a value for each fold */
    uint64_t seed;           /* assigns the rows to `folds` */
    /* Quantiles. The model has a response for each; with none, it is the median. */
    const double *taus;
    size_t tau_count;
    /* Curves. */
    const char *start; /* "a=1,b=0.5"; NULL: each name that is no column is a parameter */
    /* Generalised linear models, where `name` is NULL or a penalty. The family is "binomial", "poisson",
     * "gamma", "quasibinomial", "quasipoisson" or "multinomial". */
    const char *family;
    const char
        *link; /* "logit", "probit", "cloglog", "log", "identity" or "inverse"; NULL: the family's own */
} fitline_method_options;

typedef struct {
    const char *weights; /* a column's name, or an expression of columns */
    const char *where;   /* a condition on columns; other rows are ignored */
    double level;        /* of confidence intervals; 0: 0.95 */
    fitline_run run;
    fitline_inference_options inference;
    fitline_method_options method;
    const char *by;    /* a column's name: a fit for each of its levels, which fitline_model_groups lists */
    const char *panel; /* "UNIT,TIME": the columns that lag() and diff() go by; NULL: the order of the rows */
    bool keep_singletons; /* the rows that are alone in an absorbed level */
} fitline_fit_options;

typedef struct {
    const char *term;
    double estimate, std_error, t_value, p_value, conf_low, conf_high;
} fitline_coefficient;

typedef struct {
    const char *hypothesis;
    int64_t df; /* the number of equations */
    double f_value, p_value;
    double estimate, std_error, conf_low, conf_high; /* of a lone equation's left side less its right */
} fitline_test;

typedef struct {
    const char *term;
    int64_t df;
    double sum_sq, f_value, p_value; /* with a family, `sum_sq` is the deviance that the term takes off */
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
    const char *term;
    int64_t levels; /* that have rows in the fit */
} fitline_absorbed;

/* Wald's test of the excluded instruments, under the errors of the fit. */
typedef struct {
    const char *term;
    int64_t df, df_denominator;
    double f_value, p_value;
} fitline_first_stage;

typedef struct {
    int64_t df; /* 0 if there is no test */
    double statistic, p_value;
} fitline_instrument_test;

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
    /* Of absorbed factors; zeros if there are none. */
    const fitline_absorbed *absorbed;
    size_t absorbed_count;
    int64_t absorbed_levels; /* of them all */
    int64_t n_singletons;    /* rows left out with their levels, and so not counted in `n` */
    int64_t components;      /* into which the levels of the two largest factors fall; 0 with one factor */
    double r_squared_within;
    bool stopped_short; /* the effects were not found to their tolerance, so no result is exact */
    /* Of instruments; zeros if there are none. The last two tests assume classical errors. */
    const fitline_first_stage *first_stage;
    size_t first_stage_count;
    fitline_instrument_test wu_hausman, sargan;
    /* Each is NULL unless it was asked for. A loaded model has only the covariance and effects. */
    const double *covariance;           /* coefficient_count rows of as many values */
    const fitline_coefficient *effects; /* average marginal effects */
    size_t effect_count;
    const fitline_test *test;
    const fitline_anova_row *anova;
    size_t anova_count;
    fitline_anova_type anova_type;
    const fitline_diagnostics *diagnostics;
    bool has_family;
    const char *ratio_name; /* if ratios were asked for, what exp(coefficient) is, such as "Odds ratio" */
} fitline_summary;

/* The `df_test` of a family whose dispersion is known: t is then z, and a test's df times F is chi-squared.
 */
#define FITLINE_NORMAL_DF INT64_MAX

/* Fits `formula`; NULL fits the last column on all the others. The model does not refer to `data`.
 * If the fit takes more than one pass, it keeps a pipe or a stream as `reread` does. */
FITLINE_API fitline_status fitline_fit(const char *formula, fitline_data *data,
                                       const fitline_fit_options *options, fitline_model **out,
                                       fitline_error *error);

/* Checks the formula and options of a fit, and reads no rows. Sets a flag for each column of `data`: whether
 * they name it. A table of only those columns has the same fit. */
FITLINE_API fitline_status fitline_fit_columns(const char *formula, const fitline_data *data,
                                               const fitline_fit_options *options, bool *is_named,
                                               fitline_error *error);

/* What these return lives as long as the model. An index past the last gives NULL. */
FITLINE_API size_t fitline_model_response_count(const fitline_model *model);
FITLINE_API const fitline_summary *fitline_model_summary(const fitline_model *model, size_t response);
FITLINE_API const char *fitline_model_warning(const fitline_model *model, size_t index);

/* The classes of a response that is a factor, with the baseline first. Any other model has none. */
FITLINE_API size_t fitline_model_class_count(const fitline_model *model);
FITLINE_API const char *fitline_model_class(const fitline_model *model, size_t index);

/* The name of an absorbed level, and in `effect` its intercept, or NaN if it has no finite one. Levels come
 * factor by factor, those of each in order of first appearance, and include those whose rows were left out.
 */
FITLINE_API const char *fitline_model_effect(const fitline_model *model, size_t response, size_t level,
                                             double *effect);
/* The term of that level's factor. */
FITLINE_API const char *fitline_model_effect_factor(const fitline_model *model, size_t level);

/* Writes CSV of factor, level, effect and role, for each absorbed level. Each factor but the largest has the
 * effect 0, and the role "reference", at its first level in each component that it forms with the largest. */
FITLINE_API fitline_status fitline_fixed_effects_write(const fitline_model *model,
                                                       const fitline_writer *writer, fitline_error *error);
/* The same into a file, which it replaces whole or not at all. */
FITLINE_API fitline_status fitline_fixed_effects_save(const fitline_model *model, const char *path,
                                                      fitline_error *error);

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

/* Writes CSV with a row for each coefficient. `run` may be NULL. */
FITLINE_API fitline_status fitline_model_write_csv(const fitline_model *model, const fitline_run *run,
                                                   const fitline_writer *writer, fitline_error *error);

/* Saving replaces `path` whole or not at all. */
FITLINE_API fitline_status fitline_model_save(const fitline_model *model, const char *path,
                                              fitline_error *error);
FITLINE_API fitline_status fitline_model_load(const char *path, fitline_model **out, fitline_error *error);
/* The same as the bytes of that file. */
FITLINE_API fitline_status fitline_model_to_bytes(const fitline_model *model, const fitline_writer *writer,
                                                  fitline_error *error);
FITLINE_API fitline_status fitline_model_from_bytes(const char *bytes, size_t size, fitline_model **out,
                                                    fitline_error *error);
FITLINE_API void fitline_model_destroy(fitline_model *model);

/* ---- Fits by group -------------------------------------------------------------------------- */

typedef struct fitline_groups fitline_groups;

typedef struct {
    const char *name;
    const fitline_summary *summaries; /* one for each response; NaN throughout if the group has no fit */
    const char *const *warnings;      /* ends with NULL */
    const struct fitline_estimate
        *estimates; /* one for each response; NULL under least squares, or with no fit */
    bool has_fit;   /* if not, the first warning says why */
} fitline_group;

/* Fits `formula` to the rows of each level of the column `by`, as if they were a table of their own. It is
 * fitline_fit with that option, but the caller owns the groups in place of their model. */
FITLINE_API fitline_status fitline_fit_groups(const char *formula, const char *by, fitline_data *data,
                                              const fitline_fit_options *options, fitline_groups **out,
                                              fitline_error *error);

/* Groups are in level order. What these return lives as long as `groups`; past the last is NULL. */
FITLINE_API size_t fitline_groups_count(const fitline_groups *groups);
FITLINE_API size_t fitline_groups_response_count(const fitline_groups *groups);
FITLINE_API const fitline_group *fitline_groups_get(const fitline_groups *groups, size_t index);
FITLINE_API const char *fitline_groups_warning(const fitline_groups *groups, size_t index);

/* The model of one group, made when it is first asked for. It lives as long as `groups`. Threads may call
 * this at once. Fails for a group that has no fit. */
FITLINE_API fitline_status fitline_groups_model(const fitline_groups *groups, size_t index,
                                                const fitline_model **out, fitline_error *error);

/* The groups of a model that was fitted by group, which live as long as it does; NULL for any other.
 * Such a model predicts, scores, gives residuals and is drawn with the model of each row's group, and is
 * written and saved as them all. Its own summaries have only the responses' names and the counts of rows,
 * and its estimates only whether every solver converged. */
FITLINE_API const fitline_groups *fitline_model_groups(const fitline_model *model);

/* Writes every group's summary, or with the second call CSV with a row for each coefficient of each. */
FITLINE_API fitline_status fitline_groups_write(const fitline_groups *groups, fitline_format format,
                                                const fitline_run *run, const fitline_writer *writer,
                                                fitline_error *error);
FITLINE_API fitline_status fitline_groups_write_csv(const fitline_groups *groups, const fitline_run *run,
                                                    const fitline_writer *writer, fitline_error *error);
FITLINE_API void fitline_groups_destroy(fitline_groups *groups);

#endif
