/* One cell at a time: what it is, and its value. The kernels take the common forms, and these the rest. */
#ifndef FL_DATA_CELL_H
#define FL_DATA_CELL_H

#include <string.h>

#include "base/text.h"

/* Without the spaces and quotes round it. Quotes within it are still doubled. */
typedef struct {
    const char *bytes;
    size_t size;
    bool was_quoted;
} fl_cell;

typedef struct {
    char decimal;
    const char *thousands; /* or NULL */
    const char *const *missing;
    size_t missing_count;
} fl_notation;

typedef enum {
    FL_CELL_MISSING, /* as a number column spells it */
    FL_CELL_NUMBER,  /* it may be infinite */
    FL_CELL_ISO_DATE,
    FL_CELL_AMBIGUOUS, /* digits with marks that the notation does not allow: 1,250 */
    FL_CELL_OTHER_DATE,
    FL_CELL_MONEY,   /* with a currency sign or % */
    FL_CELL_MEASURE, /* with a unit */
    FL_CELL_WORD,
    FL_CELL_CLASSES
} fl_cell_class;

fl_cell fl_cell_of(const char *bytes, size_t size);

/* Sets `value`, to NaN for anything but a number or an ISO date. */
fl_cell_class fl_classify(const fl_notation *notation, fl_cell cell, double *value);

/* Under either decimal mark. */
fl_cell_class fl_classify_loosely(fl_cell cell, double *value);

/* The value of a classified cell, with a time as it is written, whatever its zone. */
double fl_local_time(fl_cell cell, fl_cell_class class, double value);

static inline bool fl_has_value(fl_cell_class class) {
    return class == FL_CELL_NUMBER || class == FL_CELL_ISO_DATE;
}

/* Whether it is one of the user's own spellings of a missing value. */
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
