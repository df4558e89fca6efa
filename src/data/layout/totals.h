/* Catches the row of sums that starts or ends many spreadsheets. */
#ifndef FL_DATA_LAYOUT_TOTALS_H
#define FL_DATA_LAYOUT_TOTALS_H

#include "data/cell.h"
#include "data/table.h"

/* The first or the last row that has a number in use; the others are notes. */
typedef struct {
    bool is_labelled; /* a cell of it reads as a total; if not, the rest is not set */
    int64_t line;
    double *values;    /* for each field; NaN where it has none */
    double *last_unit; /* the worth of the last decimal that the field is written to; 0 if it has none */
} fl_end_row;

/* Over a task's rows, or a file's. */
typedef struct {
    size_t fields;
    int64_t rows;
    bool has_numbers;
    double *sums;
    fl_end_row first, last;
} fl_totals;

void fl_totals_init(fl_totals *totals, fl_arena *arena, size_t fields);
void fl_totals_reset(fl_totals *totals);

/* Total, Sum, 합계 and the like. */
bool fl_is_total_label(fl_cell cell);

/* Whether any cell of a block's row, used or not, is such a label. If so, it sets the row's line. */
typedef bool (*fl_find_total_label)(const fl_block *block, size_t row, int64_t *line);

void fl_totals_add_block(fl_totals *totals, const fl_pass *pass, const fl_block *block,
                         fl_find_total_label find_label);
/* `from` holds the rows that come next, with lines counted from `first_line`. */
void fl_totals_add(fl_totals *into, const fl_totals *from, int64_t first_line);

/* Fails if there is a row of totals. The caller puts its `line` before the message. */
fitline_status fl_totals_check(const fl_totals *totals, int64_t *line, fitline_error *error);

#endif
