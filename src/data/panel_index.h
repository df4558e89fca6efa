/* Finds, for a row of a panel, the row of the same unit some periods earlier. */
#ifndef FL_DATA_PANEL_INDEX_H
#define FL_DATA_PANEL_INDEX_H

#include "data/stored_columns.h"

#define FL_NO_ROW SIZE_MAX

typedef struct {
    size_t rows;
    /* A row's key is unit * 2 * periods + period, so that a lag never reaches another unit's keys.
     * NULL if the rows are simply in order. */
    uint64_t *keys;
    uint64_t periods;
    uint32_t *table; /* a row plus one, or 0 */
    size_t table_size;
    int hash_shift; /* 0 if a key is its own place in the table */
} fl_panel_index;

/* The panel's columns, as places among the stored ones. */
typedef struct {
    size_t places[FL_MAX_PANEL_COLUMNS];
    size_t unit_count;
    bool has_time; /* its place follows the units' */
    bool is_dated;
} fl_panel_columns;

/* The index lives in the arena of `stored`. If two rows share a unit and a time, it fails and sets
 * *repeated_row to the second; the message has no place as yet. */
fitline_status fl_panel_index_create(fl_stored_columns *stored, const fl_panel_columns *columns,
                                     fl_panel_index *index, size_t *repeated_row, fitline_error *error);

/* For each of `rows`, the row `lag` periods earlier. Either may be FL_NO_ROW. */
void fl_find_earlier_rows(const fl_panel_index *index, int lag, const size_t *rows, size_t count,
                          size_t *out);

#endif
