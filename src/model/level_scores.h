/* The entries of a meat between the levels of its block. Clusters and moving windows join rows of different
 * levels, so these are not zero, and they may be as many as the levels squared. They are kept as the scores
 * that they are sums of products of, which are no more than the rows. */
#ifndef FL_MODEL_LEVEL_SCORES_H
#define FL_MODEL_LEVEL_SCORES_H

#include "linalg/arrowhead.h"

/* Each item is the scores of a level's columns: over one cluster, or in one row under Newey-West. */
typedef struct {
    size_t count;
    uint32_t *levels;
    double *scores; /* the layout's depth for each */
    /* A cluster's items lie together, and its products have its weight. With no clusters the items are rows,
     * whose products have Bartlett's weights. */
    size_t cluster_count;
    size_t *ends;
    double *weights;
    size_t lags;
} fl_level_scores;

/* Zeros, or NULL when memory runs out. */
fl_level_scores *fl_level_scores_create(fl_arena *arena, size_t count, size_t cluster_count, size_t depth);

/* Adds the meat's whole block times the vector to `image`. */
void fl_add_level_scores_times(const fl_level_scores *items, const fl_arrowhead *layout, const double *vector,
                               double *image);

#endif
