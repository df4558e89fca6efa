/* Whole columns of a table, for a reader that needs its rows in any order. Long ones lie in temporary files.
 */
#ifndef FL_DATA_STORED_COLUMNS_H
#define FL_DATA_STORED_COLUMNS_H

#include "data/table.h"

typedef struct {
    fl_arena arena;
    fl_field *fields; /* text has levels of its own */
    fl_cells *cells;  /* for each field, all the rows that are not blank */
    size_t count, rows;
    fl_warnings warnings;
    bool is_checked; /* the columns were judged as wholes, as they are for a fit */
} fl_stored_columns;

/* Reads the fields of `pass`, whatever their lags, with `read`. Its consumer is not used. The caller frees
 * *out with fl_owner_destroy; it is NULL if the pass was retyped. */
fitline_status fl_store_columns(fitline_data *data, fl_pass_function *read, fl_pass *pass,
                                fl_stored_columns **out, fitline_error *error);

/* The place of the column that gives the field's cells, or the count of columns. */
size_t fl_find_stored(const fl_stored_columns *stored, const fl_field *field);

#endif
