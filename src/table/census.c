#include "table/census.h"

#include <inttypes.h>
#include <string.h>

#include "base/quoting.h"
#include "table/quantities.h"

enum { MOST_MEASURED_LEVELS = 20 };

void fl_census_clear(fl_census *census) {
    memset(census->counts, 0, sizeof census->counts);
    census->bare_na = 0;
    census->stray.source = census->quantity.source = NULL;
}

static void keep_first(fl_example *into, const fl_example *from, int64_t first_line) {
    if (!into->source && from->source) {
        *into = *from;
        into->line += first_line;
    }
}

void fl_census_add(fl_census *into, const fl_census *from, int64_t first_line) {
    for (size_t class = 0; class < FL_CELL_CLASSES; class ++)
        into->counts[class] += from->counts[class];
    into->bare_na += from->bare_na;
    keep_first(&into->stray, &from->stray, first_line);
    keep_first(&into->quantity, &from->quantity, first_line);
}

static const char *advice_for(const fl_example *cell) {
    switch (cell->class) {
    case FL_CELL_DOUBTFUL:
        return "say what its marks mean with --thousands or --decimal, or write it plainly, as in -1234.5";
    case FL_CELL_OTHER_DATE:
        return "write dates as 2024-03-09, with any time as 14:05:00";
    case FL_CELL_MONEY:
        return "remove the currency sign or %";
    case FL_CELL_MEASURE:
        return "remove the unit";
    default:
        if (strstr(cell->text.text, "\\x"))
            return "it is not UTF-8 either, so name the file's encoding with --encoding";
        return "correct it, or declare it missing with --na (delete a row of units; --skip passes over "
               "titles)";
    }
}

fitline_status fl_fail_not_a_number(const fl_example *cell, const char *column, fitline_error *error) {
    return fl_line_fail(cell->source, cell->line, error,
                        "column '%s' holds \"%s\", which is not a number; %s", fl_show(column).text,
                        cell->text.text, advice_for(cell));
}

static fitline_status fail_with_choice(const fl_example *cell, const char *column, fitline_error *error) {
    fitline_status status = fl_fail_not_a_number(cell, column, error);
    fl_explain(error, "%s; if the values are categories, use factor(%s)", fl_message(error),
               fl_show_name(column).text);
    return status;
}

void fl_census_warn(const fl_census *census, const char *column, fl_warnings *warnings) {
    if (census->bare_na)
        fl_warn(warnings,
                "NA in the text column '%s' was read as missing (%" PRId64
                " cell%s); if it is a level, such as "
                "Namibia, put it in quotes",
                fl_show(column).text, census->bare_na, census->bare_na == 1 ? "" : "s");
    bool is_empty = census->counts[FL_CELL_MISSING] > 0;
    for (size_t class = FL_CELL_MISSING + 1; class < FL_CELL_CLASSES; class ++)
        is_empty &= census->counts[class] == 0;
    if (is_empty)
        fl_warn(warnings, "column '%s' holds no values", fl_show(column).text);
}

/* Whether the measures among the levels are amounts of one thing, rather than labels such as 3반. */
static bool are_amounts(fl_levels *levels) {
    fl_cell unit = {0};
    size_t count = 0;
    bool has_fraction = false;
    for (uint32_t code = 0, end = (uint32_t)fl_levels_count(levels); code < end; code++) {
        const char *name = fl_levels_name(levels, code);
        fl_measure measure;
        if (fl_quantity_class((fl_cell){name, strlen(name), false}, &measure) != FL_CELL_MEASURE)
            continue;
        unit = count++ == 0 ? measure.unit : unit;
        if (unit.size != measure.unit.size || memcmp(unit.bytes, measure.unit.bytes, unit.size) != 0)
            unit.size = 0;
        has_fraction |= measure.has_fraction;
    }
    return unit.size > 0 && (has_fraction || count > MOST_MEASURED_LEVELS);
}

fitline_status fl_census_judge(const fl_census *census, const fl_field *field, const char *column,
                               bool *should_be_text, fitline_error *error) {
    const int64_t *counts = census->counts;
    int64_t numbers = counts[FL_CELL_NUMBER] + counts[FL_CELL_ISO_DATE];
    int64_t quantities = counts[FL_CELL_DOUBTFUL] + counts[FL_CELL_OTHER_DATE] + counts[FL_CELL_MONEY];
    int64_t present = numbers + quantities + counts[FL_CELL_MEASURE] + counts[FL_CELL_WORD];
    *should_be_text = field->kind == FL_NUMBER && census->stray.source;
    if (field->is_category || field->is_settled || !census->stray.source)
        return FITLINE_OK;
    if (2 * numbers >= present)
        return fail_with_choice(&census->stray, column, error);
    if (field->kind == FL_TEXT && counts[FL_CELL_MEASURE] && are_amounts(field->levels))
        quantities += counts[FL_CELL_MEASURE];
    if (quantities > 0 && 2 * (numbers + quantities) > present)
        return fail_with_choice(&census->quantity, column, error);
    return FITLINE_OK;
}
