/* The rows of a table sorted by group, for fits that must read each group more than once. */
#ifndef FL_FIT_GROUP_ROWS_H
#define FL_FIT_GROUP_ROWS_H

#include "formula/rows.h"
#include "moments/grouped.h"

typedef union {
    double number;
    const char *text;
} fl_stored_cell;

typedef struct {
    const fl_grouped_moments *moments;
    fl_reading reading;
    fl_stored_cell *cells;   /* by column; in a temporary file if they are many */
    size_t columns;          /* one for each field, and after it one for its local times if it wants them */
    const fl_column *listed; /* the columns of a group's table */
    size_t listed_count;
    size_t rows, bytes;
    bool has_places; /* a last column holds each row's place in the data, from 0 */
    int64_t rows_read;
    size_t *ends; /* for each code, where its rows end */
} fl_group_rows;

/* Reads the data again. `rows` must live as long as the arena. */
fitline_status fl_group_rows_read(fl_arena *arena, const fl_grouped_moments *moments, fitline_data *data,
                                  const fitline_run *run, bool keeps_places, fl_group_rows *rows,
                                  fitline_error *error);

/* The complete rows of one group, with the columns that the schema names. The caller destroys it. */
fitline_status fl_group_table(const fl_group_rows *rows, uint32_t code, fitline_data **out,
                              fitline_error *error);

#endif
