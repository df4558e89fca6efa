/* A file whose columns have types, as a table. Its format decodes a window of rows into batches of arrays,
 * all threads pass over the window, and the next one reuses its memory. Only the columns in use are decoded.
 */
#ifndef FL_DATA_FORMATS_TYPED_FILE_H
#define FL_DATA_FORMATS_TYPED_FILE_H

#include "data/arrow/batches.h"
#include "data/formats/signature.h"

/* One column of one batch, in Arrow's layout. */
typedef struct {
    char *values;           /* room for every row, unless they are strings */
    fl_text offsets, texts; /* of strings */
    fl_text validity;       /* empty while no row is null */
    const void *text_start;
    fl_array array;
} fl_column_buffer;

typedef struct fl_typed_file fl_typed_file;

typedef struct {
    fl_arena arena;
    fl_typed_file *file;
    const fitline_run *run;
    size_t *columns; /* those to decode */
    size_t column_count;
    int64_t rows;       /* that each window but the last must have */
    bool is_first_only; /* no later window is wanted */
    /* The rest is for typed_file.c. */
    fl_batch_pass *pass; /* NULL while the first rows are sampled */
    fl_batch *batches;
    size_t batch_capacity;
    char **values; /* for each of `columns`, those of all the batches */
    int64_t end_row;
} fl_window;

struct fl_typed_file {
    fl_batch_table table;
    fl_raw_input input;
    fl_format format;
    size_t stored_columns;         /* the rest are the keys of its partition */
    const char **partition_values; /* by column */
    fl_names *declared;            /* by column: its levels in order, if it declares them */
    size_t *place_in_window;       /* by column */
    /* Fills and delivers each window in turn. `pass` is NULL while the first rows are sampled. */
    fitline_status (*read)(fl_typed_file *file, fl_window *window, fl_pass *pass, fitline_error *error);
    /* Optional. Sets the types of the columns for a pass. */
    void (*choose_types)(fl_typed_file *file, const fl_pass *pass);
};

/* A format opens its file in three steps. The first takes over the input, and the second makes room. */
fitline_status fl_typed_file_open(fl_typed_file *file, fl_found_file *found,
                                  const fitline_csv_options *options, fitline_error *error);
fitline_status fl_typed_file_allocate(fl_typed_file *file, size_t columns, const char *partition,
                                      fitline_error *error);
/* Once the format has set the columns and their types: guesses what the strings are, from the first rows. */
fitline_status fl_typed_file_finish(fl_typed_file *file, const fitline_run *run, fitline_error *error);

/* Adds a level after those that the column has declared so far. */
void fl_typed_file_declare(fl_typed_file *file, size_t column, const char *bytes, size_t size);

/* The empty buffers of a new batch, in the order of the window's columns. NULL when memory runs out. */
fl_column_buffer *fl_window_add_batch(fl_window *window, int64_t rows);
/* For a batch that turns out shorter than was said. */
void fl_window_shorten(fl_window *window, int64_t rows);

/* `rows` is the most that the batch may have. */
void fl_buffer_set_null(fl_column_buffer *buffer, size_t row, size_t rows);
void fl_buffer_add_string(fl_column_buffer *buffer, const char *bytes, size_t size);

/* Passes over the window's rows, and empties it. */
fitline_status fl_window_deliver(fl_window *window, fitline_error *error);

#endif
