/* Makes one level of the spellings that differ only in letter case, width or a final full stop. They are
 * summed apart, since which to merge, and under which name, is known only after the last row. */
#ifndef FL_MOMENTS_LEVEL_MERGING_H
#define FL_MOMENTS_LEVEL_MERGING_H

#include "moments/sums.h"

typedef struct {
    fl_sums *items; /* those with no basis are passed over */
    size_t count;
} fl_sums_list;

/* `parts` hold all the rows, once each; `others`, such as folds, hold some of the same. In all of them, the
 * cells of merged spellings are added up. Rows that are read later get the merged codes. */
fitline_status fl_merge_spellings(const fl_schema *schema, fl_sums_list parts, fl_sums_list others,
                                  fl_warnings *warnings, fitline_error *error);

#endif
