/* Writes a run of a sheet's rows as tab-separated text, a line for each row. */
#ifndef FL_DATA_FORMATS_XLSX_ROWS_H
#define FL_DATA_FORMATS_XLSX_ROWS_H

#include "data/cell.h"
#include "data/formats/xlsx/workbook.h"

typedef struct {
    const fl_workbook *book;
    fl_notation notation; /* the decimal mark to write, and the errors that the user takes as missing */
    size_t width;         /* shorter rows are padded to it */
    bool counts_value_rows;
} fl_sheet_style;

/* A cell that has no value to fit: an error, or a formula that was saved without its result. */
typedef struct {
    int64_t line;
    size_t column;
    char error[16]; /* such as #DIV/0!; empty for a formula */
} fl_bad_cell;

/* Lines are counted from 0. Rows need not state their numbers, so only the first that does ties them to
 * the sheet's. Any rows that are absent before it are for the caller to add. */
typedef struct {
    fl_text text;
    int64_t lines;
    struct {
        int64_t row, line; /* the row is 0 if none states its number */
        size_t offset;
    } first_numbered;
    size_t widest;
    size_t value_rows; /* under counts_value_rows: those with a number or a date */
    bool has_fractions;
    fl_text bad_cells; /* of fl_bad_cell */
} fl_sheet_rows;

typedef struct fl_row_writer fl_row_writer;

/* One for each thread. Freed with `arena`; NULL when memory runs out. */
fl_row_writer *fl_row_writer_create(fl_arena *arena, const fl_sheet_style *style);

/* `xml` is a whole document, in `count` texts. Empties `out` first. */
fitline_status fl_write_rows(fl_row_writer *writer, const fl_text *xml, size_t count, fl_sheet_rows *out,
                             fitline_error *error);

#endif
