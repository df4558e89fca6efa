/* Text as a cell of CSV. */
#ifndef FL_BASE_CSV_CELL_H
#define FL_BASE_CSV_CELL_H

#include "base/text.h"

/* Whether it is all digits, signs, points, commas and e. */
bool fl_is_numerals(const char *bytes, size_t size);

/* Appends a cell of CSV that a spreadsheet will not run as a formula. */
void fl_text_add_csv_cell(fl_text *out, const char *bytes, size_t size);

/* The same for a string that more cells follow, and so with a comma. */
static inline void fl_text_add_leading_cell(fl_text *out, const char *text) {
    fl_text_add_csv_cell(out, text, strlen(text));
    fl_text_add(out, ",");
}

#endif
