#include "data/notation.h"

#include <math.h>

void fl_count_clues(fl_clue_counts *counts, const fl_notation *given, fl_cell cell) {
    fl_cell_reading reading;
    fl_notation any = *given;
    any.decimal = (char)(given->decimal ? given->decimal : '.'); /* a clue is the same under either */
    fl_read_cell(&any, cell, &reading);
    counts->clues[reading.clue]++;
    counts->small_wholes += !reading.has_marks && fabs(reading.value) < 1000;
    counts->words += reading.class == FL_CELL_WORD || reading.class == FL_CELL_BAD_NUMBER;
    counts->quantities += reading.class != FL_CELL_MISSING && reading.class != FL_CELL_WORD &&
                          reading.class != FL_CELL_BAD_NUMBER;
}

/* The mark that more cells show, or 0. */
static char shown_mark(const fl_clue_counts *counts) {
    size_t points = counts->clues[FL_SHOWS_POINT], commas = counts->clues[FL_SHOWS_COMMA];
    return (char)(commas > points ? ',' : points > 0 ? '.' : '\0');
}

void fl_pool_clues(fl_table_clues *table, const fl_clue_counts *column) {
    if (column->quantities < column->words)
        return;
    table->shows_point |= shown_mark(column) == '.';
    table->shows_comma |= shown_mark(column) == ',';
    table->has_doubtful_comma |= column->clues[FL_DOUBTFUL_COMMA] > 0;
}

/* Columns that disagree say nothing of another. */
static char agreed_mark(const fl_table_clues *table) {
    return (char)(table->shows_point == table->shows_comma ? '\0' : table->shows_point ? '.' : ',');
}

/* Where no cell shows it. Between semicolons, 1,250 is a fraction unless it stands beside the likes of 950.
 */
static char assumed_mark(const fl_clue_counts *column, const fl_table_clues *table) {
    if (!table->has_semicolons)
        return '.';
    if (!table->is_complete || column->small_wholes > 0)
        return '\0';
    return table->has_doubtful_comma ? ',' : '.';
}

void fl_settle_notation(fl_notation *notation, const fl_clue_counts *column, const fl_table_clues *table) {
    size_t by_day = column->clues[FL_SHOWS_DAY_FIRST], by_month = column->clues[FL_SHOWS_MONTH_FIRST];
    if (notation->date_order == FITLINE_ORDER_DETECT && by_day + by_month > 0)
        notation->date_order = by_day >= by_month ? FITLINE_DAY_FIRST : FITLINE_MONTH_FIRST;
    notation->is_order_final = notation->date_order != FITLINE_ORDER_DETECT || table->is_complete;
    if (notation->is_decimal_final)
        return;
    char own = shown_mark(column), shown = (char)(own ? own : agreed_mark(table));
    /* A mark that was borrowed from the first rows stands, since rows may have been read by it. */
    if (own || !notation->decimal || notation->doubts_commas) {
        notation->decimal = (char)(shown ? shown : assumed_mark(column, table));
        notation->doubts_commas = !shown && !table->has_semicolons;
    }
    notation->is_decimal_final = own || table->is_complete;
}

bool fl_may_be_settled(const fl_notation *notation, fl_cell_class class) {
    if (class == FL_CELL_AMBIGUOUS_DATE)
        return !notation->is_order_final;
    return (class == FL_CELL_AMBIGUOUS_NUMBER || class == FL_CELL_OTHER_MARK) && !notation->is_decimal_final;
}

fl_notation fl_given_notation(fl_arena *arena, const fitline_csv_options *options) {
    fl_notation notation = {.decimal = options->decimal,
                            .thousands = fl_arena_string(arena, options->thousands),
                            .date_order = options->date_order,
                            .missing_count = options->missing_count};
    if (!notation.decimal && options->thousands && strchr(".,", options->thousands[0]))
        notation.decimal = options->thousands[0] == '.' ? ',' : '.';
    notation.is_decimal_final = notation.decimal != 0;
    const char **missing = FL_NEW(arena, const char *, options->missing_count);
    double *values = FL_NEW(arena, double, options->missing_count);
    for (size_t i = 0; i < options->missing_count && !arena->failed; i++) {
        missing[i] = fl_arena_string(arena, options->missing[i]);
        fl_cell mark = {options->missing[i], strlen(options->missing[i]), false};
        fl_notation own = {.decimal = notation.decimal, .thousands = notation.thousands};
        if (fl_classify(&own, mark, &values[i]) != FL_CELL_NUMBER &&
            fl_classify_loosely(mark, &values[i]) != FL_CELL_NUMBER)
            values[i] = NAN;
    }
    notation.missing = missing;
    notation.missing_values = values;
    return notation;
}
