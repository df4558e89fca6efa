/* Whether each level of a lone absorbed factor lies within one cluster, from pieces of the rows. For each way
 * of clustering and each level, a sandwich has a mark: of the level's one cluster, of none yet, or of
 * several. */
#ifndef FL_INFERENCE_NESTING_H
#define FL_INFERENCE_NESTING_H

#include "inference/sandwich.h"

static inline size_t fl_nesting_size(const fitline_sandwich *sandwich) {
    return sandwich->sums->shape.ways * sandwich->level_count;
}

/* A pass over the piece, if the model has both clusters and an absorbed factor. */
fitline_status fl_mark_nesting(fitline_sandwich *sandwich, fl_row_source source, fitline_error *error);

/* Both have the same ways of clustering. */
fitline_status fl_merge_nesting(fitline_sandwich *into, const fitline_sandwich *from, fitline_error *error);

/* In the clusters of any way. */
bool fl_is_nested_in_clusters(const fitline_sandwich *sandwich);

#endif
