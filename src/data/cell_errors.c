/* Says what is wrong with a cell, and what to do about it. Only a file's messages name options. */
#include <inttypes.h>
#include <stdio.h>

#include "base/spelling.h"
#include "data/type_counts.h"

typedef struct {
    char text[320];
} reason;

static fitline_status fail_at(const fl_example *cell, const char *column, const char *why,
                              fitline_error *error) {
    fl_explain(error, "column '%s' holds \"%s\", %s", fl_show(column).text,
               fl_show_bytes(cell->bytes, cell->size).text, why);
    if (cell->source)
        fl_locate_cell(cell->source, cell->line, cell->place, error);
    else
        fl_explain(error, "row %" PRId64 " (from 0): %s", cell->line, fl_message(error));
    return FITLINE_BAD_DATA;
}

static const char *describe(fl_cell_class class) {
    switch (class) {
    case FL_CELL_AMBIGUOUS_NUMBER:
        return "which could have a decimal mark or a thousands mark";
    case FL_CELL_OTHER_MARK:
        return "whose decimal mark is not the column's";
    case FL_CELL_AMBIGUOUS_DATE:
        return "and no cell shows whether the day or the month comes first";
    case FL_CELL_OTHER_ORDER:
        return "whose day and month are not in the column's order";
    case FL_CELL_BAD_DATE:
        return "which is not a whole date that exists";
    case FL_CELL_CLOCK_TIME:
        return "which is a time with no date";
    default:
        return "which is not a number";
    }
}

static const char *advise_rewriting(fl_cell_class class) {
    switch (class) {
    case FL_CELL_AMBIGUOUS_NUMBER:
    case FL_CELL_OTHER_MARK:
    case FL_CELL_BAD_NUMBER:
        return "write it plainly, as in -1234.5";
    case FL_CELL_AMBIGUOUS_DATE:
    case FL_CELL_OTHER_ORDER:
    case FL_CELL_BAD_DATE:
        return "write it as in 2024-03-09, with any time as 14:05:00";
    case FL_CELL_CLOCK_TIME:
        return "put its date before it, or write it as a number of minutes";
    default:
        return "correct it, or make it a missing value";
    }
}

static reason advise(const fl_example *cell) {
    reason advice;
    fitline_spelling spelling = cell->source ? cell->source->input.spelling : FITLINE_AS_FLAGS;
    fl_cell_class class = cell->source ? cell->class : FL_CELL_MISSING;
    if (class == FL_CELL_AMBIGUOUS_NUMBER || class == FL_CELL_OTHER_MARK)
        snprintf(advice.text, sizeof advice.text, "say what its marks mean with %s or %s, or %s",
                 FL_OPTION(spelling, "thousands"), FL_OPTION(spelling, "decimal"), advise_rewriting(class));
    else if (class == FL_CELL_AMBIGUOUS_DATE)
        snprintf(advice.text, sizeof advice.text, "say %s or %s", FL_OPTION_AS(spelling, "date-order", "dmy"),
                 FL_OPTION_AS(spelling, "date-order", "mdy"));
    else if (class == FL_CELL_WORD && strstr(fl_show_bytes(cell->bytes, cell->size).text, "\\x"))
        snprintf(advice.text, sizeof advice.text,
                 "it is not UTF-8 either, so name the file's encoding with %s",
                 FL_OPTION(spelling, "encoding"));
    else if (class == FL_CELL_WORD || class == FL_CELL_MEASURE)
        snprintf(advice.text, sizeof advice.text,
                 "correct it, or declare it missing with %s (%s passes over titles)",
                 FL_OPTION(spelling, "na"), FL_OPTION(spelling, "skip"));
    else
        snprintf(advice.text, sizeof advice.text, "%s", advise_rewriting(cell->class));
    return advice;
}

fitline_status fl_fail_not_a_number(const fl_example *cell, const char *column, fitline_error *error) {
    fail_at(cell, column, describe(cell->class), error);
    return fl_fail(error, FITLINE_BAD_DATA, "%s; %s", fl_message(error), advise(cell).text);
}

fitline_status fl_fail_infinite(const fl_example *cell, const char *column, fitline_error *error) {
    fail_at(cell, column, "which is infinite; correct it", error);
    if (!cell->source)
        return FITLINE_BAD_DATA;
    return fl_fail(error, FITLINE_BAD_DATA, "%s, or declare it missing with %s", fl_message(error),
                   FL_OPTION(cell->source->input.spelling, "na"));
}

fitline_status fl_fail_other_symbol(const fl_example *cell, const char *usual, bool is_of_model,
                                    const char *column, fitline_error *error) {
    bool has_dates = strcmp(usual, FL_DATE_SYMBOL) == 0, names_symbol = *usual && !has_dates;
    fail_at(cell, column, is_of_model ? "where the model was fitted to" : "among", error);
    return fl_fail(error, FITLINE_BAD_DATA, "%s %s%s; write all the values %s", fl_message(error),
                   has_dates      ? "dates"
                   : names_symbol ? "values in "
                                  : "plain numbers",
                   names_symbol ? fl_show(usual).text : "",
                   has_dates || cell->class == FL_CELL_DATE ? "one way" : "in one unit or currency");
}
