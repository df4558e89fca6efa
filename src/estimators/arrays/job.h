/* One call on arrays. */
#ifndef FL_ESTIMATORS_ARRAYS_JOB_H
#define FL_ESTIMATORS_ARRAYS_JOB_H

#include "estimators/penalty/sources.h"
#include "linalg/array.h"
#include "moments/precision.h"

typedef struct fl_inverse fl_inverse;
typedef struct fl_job fl_job;
struct fl_job {
    const fitline_linear_data *data;
    const fitline_linear_options *options; /* may be NULL at first */
    double tau;                            /* of a quantile */
    size_t solutions;                      /* that are found together; 0: one for each target */
    fitline_status (*solve)(fl_job *job, fitline_error *error);

    fl_arena arena;    /* of one attempt */
    fl_arena *lasting; /* of the result */
    fl_engine engine;
    size_t rows, size, targets;
    int weight_exponent;
    bool is_iterative;     /* X is sparse, and too wide for its moments */
    bool is_exact;         /* whether to sum exact products */
    bool needs_exact_sums; /* `solve` sets it if rounded ones would not be enough */
    /* The result, and its arrays to write to. */
    fitline_linear *result;
    double *coefficients, *intercepts, *gaps;
    int64_t *steps;
    /* Of leaving one row out. Narrow data calls `after_alpha` once every target is solved at an alpha. */
    double *errors, *residuals;
    fitline_status (*after_alpha)(const fl_job *job, const fl_inverse *inverse, size_t first_solution,
                                  fitline_error *error);
};

/* Checks the first group of fields, and solves under the precision rule. */
fitline_status fl_job_run(fl_job job, fitline_linear **out, fitline_error *error);

/* Whether this attempt will be discarded, and so may stop. */
static inline bool fl_job_is_void(const fl_job *job) {
    return job->needs_exact_sums && !job->is_exact;
}

/* Gives the result room for so many solutions. */
fitline_status fl_job_reserve(fl_job *job, size_t count, fitline_error *error);

/* A checked copy of x, y and the weights, with no splits. */
fitline_status fl_job_hold_rows(fl_job *job, fl_held_rows *rows, fitline_error *error);

fitline_status fl_job_check_one_ratio(const fl_job *job, fitline_error *error);

static inline double fl_job_weight(const fl_job *job, size_t row) {
    return job->data->weights ? job->data->weights[row] : 1;
}

static inline double fl_job_alpha(const fl_job *job, size_t target) {
    const fitline_linear_options *options = job->options;
    return options->alpha_count ? options->alphas[target % options->alpha_count] : 0;
}

/* Whether to work with the rows, and not with a matrix of columns by columns. */
static inline bool fl_job_is_wide(const fl_job *job) {
    enum { FEWEST_WIDE_COLUMNS = 32 };
    return job->is_iterative ||
           (job->size > job->rows && job->size >= FEWEST_WIDE_COLUMNS && !job->options->is_partial);
}

#endif
