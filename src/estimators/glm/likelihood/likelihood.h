/* The one pass of a generalised linear model: the deviance at a point, its gradient and its information.
 *
 * The sums are of working columns, (x - centre) * scale, which keep their digits where x is a timestamp. A
 * point has a vector of `stride` coefficients of those columns for each predictor, and zeros after them. */
#ifndef FL_ESTIMATORS_GLM_LIKELIHOOD_LIKELIHOOD_H
#define FL_ESTIMATORS_GLM_LIKELIHOOD_LIKELIHOOD_H

#include "estimators/glm/likelihood/source.h"
#include "linalg/matrix.h"
#include "moments/folds.h"

/* The sums of one pair of predictors: those of the dense columns, of each sparse entry with them and with
 * itself, and of each pair of sparse entries. */
typedef struct {
    size_t dense_count, sparse_count;
    uint32_t *dense_columns;
    size_t *dense_entries, *sparse_entries;
    size_t dense_stride, record_stride;
    size_t *starts; /* for each sparse entry and each one from it on */
    size_t size;
} fl_information_layout;

enum { FL_TABLED_COUNTS = 64 };

struct fl_likelihood {
    const fl_glm_source *source;
    const fl_engine *engine;
    const fl_glm_family *family;
    fl_link link;
    size_t columns, stride;
    size_t predictors; /* 1; or one for each class, or for each but the baseline */
    fl_information_layout layout;
    /* The sparse entry of a factor with many levels, whose diagonal block is eliminated first; or FL_NONE. */
    size_t block_entry;
    const bool *is_omitted; /* NULL, or the parameters that a maximum keeps at 0 */
    /* Set by fl_likelihood_survey. */
    double *centres, *scales; /* for each column */
    double mean;              /* near that of the response, and within the family's range */
    bool is_exact;            /* in double-double; the precision rule may set it later too */
    /* Rows that it moves by more than FL_SEPARATED_MARGIN are left out. `hi` is NULL if there is none. */
    fl_dd_array separator;
    fl_fold_plan folds; /* if the source names none */
    double factorial_rests[FL_TABLED_COUNTS];
};

typedef enum {
    FL_SURVEY,  /* sums and largest magnitudes of the columns, with a vector of sums for each copy */
    FL_SQUARES, /* the same of their squares */
    FL_FLAT,    /* least squares of a first guess at the predictor, under the rows' own weights */
    FL_FITTED,  /* the likelihood at the point */
    FL_MOVEMENT /* how `direction` moves the rows */
} fl_glm_pass_kind;

enum {
    FL_ROWS_USED,
    FL_ROWS_INCOMPLETE,
    FL_ROWS_SEPARATED,
    FL_ROWS_INFORMED, /* those that the information is summed over */
    FL_SUM_OF_WEIGHTS,
    FL_SUM_OF_RESPONSES,
    /* Of the information of a move of the predictor by 1, or by its own size where it has units. */
    FL_UNIT_INFORMATION,
    /* These come only with the statistics. */
    FL_PEARSON,
    FL_SQUARED_ERRORS,
    FL_SATURATED,        /* the log-likelihood of a perfect fit; under gamma, minus the sum of log y */
    FL_DEVIANCE_OF_MEAN, /* of predicting the likelihood's `mean` for every row */
    FL_GLM_TOTALS = 2 * FL_MAX_LANES
};

enum {
    FL_LARGEST_GAIN,    /* of a move towards a row's own response, where that lies on the edge of the range */
    FL_LARGEST_LOSS,    /* of any other move */
    FL_LARGEST_UNDOING, /* of a separated row, as a multiple of what the separator gains */
    FL_GLM_PEAKS
};

/* The sums lie in one array, so that they are added as one. */
struct fl_glm_sums {
    fl_dd_array all;
    size_t size, peak_count;
    fl_dd_array totals, class_weights;
    fl_dd_array deviances, tested_deviances; /* for each copy */
    fl_dd_array weights;                     /* likewise, in a survey */
    fl_dd_array gradient;                    /* of the log-likelihood; laid out as the point */
    fl_dd_array information;                 /* for each pair of predictors, row by row */
    double *peaks; /* FL_GLM_PEAKS, and then each entry's largest magnitude, in a survey or with statistics */
};

struct fl_glm_pass {
    fl_glm_pass_kind kind;
    fl_dd_array point;
    size_t folds;            /* the point has a copy more for each, which holds that fold out */
    size_t left_out_fold;    /* from 1: a pass with one copy leaves its rows out; 0: none */
    size_t block_step;       /* reads about one block in so many; 0 or 1: all */
    size_t information_step; /* sums it, for the first copy, over one block in so many; 0: over none */
    bool is_observed;
    bool bounds_steps; /* raises the weights of rows so far in a tail that they would ask for a huge step */
    bool wants_statistics;
    /* In a flat pass, rows that this moves by more than `least_gain` are left out too. `hi` may be NULL. */
    fl_dd_array direction;
    double least_gain;
};

/* `has_baseline` matters only for a multinomial. */
fitline_status fl_likelihood_create(fl_arena *arena, const fl_glm_source *source, const fl_engine *engine,
                                    const fl_glm_family *family, fl_link link, bool has_baseline,
                                    fl_likelihood *out, fitline_error *error);

/* Chooses the working columns and the mean, from one block in so many. */
fitline_status fl_likelihood_survey(fl_likelihood *likelihood, size_t block_step, fitline_error *error);

static inline const fl_entry_span *fl_sparse_span(const fl_glm_source *source,
                                                  const fl_information_layout *layout, size_t index) {
    return &source->spans[layout->sparse_entries[index]];
}

static inline size_t fl_pair_start(const fl_information_layout *layout, size_t first, size_t second) {
    return layout->starts[first * layout->sparse_count + second];
}

/* The columns of the block; none if there is no block. */
static inline fl_entry_span fl_block_span(const fl_likelihood *l) {
    return l->block_entry == FL_NONE ? (fl_entry_span){0}
                                     : *fl_sparse_span(l->source, &l->layout, l->block_entry);
}

static inline size_t fl_point_size(const fl_likelihood *likelihood) {
    return likelihood->predictors * likelihood->stride;
}

/* Whether the predictor has the units of the response or of their reciprocal, and so a bounded range. */
static inline bool fl_has_units(fl_link link) {
    return link == FL_IDENTITY || link == FL_INVERSE;
}

void fl_glm_sums_add(const fl_kernels *kernels, fl_glm_sums *total, const fl_glm_sums *more);

/* The sums live in `arena`. */
fitline_status fl_likelihood_pass(fl_arena *arena, const fl_likelihood *likelihood, const fl_glm_pass *pass,
                                  fl_glm_sums *out, fitline_error *error);

/* Turns a combination of the first `count` working columns into the same one of the source's columns. */
void fl_restate(const fl_likelihood *likelihood, fl_dd_array combination, size_t count);

#endif
