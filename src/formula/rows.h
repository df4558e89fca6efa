/* From blocks of a table to the rows that a model uses: filtered, complete, with variables evaluated. */
#ifndef FL_ROWS_H
#define FL_ROWS_H

#include "formula/number_codes.h"

/* What a fit knows of the codes of an absorbed factor. */
typedef struct {
    uint32_t *levels;       /* for each code its level's number, or FL_NO_LEVEL */
    const bool *is_omitted; /* for each code, whether its rows are absent; NULL if none are */
    size_t count;
} fl_absorbed_codes;

/* A schema matched to one table, for some of its uses. */
typedef struct {
    const fl_schema *schema;
    unsigned uses;
    const fl_kernels *kernels;
    fl_field *fields; /* for the pass */
    size_t field_count;
    size_t *inputs;                   /* for each field, the schema's input */
    int *narrow_bits;                 /* for each input, as in fl_column; NULL if all are 0 */
    fl_spelling_rule *spelling_rules; /* for each input */
    unsigned coded_keys;              /* a bit for each key whose codes are wanted; none at first */
    bool has_cached_keys;             /* the blocks' derived codes are those of its absorbed keys */
    fl_number_codes **factor_numbers, *key_numbers[FL_KEY_COUNT];
    fl_panel_keys panel;
    const fl_absorbed_codes *omitted; /* may be NULL; for each absorbed factor, whose keys are then coded */
} fl_reading;

enum {
    FL_FOR_FITTING = FL_PREDICTS | FL_RESPONDS | FL_WEIGHS | FL_FILTERS | FL_DIVIDES | FL_GROUPS |
                     FL_INSTRUMENTS | FL_LEARNS
};

static inline bool fl_reads_factor(const fl_reading *reading, const fl_factor *factor) {
    if (factor->is_response)
        return reading->uses & FL_RESPONDS;
    return !factor->is_instrument || (reading->uses & FL_INSTRUMENTS);
}

/* Unless `is_settled`, the schema must have been bound to this table, whose guesses may yet be corrected. */
fitline_status fl_reading_create(fl_arena *arena, const fl_schema *schema, const fitline_data *data,
                                 unsigned uses, bool is_settled, const fitline_run *run, fl_reading *reading,
                                 fitline_error *error);

/* The last key that has the same levels as this one, as an absorbed factor may have those of the clusters. */
static inline size_t fl_shared_key(const fl_schema *schema, size_t key) {
    size_t last = FL_ABSORBED_KEY + schema->absorbed_count - 1;
    while (last > key && schema->keys[last].levels != schema->keys[key].levels)
        last--;
    return fl_max(last, key);
}

/* For a pass that codes no key: spares it the search for the levels of text that only keys read. */
void fl_reading_skip_keys(fl_reading *reading);

/* A pass that reads the fields; the caller fills in the consumer. */
fl_pass fl_reading_pass(const fl_reading *reading, const fitline_run *run);

typedef struct {
    const fl_block *block;
    size_t count;
    size_t incomplete;       /* rows of the block left out for a missing value */
    const uint32_t *origins; /* each row's place in the block; NULL if none was left out */
    const double *const *inputs, *const *local_times; /* the numbers that the variables were made from */
    const double **variables;
    double *largest;                    /* magnitude, of each variable */
    const uint32_t **factors;           /* codes in each factor's levels */
    const double *weights;              /* NULL if there are none */
    const uint32_t *keys[FL_KEY_COUNT]; /* codes of the coded keys */
    const uint32_t *incomplete_groups;  /* if the group key is coded: its code in each incomplete row */
    /* May be NULL. A padded column for each variable, where its values may lie, and which sums may overwrite.
     */
    double *room;
    size_t room_stride;
} fl_rows;

static inline size_t fl_rows_origin(const fl_rows *rows, size_t row) {
    return rows->origins ? rows->origins[row] : row;
}

/* One thread's scratch space. */
typedef struct fl_row_reader fl_row_reader;

fl_row_reader *fl_row_reader_create(fl_arena *arena, const fl_reading *reading, size_t block_rows);

/* To another reading of the same fields, by a schema that differs only in what it has learnt. */
void fl_row_reader_switch(fl_row_reader *reader, const fl_reading *reading);

/* Whether a row may lack the input and still be complete. */
static inline bool fl_may_be_missing(const fl_input *input) {
    return (input->uses & ~(unsigned)(FL_FILTERS | FL_LEARNS)) == 0;
}

/* Gives the statistic's expression on the rows that were last read: NaN where it has no value. */
fitline_status fl_evaluate_statistic(fl_row_reader *reader, const fl_statistic *statistic, double *out,
                                     fitline_error *error);

/* From now on a block loses the rows that are marked, as if a condition had left them out. NULL marks none.
 */
void fl_row_reader_leave_out(fl_row_reader *reader, const bool *is_absent);

/* The rows last until the next call. */
fitline_status fl_read_rows(fl_row_reader *reader, const fl_block *block, const fl_rows **rows,
                            fitline_error *error);

typedef struct {
    size_t input;
    double number;
    uint32_t code; /* in place of the number, for text */
} fl_supposed_input;

/* That all rows have the same values of some inputs, or the same level of a factor that is worked out. */
typedef struct {
    fl_supposed_input *inputs;
    size_t input_count;
    size_t factor; /* or FL_NONE */
    uint32_t code;
} fl_supposition;

/* Changes the variables and factors that predict, in the rows last read, to what they would then be. */
fitline_status fl_suppose_rows(fl_row_reader *reader, const fl_supposition *supposed, fitline_error *error);

#endif
