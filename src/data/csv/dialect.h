/* How a file is laid out, read off its first rows. docs/files.md gives the rules. */
#ifndef FL_DATA_CSV_DIALECT_H
#define FL_DATA_CSV_DIALECT_H

#include "data/csv/chunk.h"
#include "data/layout/layout.h"

typedef struct {
    char delimiter;
    fl_notation given;      /* by the options */
    fl_notation *notations; /* for each column */
    bool *was_misread;      /* for each: its decimal mark changed, which changes values that were read */
    int64_t data_offset, data_line; /* just after the header */
    fl_layout layout;
    fl_column *columns;
    size_t column_count;
    size_t row_bytes; /* typical */
    bool has_quoted_breaks;
} fl_dialect;

/* The columns go in `arena`; the notation points into `options`. */
fitline_status fl_find_dialect(fl_arena *arena, fl_source *source, const fitline_csv_options *options,
                               fl_dialect *dialect, fitline_error *error);

/* ---- The steps, each of which looks at a scanned chunk ---- */

/* Blank, or plainly a comment. */
bool fl_chunk_row_is_void(const fl_chunk *chunk, size_t row);

typedef struct {
    char delimiter;
    size_t fields;  /* the commonest number in a row */
    double fit;     /* the share of rows that have that many; 0 if the delimiter does not split the table */
    double numbers; /* the share of their cells that are numbers */
} fl_split;

fl_split fl_judge_split(const fl_chunk *chunk);

/* Neither a comment nor of another width. */
bool fl_is_table_row(const fl_chunk *chunk, size_t row, const fl_layout *layout);

#endif
