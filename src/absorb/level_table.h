/* A value in double-double for each absorbed level and each column: those of the design, then the responses.
 * The columns of a wide factor may be sparse, as a level meets few of them. */
#ifndef FL_ABSORB_LEVEL_TABLE_H
#define FL_ABSORB_LEVEL_TABLE_H

#include "formula/design.h"
#include "kernels/sparse_kernels.h"

typedef struct {
    uint32_t level, column;
    fl_dd value;
} fl_level_entry;

typedef struct {
    size_t level_count, column_count;
    /* For each column its place in a record, or FL_NONE if it is sparse. Those that no factor has a part in
     * come first, and the intercept first of all. */
    const size_t *slots;
    size_t slot_count;
    size_t stride; /* a level's record has so many high words, then as many low words */
    double *records;
    size_t *starts; /* of each level's entries, and one more; NULL if no column is sparse */
    fl_level_entry *entries;
} fl_level_table;

/* Sets the shape. `others` columns follow the design's. A failure is recorded in the arena. */
fl_level_table fl_level_table_for(fl_arena *arena, const fl_design *design, size_t others, size_t level_count,
                                  bool may_be_sparse);
/* The same for columns that are all dense and in order. */
fl_level_table fl_plain_level_table(fl_arena *arena, size_t column_count, size_t level_count);

/* Gives it records of zeros, if memory allows. */
fitline_status fl_level_table_allocate(fl_arena *arena, fl_level_table *table, fitline_error *error);

/* Takes entries in any order, no two of which have the same level and column. */
fitline_status fl_level_table_set_entries(fl_arena *arena, fl_level_table *table,
                                          const fl_level_entry *entries, size_t count, fitline_error *error);

static inline fl_dd_array fl_level_record(const fl_level_table *table, size_t level) {
    double *hi = table->records + level * 2 * table->stride;
    return (fl_dd_array){hi, hi + table->stride};
}

/* The slots from `first` on, of the levels from `level` on. */
static inline fl_exact_panel fl_level_panel(const fl_level_table *table, size_t level, size_t first) {
    return (fl_exact_panel){fl_dd_from(fl_level_record(table, level), first), 2 * table->stride};
}

static inline size_t fl_first_entry(const fl_level_table *table, size_t level) {
    return table->starts ? table->starts[level] : 0;
}

/* Room for the dense columns of FL_SUM_ROWS levels. */
static inline fl_dd_array fl_level_block_create(fl_arena *arena, const fl_level_table *table) {
    return fl_dd_array_create(arena, table->stride * FL_SUM_ROWS);
}

/* Turns the records of so many levels into a column for each slot, padded as fl_columns are. */
void fl_level_block_load(const fl_kernels *kernels, const fl_level_table *table, size_t first, size_t count,
                         fl_dd_array block);

/* Combinations of the first `width` columns, whose coefficients lie `width` apart. */
typedef struct {
    fl_dd_array coefficients;
    size_t count, width;
    fl_dd_array out;   /* for each combination, a value for each level */
    size_t out_stride; /* at least the levels, rounded up to whole vectors */
} fl_level_combinations;

fitline_status fl_combine_level_columns(const fl_level_table *table, const fl_level_combinations *wanted,
                                        const fitline_run *run, fitline_error *error);

#endif
