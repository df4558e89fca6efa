#include "data/type_counts.h"

#include <inttypes.h>
#include <string.h>

#include "base/quoting.h"
#include "base/spelling.h"
#include "data/quantities.h"
#include <stdio.h>

enum { MOST_MEASURED_LEVELS = 20 };

void fl_kind_sample_add(fl_kind_sample *sample, const fl_notation *notation, fl_cell cell) {
    double value;
    bool truth;
    fl_cell_class class = fl_classify(notation, cell, &value);
    sample->counts[class]++;
    sample->truths += class == FL_CELL_WORD && fl_read_truth(cell, &truth);
}

void fl_guess_kind(const fl_kind_sample *sample, fl_column *column) {
    const size_t *counts = sample->counts;
    size_t present = 0;
    for (size_t class = FL_CELL_MISSING + 1; class < FL_CELL_CLASSES; class ++)
        present += counts[class];
    column->kind = 2 * (counts[FL_CELL_NUMBER] + counts[FL_CELL_ISO_DATE]) >= present ? FL_NUMBER : FL_TEXT;
    column->category_kind = counts[FL_CELL_NUMBER] == present ? FL_NUMBER : FL_TEXT;
    column->is_date = counts[FL_CELL_ISO_DATE] > counts[FL_CELL_NUMBER];
    column->is_logical = present > 0 && sample->truths == present;
}

bool fl_type_counts_take_truth(fl_type_counts *type_counts, fl_cell cell, double *value) {
    bool truth;
    if (!fl_read_truth(cell, &truth))
        return false;
    *value = truth;
    type_counts->truths++;
    return true;
}

void fl_type_counts_clear(fl_type_counts *type_counts) {
    memset(type_counts->counts, 0, sizeof type_counts->counts);
    type_counts->bare_na = type_counts->truths = 0;
    type_counts->stray.is_found = type_counts->quantity.is_found = false;
}

static void keep_first(fl_example *into, const fl_example *from, int64_t first_line) {
    if (from->is_found && (!into->is_found || (!from->source && from->line < into->line))) {
        *into = *from;
        into->line += first_line;
    }
}

void fl_type_counts_add(fl_type_counts *into, const fl_type_counts *from, int64_t first_line) {
    for (size_t class = 0; class < FL_CELL_CLASSES; class ++)
        into->counts[class] += from->counts[class];
    into->bare_na += from->bare_na;
    into->truths += from->truths;
    keep_first(&into->stray, &from->stray, first_line);
    keep_first(&into->quantity, &from->quantity, first_line);
}

/* `room` holds advice that names options, which only a file has. */
static const char *advice_for(const fl_example *cell, char *room, size_t size) {
    fitline_spelling spelling = cell->source ? cell->source->input.spelling : FITLINE_AS_FLAGS;
    switch (cell->class) {
    case FL_CELL_AMBIGUOUS:
        if (!cell->source)
            return "write it plainly, as in -1234.5";
        snprintf(room, size, "say what its marks mean with %s or %s, or write it plainly, as in -1234.5",
                 FL_OPTION(spelling, "thousands"), FL_OPTION(spelling, "decimal"));
        return room;
    case FL_CELL_OTHER_DATE:
        return "write dates as 2024-03-09, with any time as 14:05:00";
    case FL_CELL_MONEY:
        return "remove the currency sign or %";
    case FL_CELL_MEASURE:
        return "remove the unit";
    default:
        if (!cell->source)
            return "correct it, or make it a missing value";
        if (strstr(cell->text.text, "\\x"))
            snprintf(room, size, "it is not UTF-8 either, so name the file's encoding with %s",
                     FL_OPTION(spelling, "encoding"));
        else
            snprintf(
                room, size,
                "correct it, or declare it missing with %s (delete a row of units; %s passes over titles)",
                FL_OPTION(spelling, "na"), FL_OPTION(spelling, "skip"));
        return room;
    }
}

fitline_status fl_fail_not_a_number(const fl_example *cell, const char *column, fitline_error *error) {
    char room[256];
    fl_explain(error, "column '%s' holds \"%s\", which is not a number; %s", fl_show(column).text,
               cell->text.text, advice_for(cell, room, sizeof room));
    if (cell->source)
        fl_locate_line(cell->source, cell->line, error);
    else
        fl_explain(error, "row %" PRId64 " (from 0): %s", cell->line, fl_message(error));
    return FITLINE_BAD_DATA;
}

static fitline_status fail_with_choice(const fl_example *cell, const char *column, fitline_error *error) {
    fitline_status status = fl_fail_not_a_number(cell, column, error);
    fl_explain(error, "%s; if the values are categories, use factor(%s)", fl_message(error),
               fl_show_name(column).text);
    return status;
}

void fl_type_counts_warn(const fl_type_counts *type_counts, const char *column, fl_warnings *warnings) {
    if (type_counts->bare_na)
        fl_warn(warnings,
                "NA in the text column '%s' was read as missing (%" PRId64
                " cell%s); if it is a level, such as "
                "Namibia, put it in quotes",
                fl_show(column).text, type_counts->bare_na, type_counts->bare_na == 1 ? "" : "s");
    bool is_empty = type_counts->counts[FL_CELL_MISSING] > 0 && type_counts->truths == 0;
    for (size_t class = FL_CELL_MISSING + 1; class < FL_CELL_CLASSES; class ++)
        is_empty &= type_counts->counts[class] == 0;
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

static fitline_status check_cells(const fl_type_counts *type_counts, const fl_field *field,
                                  const char *column, fitline_error *error) {
    const int64_t *counts = type_counts->counts;
    int64_t numbers = counts[FL_CELL_NUMBER] + counts[FL_CELL_ISO_DATE];
    int64_t quantities = counts[FL_CELL_AMBIGUOUS] + counts[FL_CELL_OTHER_DATE] + counts[FL_CELL_MONEY];
    int64_t present = numbers + quantities + counts[FL_CELL_MEASURE] + counts[FL_CELL_WORD];
    if (type_counts->truths > 0 && numbers > 0)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "column '%s' holds numbers beside TRUE or FALSE; write all one way",
                       fl_show(column).text);
    if (field->is_category || field->is_settled || !type_counts->stray.is_found)
        return FITLINE_OK;
    if (2 * numbers >= present)
        return fail_with_choice(&type_counts->stray, column, error);
    if (field->kind == FL_TEXT && counts[FL_CELL_MEASURE] && are_amounts(field->levels))
        quantities += counts[FL_CELL_MEASURE];
    if (quantities > 0 && 2 * (numbers + quantities) > present)
        return fail_with_choice(&type_counts->quantity, column, error);
    return FITLINE_OK;
}

static bool is_truth(const char *text) {
    bool truth;
    return fl_read_truth((fl_cell){text, strlen(text), false}, &truth);
}

/* Whether the levels, less the spellings of a missing value, are just TRUE and FALSE. */
static bool are_truths(fl_levels *levels) {
    for (uint32_t code = 0, end = (uint32_t)fl_levels_count(levels); code < end; code++) {
        const char *name = fl_levels_name(levels, code);
        double value;
        if (!is_truth(name) && fl_classify(&(fl_notation){.decimal = '.'},
                                           (fl_cell){name, strlen(name), false}, &value) != FL_CELL_MISSING)
            return false;
    }
    return true;
}

fitline_status fl_type_counts_judge(const fl_type_counts *type_counts, const fl_field *field,
                                    fl_column *column, bool *was_retyped, fitline_error *error) {
    FL_TRY(check_cells(type_counts, field, column->name, error));
    if (field->is_settled || !type_counts->stray.is_found)
        return FITLINE_OK;
    if (field->kind == FL_NUMBER) {
        column->category_kind = FL_TEXT;
        column->kind = field->is_category ? column->kind : FL_TEXT;
        column->is_logical = is_truth(type_counts->stray.text.text);
        *was_retyped = true;
    } else if (field->is_logical && !are_truths(field->levels)) {
        column->is_logical = false;
        *was_retyped = true;
    } else if (column->kind == FL_NUMBER && are_truths(field->levels)) { /* its first rows were empty */
        column->kind = column->category_kind = FL_TEXT;
        column->is_logical = *was_retyped = true;
    }
    return FITLINE_OK;
}
