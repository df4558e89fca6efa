/* Catches the row of sums that ends many spreadsheets. */
#ifndef FL_DATA_CSV_TOTALS_H
#define FL_DATA_CSV_TOTALS_H

#include "data/csv/chunk.h"

/* Over a task's rows, or a file's. The arrays have an entry for each field. */
typedef struct {
    size_t fields;
    int64_t rows;
    double *sums;
    /* About the last row, if a cell of it reads as a total. */
    bool is_labelled;
    int64_t line;
    double *values;    /* NaN where it has none */
    double *last_unit; /* the worth of a value's last decimal; 0 if it has no decimals */
} fl_totals;

void fl_totals_init(fl_totals *totals, fl_arena *arena, size_t fields);
void fl_totals_reset(fl_totals *totals);

bool fl_has_total_label(const fl_chunk *chunk, size_t row);
void fl_totals_note_value(fl_totals *totals, size_t field, const fl_notation *notation, fl_cell cell);

/* `from` holds the rows that come next, with lines counted from `first_line`. */
void fl_totals_add(fl_totals *into, const fl_totals *from, int64_t first_line);
fitline_status fl_totals_check(const fl_totals *totals, const fl_source *source, fitline_error *error);

#endif
