/* The scores of every cluster, and of every pair of clusters that occurs, are held at once. Where that might
 * not fit in memory they are counted first, so that too many are refused before the memory is taken. */
#ifndef FL_INFERENCE_CLUSTER_ROOM_H
#define FL_INFERENCE_CLUSTER_ROOM_H

#include "inference/level_sums.h"
#include "inference/row_pass.h"

/* `clusterings` has the sums of each way and then, with two ways, those of the pairs. */

/* Whether they have grown enough for their final size to matter. */
bool fl_clusters_are_large(const fl_level_sums *clusterings, size_t ways);

/* Whether they would fit even if each row were a cluster. */
bool fl_clusters_surely_fit(const fl_level_sums *clusterings, size_t ways, int64_t rows);

/* Counts them by a pass that does no arithmetic. Then fails, or empties them and makes just enough room. */
fitline_status fl_reserve_clusters(fl_level_sums *clusterings, size_t ways, fl_row_source source,
                                   fitline_error *error);

#endif
