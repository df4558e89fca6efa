/* Each cluster's sum of scores, M X'W(y - Xb), from its moments. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_CLUSTER_SCORES_H
#define FL_ESTIMATORS_LEAST_SQUARES_CLUSTER_SCORES_H

#include "model/model.h"

/* Leaves them in the response's fit, if the sums have the clusters' moments and those give 11 digits. */
fitline_status fl_find_cluster_scores(fitline_model *model, const fl_sums *sums, fitline_error *error);

#endif
