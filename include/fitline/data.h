/* Tables: files, bytes, arrays and Arrow streams. Part of <fitline.h>. */
#ifndef FITLINE_DATA_H
#define FITLINE_DATA_H

#include "arrow.h"
#include "basics.h"

typedef struct fitline_data fitline_data;

typedef enum { FITLINE_HEADER_DETECT, FITLINE_HEADER_PRESENT, FITLINE_HEADER_ABSENT } fitline_header;

/* Of dates such as 03/01/24. */
typedef enum {
    FITLINE_ORDER_DETECT,
    FITLINE_DAY_FIRST,
    FITLINE_MONTH_FIRST,
    FITLINE_YEAR_FIRST
} fitline_date_order;

/* Whatever is left at zero is read off each file. */
typedef struct {
    char delimiter;        /* ' ' means runs of spaces and tabs */
    char decimal;          /* '.' or ',' */
    const char *thousands; /* the mark that groups digits */
    fitline_header header;
    bool fixed_skip;            /* false: find the title rows */
    int64_t skip;               /* lines above the table; read only under fixed_skip */
    const char *const *missing; /* more spellings of a missing value */
    size_t missing_count;
    const char *encoding; /* an iconv name; NULL: UTF-8 */
    bool reread;          /* keep all of a pipe in a temporary file, so that several calls can read it */
    fitline_run run;      /* its `progress` may cancel the wait for a pipe's first rows */
    const char *sheet;    /* of a workbook; NULL: the first with a table */
    fitline_date_order date_order;
} fitline_csv_options;

/* One table from delimited text, workbooks (.xlsx), Parquet, Stata, SPSS and SAS files, each plain, gzip or
 * zstd, and from folders of Parquet files. "-" is standard input. Copies its arguments. */
FITLINE_API fitline_status fitline_data_from_files(const char *const *paths, size_t count,
                                                   const fitline_csv_options *options, fitline_data **out,
                                                   fitline_error *error);

/* The same from bytes in memory, which it borrows until it is destroyed. Messages call it `name`. */
FITLINE_API fitline_status fitline_data_from_bytes(const char *name, const char *bytes, size_t size,
                                                   const fitline_csv_options *options, fitline_data **out,
                                                   fitline_error *error);

typedef enum {
    FITLINE_DOUBLE, /* NaN is missing */
    FITLINE_FLOAT,
    FITLINE_STRING, /* `const char *`; NULL and "" are missing */
    FITLINE_INT8,
    FITLINE_INT16,
    FITLINE_INT32,
    FITLINE_INT64,
    FITLINE_UINT8,
    FITLINE_UINT16,
    FITLINE_UINT32,
    FITLINE_UINT64,
    FITLINE_BOOL, /* a byte: the levels FALSE and TRUE, but 0 and 1 in a matrix or where numbers are needed */
    FITLINE_TIME, /* `int64_t` microseconds from 1970, used as a file's dates are; INT64_MIN is missing */
    FITLINE_UNREADABLE, /* no values: a model that uses the column fails, and no other does */
    FITLINE_ARROW       /* `values` points to one fitline_arrow_column */
} fitline_type;

/* A column of any type that a stream may have, in chunks that need not end where other columns' do. */
typedef struct {
    const struct ArrowSchema *schema;
    const struct ArrowArray *chunks;
    size_t chunk_count;
} fitline_arrow_column;

typedef struct {
    const char *name;
    fitline_type type;
    const void *values;
    ptrdiff_t stride; /* elements from one row to the next; 0 means 1 */
} fitline_column;

/* A table over the caller's arrays, which it borrows until it is destroyed. Copies the names. */
FITLINE_API fitline_status fitline_data_from_columns(const fitline_column *columns, size_t count,
                                                     int64_t rows, fitline_data **out, fitline_error *error);

typedef struct {
    const void *x; /* rows by columns, with no gaps */
    const void *y; /* one value for each row; NULL for data to predict on */
    int64_t rows;
    size_t columns;
    fitline_type type; /* of both x and y */
    bool column_major;
} fitline_matrix;

/* The same for a matrix, with columns named x1, x2, ... and y. */
FITLINE_API fitline_status fitline_data_from_matrix(const fitline_matrix *matrix, fitline_data **out,
                                                    fitline_error *error);

typedef struct {
    /* Opens the same rows again, for a pass after the first, and returns 0. It is an error of that pass if
     * they turn out to differ. NULL: the stream serves one pass, unless `reread` is set. */
    int (*reopen)(void *context, struct ArrowArrayStream *out);
    void *context;
    /* Fetch every batch now, and keep them all. For a data frame, which is in memory anyway, this costs
     * nothing and makes the table as fast as arrays are. */
    bool reread;
    fitline_run run; /* its `progress` may cancel that fetching */
} fitline_arrow_options;

/* A table over a stream of record batches, which it reads in place and releases as it goes. It takes the
 * stream over, even if it fails. The producer is called only on the thread that calls the library. */
FITLINE_API fitline_status fitline_data_from_arrow(struct ArrowArrayStream *stream,
                                                   const fitline_arrow_options *options, fitline_data **out,
                                                   fitline_error *error);

/* The rows of arrays, or of an Arrow stream under `reread`. -1 for any other table. */
FITLINE_API int64_t fitline_data_rows(const fitline_data *data);

/* Hashes the cells of every column, in one pass. The order of the rows does not matter, and the hashes of a
 * table's pieces add up to the table's. It shows accidents, not forgery, and may differ between releases. */
FITLINE_API fitline_status fitline_data_fingerprint(fitline_data *data, const fitline_run *run, uint64_t *out,
                                                    fitline_error *error);

FITLINE_API void fitline_data_destroy(fitline_data *data);

#endif
