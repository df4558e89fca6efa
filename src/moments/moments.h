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
    /* Of moments by group that are to be merged: the sums for each code of the group key. `sums` then only
     * counts the rows of no group. */
    fl_sums *groups;
    size_t group_count, group_capacity;
    int64_t grouped_rows;
} fl_bound_moments;

/* The sums of the group of that name, which are empty if it is new. They may move at the next call. */
fitline_status fl_moments_of_group(fl_bound_moments *moments, const char *name, fl_sums **sums,
                                   fitline_error *error);

/* The caller frees the copy with fl_owner_destroy. */
fitline_status fl_moments_copy(const fl_bound_moments *from, fl_bound_moments **out, fitline_error *error);

struct fitline_moments {
    fl_arena arena;
    fl_spec wanted;
    fl_bound_moments *bound; /* NULL until data is added */
};

/* As fitline_moments_create. Under a family, moments are only of the terms that fl_coded_terms gives. */
fitline_status fl_moments_create(const fl_spec *wanted, fitline_moments **out, fitline_error *error);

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
    bool keeps_clusters;               /* their own sums too, where that suits; see cluster_sums.h */
    bool pools_folds;                  /* the plan's column is read, but no fold's sums are kept apart */
    const fl_reweighting *reweighting; /* may be NULL */
    const fl_reading *reading;         /* may be NULL: of the schema, from an earlier pass */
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
/* Fails for moments that are gathered with no earlier pass, if their formula needs one. */
fitline_status fl_require_learnt(const fl_schema *schema, fitline_error *error);
/* Only empties them. */
fitline_status fl_moments_clear(const fl_schema *terms, fl_bound_moments *moments, fitline_error *error);

#endif
