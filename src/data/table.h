/* Any source of rows, and the one way to pass over it: in blocks, in parallel, committed in order. */
#ifndef FL_DATA_TABLE_H
#define FL_DATA_TABLE_H

#include "base/text.h"
#include "base/warnings.h"
#include "data/cell.h"
#include "data/levels.h"
#include "kernels/kernels.h"

typedef enum { FL_NUMBER, FL_TEXT } fl_kind;

/* Whether a condition takes "seoul" for "Seoul"; see formula/compared_texts.h. */
typedef enum { FL_SPELLINGS_GUESSED, FL_SPELLINGS_MERGED, FL_SPELLINGS_APART } fl_spelling_rule;

typedef struct {
    const char *name;      /* NULL for a column that cannot be used */
    bool is_row_names;     /* a nameless first column */
    bool is_date;          /* its first rows are dates, so figures label it with dates */
    fl_kind kind;          /* a guess from the first rows, until a pass corrects it */
    fl_kind category_kind; /* the same under factor(), where one word makes it text */
    bool is_logical;       /* text that is all TRUE and FALSE, in any letter case; a guess too */
    int narrow_bits;       /* of floats narrower than doubles: the bits of their significands; else 0 */
    bool has_amounts;      /* its cells such as 12 kg are numbers with a unit, and not labels */
    char symbol[FL_SYMBOL_BYTES]; /* the currency or unit of its first values, as in fl_cell_reading */
    fl_spelling_rule spelling_rule;
} fl_column;

/* A column that a pass reads. */
typedef struct {
    size_t column;
    fl_kind kind;
    bool is_category;
    bool is_settled;      /* `kind` is required, not guessed */
    fl_levels *levels;    /* of text */
    bool is_only_checked; /* text of which only the gaps matter, so that other cells may get any code */
    bool is_logical;      /* TRUE and FALSE in any letter case are two levels or, as numbers, 1 and 0 */
    bool wants_local_times;
    const char *symbol; /* NULL, or the only one that its values may have once it is settled */
    int lag;            /* its cells are those of so many periods earlier; see lagged.h */
} fl_field;

enum { FL_MAX_PANEL_COLUMNS = 5 };

/* What a lag goes by: some columns that tell units apart, and then perhaps one of times. Without that, a
 * unit's periods are its rows, in order. */
typedef struct {
    size_t columns[FL_MAX_PANEL_COLUMNS];
    size_t unit_count;
    bool has_time;
} fl_panel_keys;

typedef struct {
    const double *numbers; /* NaN is missing */
    const uint32_t *codes; /* of text; FL_NO_LEVEL is missing */
    /* Under wants_local_times: what the clock read in the zone that each time states, in days since 1970,
     * where `numbers` has the instant. NULL stands for the same as `numbers`. */
    const double *local_times;
} fl_cells;

static inline const double *fl_local_times(const fl_cells *cells) {
    return cells->local_times ? cells->local_times : cells->numbers;
}

/* Columns of codes that a consumer worked out from a block at some cost, and that a cache keeps with it. */
typedef struct {
    bool is_open;   /* the cache is being filled, so the consumer may add some */
    unsigned names; /* a bit for each column, of the consumer's choosing */
    uint32_t *codes;
    size_t stride;
} fl_derived_codes;

typedef struct fl_block fl_block;
struct fl_block {
    size_t rows;
    const fl_cells *cells;     /* for each field */
    const bool *is_blank;      /* under keeps_blank_rows, or NULL: rows with no cells at all */
    fl_prefetch *prefetch;     /* the next block's memory */
    fl_derived_codes *derived; /* NULL unless the block is a cache's */
    /* Starts the message in `error` with the row's place, such as "data.csv:12: ". */
    void (*locate)(const fl_block *block, size_t row, fitline_error *error);
    /* Appends the row's cells in the pass's copied_columns as CSV, each with a comma after it. */
    void (*copy_row)(const fl_block *block, size_t row, fl_text *out);
    void *reader;
    fitline_spelling spelling; /* of the pass */
};

#define fl_block_fail(block, row, error, ...)                                                                \
    (fl_explain(error, __VA_ARGS__), (block)->locate(block, row, error), FITLINE_BAD_DATA)

/* Rows are split into tasks whose bounds depend on the data alone. `add` gathers a task's blocks into a
 * part, on any thread; `commit` takes the parts one at a time, in row order. A task may be tried twice,
 * so only `commit` may have lasting effects. A create function's failure is read from the arena. */
typedef struct {
    void *context;
    void *(*create_scratch)(void *context, fl_arena *arena, size_t block_rows); /* one for each thread */
    void *(*create_part)(void *context, fl_arena *arena);
    void (*reset)(void *context, void *part);
    fitline_status (*add)(void *context, void *scratch, void *part, const fl_block *block,
                          fitline_error *error);
    fitline_status (*commit)(void *context, void *part, fitline_error *error);
    size_t task_rows; /* the fewest rows that repay a reset and a commit */
    size_t columns;   /* how many columns of scratch it fills, which makes blocks shorter */
} fl_consumer;

typedef struct {
    const fl_field *fields;
    size_t field_count;
    const size_t *copied_columns; /* see copy_row; FL_NO_COLUMN gives an empty cell */
    size_t copied_count;
    fl_panel_keys panel;
    size_t most_task_rows; /* roughly, for a consumer whose parts grow with their rows; 0: no limit */
    fl_consumer consumer;
    const fitline_run *run;
    const fl_kernels *kernels;
    size_t block_step; /* above 1: a sample of about one block in so many will do, if the source can skip */
    bool first_block_only;
    bool keeps_blank_rows; /* and makes no checks on columns as a whole */
    bool ignores_order;    /* its result is the same for the rows in any order */
    fl_warnings *warnings; /* may be NULL */
    size_t most_derived;   /* columns of fl_derived_codes that the consumer may add */
    bool was_cached;       /* a result: later passes will get those columns */
    /* A result: a guessed kind was wrong, and is corrected in the table. Discard all, and pass again. */
    bool was_retyped;
} fl_pass;

typedef fitline_status fl_pass_function(fitline_data *data, fl_pass *pass, fitline_error *error);

/* For a later pass that does not find the rows that an earlier one counted. */
#define fl_fail_rows_changed(error)                                                                          \
    fl_fail(error, FITLINE_BAD_DATA, "the data changed while it was being read")

/* What an array that was copied from another table needs to be read as the original was. */
typedef struct {
    const double *local_times; /* as in fl_cells */
    fl_levels *levels;         /* of text: the original's, which may have a declared order */
} fl_copied_column;

struct fitline_data {
    fl_arena arena;
    const char *name; /* for messages */
    fl_column *columns;
    size_t column_count;
    bool has_header;
    int64_t rows;             /* of arrays, which are cheap to read again; -1 for text and streams */
    int64_t expected_rows;    /* of a file that can be read again: a guess, or 0 */
    fitline_column *arrays;   /* NULL for text; without values for an Arrow column that is no plain array */
    fl_copied_column *copied; /* NULL unless the arrays are copies */
    const double *places;     /* of copied rows in the original, from 0; may be NULL */
    fl_pass_function *pass;
    struct fl_lag_source *lags; /* see fl_data_allow_lags */
    /* See fl_data_keep. NULL for a table that can always be read again. */
    fitline_status (*keep)(fitline_data *data, const fitline_run *run, fitline_error *error);
    fitline_spelling spelling; /* of the options of files */
    /* Made by fl_data_index. */
    fl_names names, caseless_names;
    size_t *column_of_name, *column_of_caseless_name;
};

/* The number, from 0, by which users know a row. */
static inline int64_t fl_original_row(const fitline_data *data, int64_t row) {
    return data->places ? (int64_t)data->places[row] : row;
}

#define FL_NO_COLUMN SIZE_MAX
#define FL_SEVERAL_COLUMNS (SIZE_MAX - 1)

/* Before the first of several passes: keeps the rows of a pipe or a stream, which come only once. */
static inline fitline_status fl_data_keep(fitline_data *data, const fitline_run *run, fitline_error *error) {
    return data && data->keep ? data->keep(data, run, error) : FITLINE_OK;
}

/* Builds the look-up of names, once the columns are set. */
fitline_status fl_data_index(fitline_data *data, fitline_error *error);

/* The column of that name or, failing that, of that name in another letter case. */
size_t fl_data_find(const fitline_data *data, const char *name);
/* The same, with a message that helps. */
fitline_status fl_data_require(const fitline_data *data, const char *name, size_t *column,
                               fitline_error *error);

/* The same, where the names that it suggests may need backquotes. */
fitline_status fl_data_require_in_formula(const fitline_data *data, const char *name, size_t *column,
                                          fitline_error *error);

#endif
