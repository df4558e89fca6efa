/* What a column's cells turned out to be, and whether the column as a whole can be used as it was read. */
#ifndef FL_DATA_TYPE_COUNTS_H
#define FL_DATA_TYPE_COUNTS_H

#include "base/unicode.h"
#include "data/cell.h"
#include "data/input/source.h"
#include "data/table.h"

enum { FL_EXAMPLE_BYTES = 96, FL_MOST_MEASURED_LEVELS = 20, FL_KIND_ROWS = 400 };

/* A cell for a message to name. */
typedef struct {
    fl_cell_class class;
    const fl_source *source; /* NULL for an array, whose row is in `line` */
    int64_t line;
    size_t place; /* of its field in the line */
    char symbol[FL_SYMBOL_BYTES];
    size_t size;
    char bytes[FL_EXAMPLE_BYTES]; /* its start */
} fl_example;

typedef enum {
    FL_STRAY,        /* the first cell that is neither missing nor has a value */
    FL_MARKED,       /* the first with a symbol */
    FL_OTHER_MARKED, /* the first with another symbol */
    FL_UNMARKED,     /* the first other than 0 with none; sought only in a column that starts with symbols */
    FL_EXAMPLES
} fl_example_role;

typedef struct {
    int64_t counts[FL_CELL_CLASSES];
    int64_t bare_na; /* in text */
    int64_t truths;  /* read as numbers */
    bool has_unmarked;
    unsigned found; /* a bit for each example */
    fl_example examples[FL_EXAMPLES];
} fl_type_counts;

/* Whether a column's measures are amounts, rather than labels such as 3반 or 12A. */
typedef struct {
    uint32_t hashes[FL_MOST_MEASURED_LEVELS + 1]; /* of different cells */
    size_t distinct;
    bool has_marks;
    char units[4][FL_SYMBOL_BYTES];
    size_t unit_count;
} fl_measure_sample;

/* The first cells of a column, from which its kind is guessed. */
typedef struct {
    int64_t counts[FL_CELL_CLASSES];
    int64_t truths;
    char symbol[FL_SYMBOL_BYTES]; /* the first */
    fl_measure_sample measures;
} fl_kind_sample;

void fl_kind_sample_add(fl_kind_sample *sample, const fl_notation *notation, fl_cell cell);
void fl_guess_kind(const fl_kind_sample *sample, fl_column *column);

/* Reads a cell of a field of numbers. One that does not suit the field has no value. */
void fl_read_field_cell(const fl_field *field, const fl_column *column, const fl_notation *notation,
                        fl_cell cell, fl_cell_reading *reading);

/* The same, and counts it. Returns whether it is wanted as an example. */
bool fl_count_number(fl_type_counts *type_counts, const fl_field *field, const fl_column *column,
                     const fl_notation *notation, fl_cell cell, fl_cell_reading *reading);

/* Whether a value with this symbol would be wanted as an example. */
bool fl_lacks_symbol(const fl_type_counts *type_counts, const fl_column *column, const char *symbol);

static inline bool fl_lacks_stray(const fl_type_counts *type_counts) {
    return !(type_counts->found & 1u << FL_STRAY);
}

/* Among text, a measure has no value unless it is one of many amounts. */
static inline bool fl_is_stray_in_text(const fl_column *column, fl_cell_class class) {
    return class > FL_CELL_MEASURE || (class == FL_CELL_MEASURE && !column->has_amounts);
}

fl_example fl_example_of(fl_cell cell, const fl_cell_reading *reading, const fl_source *source, int64_t line);

/* Keeps the example of a cell with no value. */
void fl_note_stray(fl_type_counts *type_counts, const fl_example *cell);

/* Keeps the example that fl_count_number wanted. Fails if it is infinite, or if the field is settled and the
 * cell does not suit it. */
fitline_status fl_note_number(fl_type_counts *type_counts, const fl_field *field, const fl_column *column,
                              const fl_example *cell, double value, fitline_error *error);

void fl_type_counts_clear(fl_type_counts *type_counts);
/* The lines in `from` are counted from `first_line`. The earlier examples are kept. */
void fl_type_counts_add(fl_type_counts *into, const fl_type_counts *from, int64_t first_line);

void fl_type_counts_warn(const fl_type_counts *type_counts, const char *column, fl_warnings *warnings);

/* If the column's kind was guessed wrong, corrects it and sets `was_retyped`. */
fitline_status fl_type_counts_judge(const fl_type_counts *type_counts, const fl_field *field,
                                    fl_column *column, bool *was_retyped, fitline_error *error);

/* ---- cell_errors.c: each message names the cell and its place ---- */

fitline_status fl_fail_not_a_number(const fl_example *cell, const char *column, fitline_error *error);
fitline_status fl_fail_infinite(const fl_example *cell, const char *column, fitline_error *error);

/* `usual` is the symbol of the column's other cells or, if `is_of_model`, of the rows that were fitted. */
fitline_status fl_fail_other_symbol(const fl_example *cell, const char *usual, bool is_of_model,
                                    const char *column, fitline_error *error);

#endif
