/* One thread's work on a block of rows, within a pass over the likelihood. */
#ifndef FL_ESTIMATORS_GLM_LIKELIHOOD_BLOCK_H
#define FL_ESTIMATORS_GLM_LIKELIHOOD_BLOCK_H

#include "estimators/glm/likelihood/likelihood.h"

/* Columns of scratch are `stride` apart, and padded with finite values. */
typedef struct {
    const fl_likelihood *likelihood;
    const fl_glm_pass *pass;
    const fl_kernels *kernels;
    size_t stride, padded;
    fl_glm_rows rows;
    bool adds_information;
    fl_prefetch *prefetch;
    fl_entry *entries; /* of the working columns */
    fl_dd_array working;
    const double **dense_hi, **dense_lo; /* with room for one more */
    double *zeros;

    size_t outputs;     /* columns for each copy of the point: the classes, or else 1 */
    double *predictors; /* for each copy and output; a multinomial's become its probabilities */
    double *scores;     /* likewise */
    double *information, *weights;
    double *gains, *margins; /* for each output: along a direction, and along the separator */
    fl_dd_array spare, product, weighted;
    const double **weighted_hi, **weighted_lo;
    double *norms;
    uint32_t *records;
    const char **prefetch_starts; /* for each dense column */
} fl_glm_block;

static inline double *fl_block_column(const fl_glm_block *b, double *columns, size_t index) {
    return columns + index * b->stride;
}

static inline void fl_add_to_sum(fl_dd_array sums, size_t index, double value) {
    fl_dd_set(sums, index, fl_dd_add(fl_dd_get(sums, index), fl_dd_of(value)));
}

/* ---- products.c: sums over the design's entries ---- */

/* A failure is recorded in the arena. */
fl_information_layout fl_information_layout_create(fl_arena *arena, const fl_glm_source *source);

/* The sum of the values times the weights. Either may be NULL, for ones. */
double fl_block_total(const fl_glm_block *b, const double *weights, const double *values);

/* Makes the working entries from those of the rows. */
void fl_block_prepare(fl_glm_block *b);

/* Sets `count` columns to the rows times as many vectors of coefficients, plus `start` unless that is NULL.
 */
void fl_block_predict(const fl_glm_block *b, fl_dd_array coefficients, size_t count, const double *start,
                      double *out);

/* Adds to `count` vectors the rows times as many columns of scores, which are padded with zeros. */
void fl_block_add_gradient(const fl_glm_block *b, double *scores, size_t count, fl_dd_array sums);

/* Adds the rows' outer products, under weights that are padded with zeros. */
void fl_block_add_information(const fl_glm_block *b, const double *weights, fl_dd_array sums);

/* Adds the products of the `weighted` columns with each other, in doubles. */
void fl_add_weighted_products(const fl_glm_block *b, fl_prefetch *prefetch, fl_dd_array sums);
/* Puts the roots of padded weights in `product`, and returns them. */
double *fl_find_root_weights(const fl_glm_block *b, const double *weights);

/* ---- rows_in_place.c: the same for rows that are a matrix. They have one predictor and no offset. ---- */

void fl_predict_in_place(const fl_glm_block *b, double *coefficients, double *out);
void fl_add_gradient_in_place(const fl_glm_block *b, double *scores, double *sums);
/* It finds the peaks of the entries too. */
void fl_add_information_in_place(const fl_glm_block *b, const double *weights, fl_glm_sums *sums);
/* What the kernel of the family is to prefetch, or NULL. */
const char *fl_family_prefetch(const fl_glm_block *b);

/* ---- margins.c: rows that are separated ---- */

/* Returns the rows' weights, with zeros for those that are separated, which it counts; NULL for ones. Leaves
 * in `margins` which classes are ruled out: those above FL_SEPARATED_MARGIN. */
const double *fl_block_leave_out(const fl_glm_block *b, fl_glm_sums *sums);

static inline bool fl_block_has_margins(const fl_glm_block *b) {
    return b->likelihood->separator.hi || (b->pass->kind == FL_FLAT && b->pass->direction.hi);
}

void fl_block_measure_movement(const fl_glm_block *b, double *peaks);

/* ---- statistics.c ---- */

void fl_fill_factorial_rests(double rests[FL_TABLED_COUNTS]);
double fl_factorial_rest(const double *rests, double n);
/* The log-likelihood of one row that is fitted perfectly. */
double fl_saturated_binomial(const double *rests, double share, double weight, double trials);

/* As R has it: at the dispersion that the deviance gives, which is not Pearson's. */
double fl_gamma_log_likelihood(double deviance, double weight, double saturated);

/* After the predictors of the first copy have been found. */
void fl_block_add_statistics(const fl_glm_block *b, const double *weights, fl_glm_sums *sums);

/* ---- block.c ---- */

/* NULL when memory runs out. */
fl_glm_block *fl_block_create(fl_arena *arena, const fl_likelihood *likelihood, const fl_glm_pass *pass,
                              size_t block_rows, bool is_in_place);

/* Adds the rows in hand to the sums. */
void fl_block_add(fl_glm_block *b, fl_glm_sums *sums);

#endif
