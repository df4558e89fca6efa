/* A table of delimited files: what its source files share. */
#ifndef FL_DATA_CSV_CSV_H
#define FL_DATA_CSV_CSV_H

#include "data/csv/dialect.h"
#include "data/layout/totals.h"
#include "data/type_counts.h"

typedef struct {
    fl_source source;
    fl_dialect dialect;
    int64_t text_size; /* -1 if only reading it all would tell */
} fl_csv_file;

typedef struct {
    fitline_data data; /* its columns are the first file's */
    fitline_csv_options options;
    fl_csv_file *files;
    size_t file_count;
    fl_powers_of_ten powers;
    size_t task_bytes;  /* 0, but for tests that want task bounds to fall everywhere */
    const void *origin; /* of text that was written from another format: what that format keeps */
} fl_csv_table;

fitline_status fl_check_csv_options(const fitline_csv_options *options, fitline_error *error);

/* Takes over each input as it comes to it. */
fitline_status fl_csv_open(fl_raw_input *const *inputs, size_t count, const fitline_csv_options *options,
                           fitline_data **out, fitline_error *error);

fitline_status fl_csv_pass(fitline_data *data, fl_pass *pass, fitline_error *error);

/* The spellings of a field of text, which threads add to under the lock of its levels. */
typedef struct {
    fl_level_cache cache;
    /* So many of the first levels are each a spelling, but for its quotes if `are_quoted`. */
    size_t own_levels;
    bool are_quoted;
} fl_spellings;

/* What stays the same while one file is read. */
typedef struct {
    const fl_csv_table *table;
    const fl_pass *pass;
    fl_csv_file *file;
    size_t *places;          /* where the file has each of the table's columns, or FL_NO_COLUMN */
    bool is_written_as_read; /* its rows of numerals need no change to go into CSV output */
    size_t block_rows, column_stride;
    fl_spellings *spellings; /* for each field of text */
    size_t notation_version; /* changes with the file, and with its notations */
} fl_csv_job;

/* A cell whose reading more rows may settle. */
typedef struct {
    fl_cell_class class; /* FL_CELL_MISSING if there is none */
    size_t place;
} fl_doubt;

/* What a task finds, beside the consumer's part. */
typedef struct {
    int64_t start, end; /* offsets of its first row, and of the row after its last */
    int64_t lines;
    bool ends_file;
    fl_type_counts *type_counts;
    fl_totals totals;
    fl_doubt doubt; /* that made it fail */
} fl_csv_findings;

/* Of cells that are not plain numbers. */
typedef struct {
    fl_cell_class class;
    char symbol[FL_SYMBOL_BYTES];
    fl_amount_form amount;
    fl_date_form date;
} fl_csv_form;

typedef struct {
    double *numbers, *local_times;
    bool has_spaces, has_quotes, has_exponents; /* learnt from the cells that the kernel declined */
    fl_csv_form *form;                          /* the same; NULL for plain numbers */
    fl_csv_form *own_form;
    uint32_t *codes;
    fl_spellings *spellings;
} fl_csv_column;

/* One thread's means of turning rows of a chunk into a block. */
typedef struct {
    const fl_csv_job *job;
    fl_chunk chunk;
    fl_block block;
    int32_t *chunk_rows; /* for each row of the block, its number in the chunk */
    int32_t *before_row; /* and the index in field_ends before its first field */
    bool *is_blank;
    fl_spans spans; /* of the column in hand; one of `located` */
    fl_spans located[FL_SPAN_COLUMNS];
    size_t first_located, next_located; /* the place of the first, and of the first that is still unused */
    uint64_t *declined;
    fl_csv_column *columns;
    fl_cells *cells;
    fl_text unquoted;
    size_t notation_version; /* that its forms were learnt under */
} fl_csv_reader;

fl_csv_reader *fl_csv_reader_create(const fl_csv_job *job, fl_arena *arena);

/* Starts a block with the chunk's rows from *next up to `end`, as many as fit, and advances *next. */
fitline_status fl_csv_take_rows(fl_csv_reader *reader, size_t *next, size_t end, fitline_error *error);

/* As fl_find_total_label. */
bool fl_csv_find_total_label(const fl_block *block, size_t row, int64_t *line);

/* Fills the block's cells. */
fitline_status fl_csv_read_cells(fl_csv_reader *reader, fl_csv_findings *findings, fitline_error *error);

#endif
