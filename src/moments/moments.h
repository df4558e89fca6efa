/* The public handle: a schema, and the sums of the rows that have been added. */
#ifndef FL_MOMENTS_H
#define FL_MOMENTS_H

#include "moments/sums.h"

typedef struct {
    fl_arena arena;
    fl_schema schema;
    fl_basis basis;
    fl_sums sums;
    fl_warnings warnings;
    bool is_guessed; /* the kinds of its columns come from the table that it is about to read */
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
 * With `may_round`, wide models on arrays are summed in plain doubles, which
 * `sums.is_exact` records; the caller must then judge the error. */
fitline_status fl_moments_gather(const fl_spec *wanted, fitline_data *data, const fitline_run *run,
                                 bool may_round, fl_bound_moments **out, fitline_error *error);

fitline_status fl_check_level_counts(const fl_sums *sums, fitline_error *error);

#endif
