/* A table whose rows lie in memory, in batches of typed columns, and the pass over it. The caller's arrays
 * are one batch unless some come in chunks. Tasks and blocks ignore where batches end, so that those ends
 * change no result. */
#ifndef FL_DATA_ARROW_BATCHES_H
#define FL_DATA_ARROW_BATCHES_H

#include "data/arrow/array.h"
#include "data/notation.h"
#include "data/type_counts.h"
#include "data/workers.h"

typedef struct {
    int64_t first_row, end_row;
    struct ArrowArray arrow;
} fl_batch;

typedef struct fl_batch_table fl_batch_table;
struct fl_batch_table {
    fitline_data data;
    fl_array_type *types;
    fl_notation given;      /* what any options say of its strings; set it before their kinds are guessed */
    fl_notation *notations; /* for each column; NULL if none holds strings */
    fl_batch *batches;      /* those at hand: in order, and none empty */
    size_t batch_count;
    /* Sets out[0] to a readable column of a batch, and out[1] to its dictionary if it has one. */
    void (*find_array)(const fl_batch_table *table, const fl_batch *batch, size_t column, fl_array *out);
};

/* Fields that are neighbours in each row of a matrix, and so are transposed together. */
typedef struct {
    const size_t *fields;
    size_t count;
} fl_field_run;

typedef struct {
    fl_batch_table *table;
    fl_workers workers;
    fl_field_run *runs;
    size_t run_count;
    int64_t task_rows;
    int64_t first_row, end_row; /* of the stretch in hand */
    _Atomic int64_t rows_done;
    _Atomic bool *has_long_codes; /* for each field: a category that doubles would confuse with another */
    const fl_zone **zones;        /* for each field that needs local times from the rules of a zone */
} fl_batch_pass;

static inline bool fl_needs_local_times(const fl_batch_table *table, const fl_field *field) {
    return field->wants_local_times && field->kind == FL_NUMBER && fl_has_zone(&table->types[field->column]);
}

/* End a pass even if it failed to begin. Ending returns `status`, or a failure of its own. */
fitline_status fl_batch_pass_begin(fl_batch_pass *state, fl_batch_table *table, fl_pass *pass,
                                   fitline_error *error);
fitline_status fl_batch_pass_end(fl_batch_pass *state, fl_pass *pass, fitline_status status,
                                 fitline_error *error);

/* Passes over the next rows, which must be at hand. `end_row` ends a task or the table. */
fitline_status fl_batch_pass_advance(fl_batch_pass *state, int64_t end_row, fitline_error *error);

/* The `pass` of a table that has all its batches at hand. */
fitline_status fl_pass_over_batches(fitline_data *data, fl_pass *pass, fitline_error *error);

/* declared_order.c: gives the levels of the pass's fields the order that the batches at hand declare. */
fitline_status fl_declare_orders(const fl_batch_table *table, const fl_pass *pass, fitline_error *error);

/* batch_blocks.c: one thread's reader. */
typedef struct fl_batch_reader fl_batch_reader;

fl_batch_reader *fl_batch_reader_create(const fl_batch_pass *state, fl_arena *arena);

/* What the reader's cells of a field of strings have been; NULL if they are not counted. */
const struct fl_string_reader *fl_batch_reader_strings(const fl_batch_reader *reader, size_t field);

/* The place in the table of a block that a reader of batches gave. */
int64_t fl_batch_first_row(const fl_block *block);

/* The block lasts until the next call. */
fitline_status fl_batch_read(fl_batch_reader *reader, int64_t first_row, size_t rows, const fl_block **block,
                             fitline_error *error);

#endif
