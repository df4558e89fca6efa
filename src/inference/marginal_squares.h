/* Sums of squares of types 2 and 3, from the inverse factor: no model is fitted again. */
#ifndef FL_INFERENCE_MARGINAL_SQUARES_H
#define FL_INFERENCE_MARGINAL_SQUARES_H

#include "inference/terms.h"

typedef struct {
    const fitline_model *model;
    const fl_model_terms *terms;
    const fl_dd *coordinates; /* of the fitted values */
    fitline_anova_type type;
    const fitline_run *run;
} fl_marginal_squares;

/* The root of a term's sum of squares, and its degrees of freedom, which are 0 if other terms stand in for
 * it. */
fitline_status fl_find_marginal_norm(const fl_marginal_squares *squares, const fl_term_span *term,
                                     double *norm, int64_t *df, fitline_error *error);

#endif
