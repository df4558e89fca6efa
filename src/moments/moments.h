/* The public handle: a schema, and the sums of the rows that have been added. */
#ifndef FL_MOMENTS_H
#define FL_MOMENTS_H

#include "moments/gather.h"

typedef struct {
    fl_arena arena;
    fl_schema schema;
    fl_basis basis;
    fl_sums sums;
    fl_fold_sums folds; /* if they were asked for */
    fl_warnings warnings;
} fl_bound_moments;

struct fitline_moments {
    fl_arena arena;
    fl_spec wanted;
    fl_bound_moments *bound; /* NULL until data is added */
};

/* Empty moments of `wanted`, bound as fl_schema_create binds. The caller frees them with fl_owner_destroy. */
fitline_status fl_moments_bind(const fl_spec *wanted, const fitline_data *data, fl_bound_moments **out,
                               fitline_error *error);

/* The moments of all of `data`, whose columns must be of the kinds in `wanted` if that lists any.
 * With `may_round` the sums may be rounded, as precision.h describes. */
fitline_status fl_moments_gather(const fl_spec *wanted, fitline_data *data, const fitline_run *run,
                                 bool may_round, fl_bound_moments **out, fitline_error *error);

/* The same, with more choices. */
typedef struct fl_moments_request fl_moments_request;
struct fl_moments_request {
    const fl_spec *wanted;
    fitline_data *data;
    const fitline_run *run;
    bool may_round;
    fl_fold_plan plan;
    bool pools_folds;                  /* the plan's column is read, but no fold's sums are kept apart */
    const fl_reweighting *reweighting; /* may be NULL */
    /* Fills moments that have only a schema. NULL stands for fl_moments_sum of that schema. */
    fitline_status (*fill)(fl_moments_request *request, fl_bound_moments *moments, fitline_error *error);
    void *context;
    bool was_retyped; /* `fill` sets it, to have the schema bound again */
};

fitline_status fl_moments_read(fl_moments_request *request, fl_bound_moments **out, fitline_error *error);

/* Replaces the basis and the sums by those of `terms`, which is their schema or has only some of its terms.
 */
fitline_status fl_moments_sum(fl_moments_request *request, const fl_schema *terms, fl_bound_moments *moments,
                              fitline_error *error);
/* Only empties them. */
fitline_status fl_moments_clear(const fl_schema *terms, fl_bound_moments *moments, fitline_error *error);

#endif
