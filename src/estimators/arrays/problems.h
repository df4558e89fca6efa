/* From a job to penalised problems, and from their solutions to its result. */
#ifndef FL_ESTIMATORS_ARRAYS_PROBLEMS_H
#define FL_ESTIMATORS_ARRAYS_PROBLEMS_H

#include "estimators/arrays/splits.h"
#include "estimators/penalty/net.h"

/* From the moments or, if that is NULL, from the rows. */
fitline_status fl_job_source(fl_job *job, const fl_splits *splits, const fl_split_moments *gathered,
                             const fl_problem_source **source, fitline_error *error);

/* Records the net's point as a solution, which took so many steps. */
void fl_job_record(fl_job *job, const fl_net *net, size_t solution, int64_t steps);

static inline double fl_job_l1_ratio(const fl_job *job, size_t place) {
    return job->options->l1_ratios ? job->options->l1_ratios[place] : 0;
}

#endif
