/* The moments of each group of rows, in one pass. */
#ifndef FL_GROUPED_H
#define FL_GROUPED_H

#include "formula/design.h"
#include "moments/moments.h"
#include "moments/records.h"

/* A group's rows are all in its record, or all in its sums. */
typedef struct {
    fl_arena arena;
    fl_bound_moments *shared; /* the schema, the basis and the warnings; its sums count rows of no group */
    size_t count;             /* codes of the group key, some of which may have no rows */
    fl_group_records records;
    fl_sums *sums; /* for each code below `capacity`; they also count incomplete rows */
    size_t capacity;
} fl_grouped_moments;

/* Moments that are to be merged are kept apart for each group, or else for each absorbed level. */
static inline bool fl_has_grouped_sums(const fl_schema *schema) {
    return schema->spec.by || schema->absorbed_count > 0;
}

static inline size_t fl_grouping_key(const fl_schema *schema) {
    return schema->spec.by || schema->absorbed_count == 0 ? FL_GROUP_KEY : FL_ABSORBED_KEY;
}

/* Whether the rows are divided by more than that one key. */
static inline bool fl_has_several_groupings(const fl_schema *schema) {
    return (schema->spec.by != NULL) + schema->absorbed_count > 1;
}

static inline int64_t fl_rows_of_group(const fl_grouped_moments *moments, uint32_t code) {
    return fl_group_records_rows(&moments->records, code) +
           (code < moments->capacity ? moments->sums[code].rows : 0);
}

static inline int64_t fl_incomplete_of_group(const fl_grouped_moments *moments, uint32_t code) {
    return code < moments->capacity ? moments->sums[code].incomplete : 0;
}

/* A group's moments in the general form, which may be made in `arena`. With no rows they have only counts. */
fitline_status fl_sums_of_group(fl_arena *arena, const fl_grouped_moments *moments, uint32_t code,
                                fl_sums *sums, fitline_error *error);

/* With `counts_only`, several groupings or a statistic to learn, the sums have nothing but their numbers of
 * rows. The result is freed with fl_owner_destroy. */
fitline_status fl_gather_groups(const fl_spec *wanted, fitline_data *data, const fitline_run *run,
                                bool counts_only, fl_grouped_moments **out, fitline_error *error);

/* moments.c. The groups that have sums, in the order of their levels, since codes differ from run to run. A
 * failure is recorded in the arena. */
fl_level_list fl_list_groups(fl_arena *arena, const fl_bound_moments *moments, uint32_t **codes);

#endif
