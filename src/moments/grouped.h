/* The moments of each group of rows, in one pass. */
#ifndef FL_GROUPED_H
#define FL_GROUPED_H

#include "moments/moments.h"

typedef struct {
    fl_arena arena;
    fl_bound_moments *shared; /* the schema, the basis and the warnings; its sums count rows of no group */
    fl_sums *sums;            /* for each code of the group key; no rows at all where it is unused */
    size_t count, capacity;
} fl_grouped_moments;

/* With `counts_only`, or an absorbed factor, the sums have nothing but their numbers of rows.
 * The result is freed with fl_owner_destroy. */
fitline_status fl_gather_groups(const fl_spec *wanted, fitline_data *data, const fitline_run *run,
                                bool counts_only, fl_grouped_moments **out, fitline_error *error);

#endif
