/* What a column's cells turned out to be, and whether the column as a whole can be used as it was read. */
#ifndef FL_CENSUS_H
#define FL_CENSUS_H

#include "base/unicode.h"
#include "table/chunk.h"
#include "table/table.h"

typedef struct {
    const fl_source *source; /* NULL if there is no example yet */
    int64_t line;
    fl_cell_class class;
    fl_shown text;
} fl_example;

typedef struct {
    int64_t counts[FL_CELL_CLASSES];
    int64_t bare_na;     /* in text */
    fl_example stray;    /* the first cell that is neither a number nor missing */
    fl_example quantity; /* the first of those that is not a word */
} fl_census;

void fl_census_clear(fl_census *census);
/* The lines in `from` are counted from `first_line`. */
void fl_census_add(fl_census *into, const fl_census *from, int64_t first_line);

fitline_status fl_fail_not_a_number(const fl_example *cell, const char *column, fitline_error *error);

void fl_census_warn(const fl_census *census, const char *column, fl_warnings *warnings);

/* Sets `should_be_text` if the column was read as numbers and must be read again. */
fitline_status fl_census_judge(const fl_census *census, const fl_field *field, const char *column,
                               bool *should_be_text, fitline_error *error);

#endif
