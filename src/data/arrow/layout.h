/* Arrow's types and buffers, as arrays. */
#ifndef FL_DATA_ARROW_LAYOUT_H
#define FL_DATA_ARROW_LAYOUT_H

#include "data/arrow/batches.h"

fl_array_type fl_arrow_type(fl_arena *arena, const struct ArrowSchema *schema);

/* Gives "" for an absent key. */
const char *fl_arrow_metadata(fl_arena *arena, const struct ArrowSchema *schema, const char *wanted);

/* A field's name as a column's; NULL if it cannot be used. */
const char *fl_arrow_name(fl_arena *arena, const char *name);

/* Whether it has the buffers that its type calls for, and `rows` rows or more. */
bool fl_arrow_has_buffers(const fl_array_type *type, const struct ArrowArray *arrow, int64_t rows);

/* Sets out[0] to the rows after the first `skipped`, and out[1] to their dictionary if they have one. */
void fl_arrow_array(const fl_array_type *type, const struct ArrowArray *arrow, int64_t skipped,
                    fl_array *out);

/* Gives the table the columns of a stream's schema. */
fitline_status fl_arrow_describe(fl_batch_table *table, const struct ArrowSchema *schema,
                                 fitline_error *error);

bool fl_arrow_same_schema(const struct ArrowSchema *a, const struct ArrowSchema *b);

/* Whether a batch has the columns, lengths and buffers that the table's types call for. */
bool fl_arrow_is_well_formed(const fl_batch_table *table, const struct ArrowArray *batch);

/* Lists the plain columns of a table of one batch in `data.arrays`, for methods that sweep them in place. */
void fl_arrow_list_plain_arrays(fl_batch_table *table);

#endif
