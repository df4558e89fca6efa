/* The Cholesky factor of the information, under the one rank rule and the one precision rule.
 * Its parameters are the working columns of each predictor in turn, with no gaps between. */
#ifndef FL_ESTIMATORS_GLM_LIKELIHOOD_FACTOR_H
#define FL_ESTIMATORS_GLM_LIKELIHOOD_FACTOR_H

#include "estimators/glm/likelihood/likelihood.h"
#include "linalg/block_cholesky.h"

typedef struct {
    fl_arena arena;
    const fl_likelihood *likelihood;
    size_t size;
    fl_block_cholesky cholesky;
    bool *is_in_block; /* NULL if there is no block. Of its columns, only the empty and the omitted are
                          dropped. */
    bool *is_dropped, *is_nearly_dependent;
    fl_dd_array *dependencies;   /* for each that is dropped: the combination that is zero, with a 1 for it */
    double *norms, *given_norms; /* of the working columns, and of the same before they were centred */
    double *error_bounds;        /* as in fl_solution */
    size_t newly_dropped;
    bool needs_exact_sums;
} fl_glm_factor;

/* Drops the parameters that are marked, which may be NULL, and those that depend on earlier ones. The caller
 * frees it with fl_owner_destroy. */
fitline_status fl_glm_factor_create(const fl_likelihood *likelihood, fl_dd_array information,
                                    const bool *is_dropped, fl_glm_factor **out, fitline_error *error);

/* Makes a pass that sums the information, and factors that; again with exact sums if need be, unless the
 * information is of a sample. The sums live in `arena`. */
fitline_status fl_sum_and_factor(fl_arena *arena, fl_likelihood *likelihood, const fl_glm_pass *pass,
                                 const bool *is_dropped, fl_glm_sums *sums, fl_glm_factor **out,
                                 fitline_error *error);

static inline bool fl_is_eliminated(const fl_glm_factor *factor, size_t j) {
    return factor->is_in_block && factor->is_in_block[j];
}

/* How many parameters the combination that reduces parameter j spans. */
static inline size_t fl_combination_length(const fl_glm_factor *factor, size_t j) {
    return factor->is_in_block ? factor->size : j + 1;
}

/* Where a parameter lies in a point. */
static inline size_t fl_place_of(const fl_likelihood *likelihood, size_t parameter) {
    return parameter / likelihood->columns * likelihood->stride + parameter % likelihood->columns;
}

/* With M the inverse of the lower factor: whitened = M gradient, and step = M' whitened. The gradient and the
 * step are laid out as points. */
void fl_glm_factor_whiten(const fl_glm_factor *factor, fl_dd_array gradient, double *whitened);
void fl_glm_factor_unwhiten(const fl_glm_factor *factor, const double *whitened, fl_dd_array step);

/* out += multiple * the part of `point` along the dependencies that `was_dropped` does not mark. */
void fl_add_null_part(const fl_glm_factor *factor, const bool *was_dropped, fl_dd_array point,
                      double multiple, fl_dd_array out);

#endif
