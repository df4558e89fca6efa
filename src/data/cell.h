/* One cell at a time: what it is, and its value. The kernels take the common forms, and these the rest. */
#ifndef FL_DATA_CELL_H
#define FL_DATA_CELL_H

#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* Without the spaces and quotes round it. Quotes within it are still doubled. */
typedef struct {
    const char *bytes;
    size_t size;
    bool was_quoted;
} fl_cell;

/* How a column writes its values. */
typedef struct {
    char decimal;          /* 0 while not known, which leaves any point or comma in doubt */
    bool doubts_commas;    /* a decimal point is only assumed, so 1,250 is in doubt */
    const char *thousands; /* the only mark that groups digits; NULL for any usual one */
    fitline_date_order date_order;
    bool is_decimal_final, is_order_final; /* more rows could not change them */
    const char *const *missing;            /* the user's marks of a missing value */
    const double *missing_values;          /* NULL, or for each its number or NaN */
    size_t missing_count;
} fl_notation;

typedef enum {
    FL_CELL_MISSING, /* as a number column spells it */
    /* These have values. */
    FL_CELL_NUMBER, /* it may be infinite */
    FL_CELL_DATE,
    FL_CELL_MONEY,   /* with a currency or % */
    FL_CELL_MEASURE, /* with what may be a unit */
    /* These are meant as quantities, but cannot be read. */
    FL_CELL_AMBIGUOUS_NUMBER, /* 1,250 */
    FL_CELL_OTHER_MARK,       /* 3,5 among decimal points */
    FL_CELL_BAD_NUMBER,       /* 12,34.5 */
    FL_CELL_AMBIGUOUS_DATE,   /* 03/01/2024 */
    FL_CELL_OTHER_ORDER,      /* 03/28/2024 where the day comes first */
    FL_CELL_BAD_DATE,         /* 2024-02-30, 9-Mar */
    FL_CELL_CLOCK_TIME,       /* 9:30 */
    FL_CELL_WORD,
    FL_CELL_CLASSES
} fl_cell_class;

/* What a cell says of its column's notation. */
typedef enum {
    FL_NO_CLUE,
    FL_SHOWS_POINT, /* as the decimal mark: 3.5, 1,250,000 */
    FL_SHOWS_COMMA,
    FL_DOUBTFUL_POINT, /* 1.250 */
    FL_DOUBTFUL_COMMA,
    FL_SHOWS_DAY_FIRST,
    FL_SHOWS_MONTH_FIRST,
    FL_CLUES
} fl_clue;

enum {
    FL_SYMBOL_BYTES = 24,
    FL_LONGEST_NUMBER = 1100 /* enough for any double written out in full */
};

/* A space in front keeps it from being any unit. */
#define FL_DATE_SYMBOL " date"

typedef struct {
    fl_cell_class class;
    fl_clue clue;
    double value;                 /* NaN if it has none */
    double local_time;            /* the same, but a time as it is written, whatever its zone */
    bool has_marks;               /* a fraction, or grouped digits */
    char symbol[FL_SYMBOL_BYTES]; /* its currency, %, unit or FL_DATE_SYMBOL; empty for a plain number */
} fl_cell_reading;

fl_cell fl_cell_of(const char *bytes, size_t size);

void fl_read_cell(const fl_notation *notation, fl_cell cell, fl_cell_reading *reading);
/* Under whichever decimal mark suits the cell; a point if both do. */
void fl_read_cell_loosely(fl_cell cell, fl_cell_reading *reading);

/* The same, for the class and the value alone. */
fl_cell_class fl_classify(const fl_notation *notation, fl_cell cell, double *value);
fl_cell_class fl_classify_loosely(fl_cell cell, double *value);

static inline bool fl_has_value(fl_cell_class class) {
    return class >= FL_CELL_NUMBER && class <= FL_CELL_MEASURE;
}

/* Whether it is a number that the user declared missing. */
static inline bool fl_is_missing_value(const fl_notation *notation, double value) {
    for (size_t i = 0; i < notation->missing_count && notation->missing_values; i++)
        if (value == notation->missing_values[i])
            return true;
    return false;
}

/* Empty, NA, ? and the like. */
bool fl_is_mark_of_missing(fl_cell cell);

/* Whether it is one of the user's own spellings of a missing value, letter for letter. */
bool fl_is_declared_missing(const fl_notation *notation, fl_cell cell);

static inline bool fl_cells_are_equal(fl_cell a, fl_cell b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}

static inline char fl_lower(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

/* Whether it is `word`, in any case of its ASCII letters. `word` is in lower case. */
static inline bool fl_cell_reads(fl_cell cell, const char *word) {
    for (size_t i = 0; i < cell.size; i++)
        if (word[i] == '\0' || fl_lower(cell.bytes[i]) != word[i])
            return false;
    return word[cell.size] == '\0';
}

/* Whether it is TRUE or FALSE, in any letter case. */
bool fl_read_truth(fl_cell cell, bool *truth);

/* Appends the text that the cell stands for: quotes undoubled, and line breaks as LF. */
void fl_text_add_cell(fl_text *text, fl_cell cell);

#endif
