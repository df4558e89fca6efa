/* The passes that sum the columns in each absorbed level: D'WZ, where D has a dummy for each level. */
#ifndef FL_ABSORB_COLUMN_SUMS_H
#define FL_ABSORB_COLUMN_SUMS_H

#include "absorb/graph.h"
#include "absorb/level_table.h"
#include "moments/reweighting.h"
#include "moments/sums.h"

/* The working weight of a row whose cell was left out. Its sign tells it from a weight that has underflowed.
 */
#define FL_WEIGHT_OF_NO_CELL (-0.0)

/* Working weights and a working response that depend on the rows' design and levels. */
typedef struct {
    const void *context;
    void *(*create_scratch)(const void *context, fl_arena *arena, size_t block_rows);
    fitline_status (*compute)(const void *context, void *scratch, const fl_design_rows *rows,
                              fl_working_values *out, fitline_error *error);
} fl_design_reweighting;

typedef struct {
    fl_level_graph *graph;
    const fl_design_reading *reading; /* of the rows that the graph has left */
    fitline_data *data;
    const fitline_run *run;
    int weight_exponent; /* even; weights are multiplied by 2 to this power, so that no sum overflows */
    /* May be NULL. If not, the pass also sets the weights of the graph's grouped cells, and fills `moments`,
     * which are empty but for their origin. */
    const fl_design_reweighting *reweighting;
    fl_sums *moments;
    double least_weight; /* out: the least working weight of a row that has a cell, not multiplied */

    fl_level_table table;   /* in: zeros; out: the dense sums */
    fl_level_entry *sparse; /* and the others, in `arena` */
    size_t sparse_count, sparse_capacity;
    fl_arena *arena;
    fl_names sparse_keys;
    /* If the reading codes the clusters: a bit for each factor whose levels each lie within one of them. */
    unsigned nested_factors;
} fl_column_sums;

fitline_status fl_sum_columns(fl_column_sums *sums, fitline_error *error);

void fl_clear_column_sums(fl_column_sums *sums);

/* Adds to one sum. A failure is recorded in the arena. */
void fl_add_to_column_sum(fl_column_sums *sums, fl_level_entry entry);

/* singleton_rows.c. Gives each singleton level its own row, unless the row has a level of
 * a term that the design lacks. `response` may be NULL; else it gives the value that stands for a response.
 */
typedef double fl_response_map(const void *context, const fl_rows *rows, size_t row);
fitline_status fl_add_singleton_rows(fl_column_sums *sums, fl_response_map *response, const void *context,
                                     fitline_error *error);

/* An entry's column and value in a row. The column is the design's count where a baseline makes it zero. */
static inline fl_level_entry fl_entry_in_row(const fl_entry *entry, size_t row, uint32_t level) {
    return (fl_level_entry){level,
                            entry->columns ? entry->columns[row] : (uint32_t)entry->column,
                            {entry->values.hi[row], entry->values.lo ? entry->values.lo[row] : 0}};
}

#endif
