/* The one builder of tables for people. A table holds values and raw text; a writer rounds and escapes them.
 */
#ifndef FL_OUTPUT_TABLE_H
#define FL_OUTPUT_TABLE_H

#include "base/text.h"
#include "output/number_text.h"

typedef enum {
    FL_TEXT_CELL, /* a heading or a name, which may be a user's */
    FL_NOTE_CELL, /* a sentence beside the numbers */
    FL_NUMBER_CELL,
    FL_ESTIMATE_CELL, /* as a paper prints it, with any zeros at its end */
    FL_ERROR_CELL,    /* the same in brackets */
    FL_COUNT_CELL,
    FL_P_VALUE_CELL
} fl_table_cell_kind;

typedef struct {
    fl_table_cell_kind kind;
    int digits;    /* significant ones, of a number */
    int stars;     /* after an estimate */
    double value;  /* unless it is text or a note */
    size_t offset; /* of its text, among the table's */
} fl_table_cell;

/* Starts as {.columns = N}, and is filled row by row. The first cell of a row names it. If memory runs out,
 * the table passes the failure to the text that it is written to. */
typedef struct {
    size_t columns;
    bool has_heading;         /* the first row names the columns */
    const char *name;         /* its class in a page, or NULL */
    const char *caption;      /* may be NULL */
    size_t first_summary_row; /* a rule stands above it; 0: there is none */
    bool centres_columns;     /* but for the first, where the format can */
    int digits;               /* 0, or those of every estimate, with any zeros at its end */
    fl_text footnotes;        /* each ends with a new line, and holds no other */
    fl_text cells;            /* an array of fl_table_cell */
    fl_text texts;            /* each zero-terminated */
} fl_table;

void fl_table_add_text(fl_table *table, const char *text);
void fl_table_add_texts(fl_table *table, const char *const *texts, size_t count);
FL_PRINTF(2) void fl_table_format(fl_table *table, const char *format, ...);
void fl_table_add_note(fl_table *table, const char *text);
void fl_table_add_number(fl_table *table, double value, int digits);
void fl_table_add_estimate(fl_table *table, double value, int digits, int stars);
void fl_table_add_error(fl_table *table, double value, int digits);
void fl_table_add_count(fl_table *table, int64_t count);
void fl_table_add_p_value(fl_table *table, double p);

/* A table that has these headings, and a column for each. */
fl_table fl_table_with_headings(const char *const *headings, size_t count);

/* Appends a table that has at least one row. */
typedef void fl_table_writer(fl_text *out, const fl_table *table);

/* Writes the table, and frees it. */
void fl_table_finish(fl_table *table, fl_table_writer *write, fl_text *out);

/* ---- table_writers.c and table_latex.c ---- */

/* Columns line up on a terminal, whatever the script. Names and notes are flush left, the rest right. */
fl_table_writer fl_table_write_text;
fl_table_writer fl_table_write_markdown;
/* A tabular environment, which needs the package booktabs. */
fl_table_writer fl_table_write_latex;
fl_table_writer fl_table_write_html;
/* Numbers keep all their digits, and a missing one is empty. There is no caption and no footnote. */
fl_table_writer fl_table_write_csv;

/* Refuses a format or a number of digits that there is not. */
fitline_status fl_check_table_style(const fitline_table_options *options, fitline_error *error);
fl_table_writer *fl_table_writer_for(fitline_table_format format);

/* ---- For writers ---- */

static inline size_t fl_table_row_count(const fl_table *table) {
    return table->cells.size / sizeof(fl_table_cell) / table->columns;
}

static inline const fl_table_cell *fl_table_at(const fl_table *table, size_t row, size_t column) {
    return (const fl_table_cell *)(const void *)table->cells.bytes + row * table->columns + column;
}

/* Not yet escaped. NULL if the cell is a number of any kind. */
static inline const char *fl_table_text_of(const fl_table *table, const fl_table_cell *cell) {
    return cell->kind == FL_TEXT_CELL || cell->kind == FL_NOTE_CELL ? table->texts.bytes + cell->offset
                                                                    : NULL;
}

/* A number of any kind, rounded, without its brackets or stars. With `has_room`, as in a page, all of its
 * whole part is written out. */
fl_number_text fl_table_show_number(const fl_table *table, const fl_table_cell *cell, bool has_room);

/* Calls `add` for each footnote. */
void fl_table_each_footnote(fl_text *out, const fl_table *table,
                            void (*add)(fl_text *out, const fl_table *table, const char *footnote));

#endif
