/* What a column's cells turned out to be, and whether the column as a whole can be used as it was read. */
#ifndef FL_DATA_TYPE_COUNTS_H
#define FL_DATA_TYPE_COUNTS_H

#include "base/unicode.h"
#include "data/cell.h"
#include "data/input/source.h"
#include "data/table.h"

typedef struct {
    bool is_found;
    const fl_source *source; /* NULL for an array, whose row is in `line` */
    int64_t line;
    fl_cell_class class;
    fl_shown text;
} fl_example;

typedef struct {
    int64_t counts[FL_CELL_CLASSES];
    int64_t bare_na;     /* in text */
    int64_t truths;      /* read as numbers */
    fl_example stray;    /* the first cell that is neither a number nor missing */
    fl_example quantity; /* the first of those that is not a word */
} fl_type_counts;

/* The first cells of a column, from which its kind is guessed. */
typedef struct {
    size_t counts[FL_CELL_CLASSES];
    size_t truths;
} fl_kind_sample;

enum { FL_KIND_ROWS = 400 };

void fl_kind_sample_add(fl_kind_sample *sample, const fl_notation *notation, fl_cell cell);
void fl_guess_kind(const fl_kind_sample *sample, fl_column *column);

/* In a logical column that is read as numbers, gives a word that is TRUE or FALSE its value. */
bool fl_type_counts_take_truth(fl_type_counts *type_counts, fl_cell cell, double *value);

void fl_type_counts_clear(fl_type_counts *type_counts);
/* The lines in `from` are counted from `first_line`. The earlier examples are kept. */
void fl_type_counts_add(fl_type_counts *into, const fl_type_counts *from, int64_t first_line);

fitline_status fl_fail_not_a_number(const fl_example *cell, const char *column, fitline_error *error);

void fl_type_counts_warn(const fl_type_counts *type_counts, const char *column, fl_warnings *warnings);

/* If the column's kind was guessed wrong, corrects it and sets `was_retyped`. */
fitline_status fl_type_counts_judge(const fl_type_counts *type_counts, const fl_field *field,
                                    fl_column *column, bool *was_retyped, fitline_error *error);

#endif
