/* Reads a column's notation off its cells: the decimal mark, and the order of day and month. */
#ifndef FL_DATA_NOTATION_H
#define FL_DATA_NOTATION_H

#include "data/cell.h"

/* Counts of cells. */
typedef struct {
    size_t clues[FL_CLUES];
    size_t small_wholes; /* whole numbers that need no grouping */
    size_t quantities, words;
} fl_clue_counts;

/* `given` is what the user said. */
void fl_count_clues(fl_clue_counts *counts, const fl_notation *given, fl_cell cell);

typedef struct {
    bool shows_point, shows_comma, has_doubtful_comma; /* in some column */
    bool is_complete;                                  /* every row was counted */
    bool has_semicolons; /* between its fields, as where the decimal mark is a comma */
} fl_table_clues;

/* Adds what a column says of the decimal mark to what its table says, unless the column is text. */
void fl_pool_clues(fl_table_clues *table, const fl_clue_counts *column);

/* Settles what the notation leaves open, as far as the counts allow. */
void fl_settle_notation(fl_notation *notation, const fl_clue_counts *column, const fl_table_clues *table);

/* Whether counting more rows could give a cell of this class a value. */
bool fl_may_be_settled(const fl_notation *notation, fl_cell_class class);

/* What the options say, with nothing settled that they leave open. A failure is recorded in the arena. */
fl_notation fl_given_notation(fl_arena *arena, const fitline_csv_options *options);

#endif
