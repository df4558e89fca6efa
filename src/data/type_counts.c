#include "data/type_counts.h"

#include <inttypes.h>

#include "base/quoting.h"
#include "data/quantities.h"

static void sample_measure(fl_measure_sample *sample, fl_cell cell, const fl_cell_reading *reading) {
    if (reading->class != FL_CELL_MEASURE && reading->class != FL_CELL_CLOCK_TIME)
        return;
    sample->has_marks |= reading->has_marks;
    uint32_t hash = fl_hash_bytes(cell.bytes, cell.size);
    size_t at = 0;
    while (at < sample->distinct && sample->hashes[at] != hash)
        at++;
    if (at == sample->distinct && at < FL_COUNT(sample->hashes))
        sample->hashes[sample->distinct++] = hash;
    for (at = 0; at < sample->unit_count && strcmp(sample->units[at], reading->symbol) != 0;)
        at++;
    if (at == sample->unit_count && at < FL_COUNT(sample->units))
        memcpy(sample->units[sample->unit_count++], reading->symbol, FL_SYMBOL_BYTES);
}

/* Whole numbers with several endings are amounts only if those are a few known units, and not 12A and 12B. */
static bool are_amounts(const fl_measure_sample *sample) {
    bool are_units = sample->unit_count < FL_COUNT(sample->units), are_letters = true;
    for (size_t i = 0; i < sample->unit_count; i++) {
        are_units &= fl_is_unit_name((fl_cell){sample->units[i], strlen(sample->units[i]), false});
        are_letters &= strlen(sample->units[i]) == 1;
    }
    return sample->has_marks || (sample->distinct > FL_MOST_MEASURED_LEVELS &&
                                 (sample->unit_count == 1 || (are_units && !are_letters)));
}

static int64_t count_present(const int64_t *counts) {
    int64_t present = 0;
    for (size_t i = FL_CELL_MISSING + 1; i < FL_CELL_CLASSES; i++)
        present += counts[i];
    return present;
}

/* Whether at least half the cells that are not missing are meant as numbers or dates. */
static bool are_mostly_quantities(const int64_t *counts, bool has_amounts) {
    int64_t words = counts[FL_CELL_WORD];
    words += has_amounts ? 0 : counts[FL_CELL_MEASURE] + counts[FL_CELL_CLOCK_TIME];
    return 2 * words <= count_present(counts);
}

void fl_kind_sample_add(fl_kind_sample *sample, const fl_notation *notation, fl_cell cell) {
    fl_cell_reading reading;
    bool truth;
    fl_read_cell(notation, cell, &reading);
    sample->counts[reading.class]++;
    sample->truths += reading.class == FL_CELL_WORD && fl_read_truth(cell, &truth);
    sample_measure(&sample->measures, cell, &reading);
    if (!sample->symbol[0] && reading.class != FL_CELL_WORD && reading.class != FL_CELL_MISSING)
        memcpy(sample->symbol, reading.symbol, FL_SYMBOL_BYTES);
}

void fl_guess_kind(const fl_kind_sample *sample, fl_column *column) {
    static const char date_symbol[FL_SYMBOL_BYTES] = FL_DATE_SYMBOL;
    const int64_t *counts = sample->counts;
    int64_t present = count_present(counts);
    column->has_amounts = are_amounts(&sample->measures);
    column->kind = are_mostly_quantities(counts, column->has_amounts) ? FL_NUMBER : FL_TEXT;
    column->category_kind = counts[FL_CELL_NUMBER] == present ? FL_NUMBER : FL_TEXT;
    column->is_date = counts[FL_CELL_DATE] + counts[FL_CELL_AMBIGUOUS_DATE] > counts[FL_CELL_NUMBER];
    column->is_logical = present > 0 && sample->truths == present;
    if (column->kind == FL_NUMBER)
        memcpy(column->symbol, column->is_date ? date_symbol : sample->symbol, FL_SYMBOL_BYTES);
}

/* Under factor(), quantities keep their spelling, and long codes their last digits, by being read as text. */
static bool is_unfit_category(const fl_field *field, const fl_cell_reading *reading) {
    return field->is_category && !field->is_settled && (reading->symbol[0] || fabs(reading->value) >= 0x1p53);
}

/* Where a number is required, a unit that is known needs no other sign of being one. */
static bool takes_measure(const fl_field *field, const fl_column *column, const char *unit) {
    return column->has_amounts ||
           (field->is_settled && ((field->symbol && strcmp(unit, field->symbol) == 0) ||
                                  fl_is_unit_name((fl_cell){unit, strlen(unit), false})));
}

static bool has_example(const fl_type_counts *type_counts, fl_example_role role) {
    return type_counts->found >> role & 1;
}

bool fl_lacks_symbol(const fl_type_counts *type_counts, const fl_column *column, const char *symbol) {
    if (!*symbol)
        return column->symbol[0] && !has_example(type_counts, FL_UNMARKED);
    return !has_example(type_counts, FL_MARKED) ||
           (!has_example(type_counts, FL_OTHER_MARKED) &&
            strcmp(symbol, type_counts->examples[FL_MARKED].symbol) != 0);
}

void fl_read_field_cell(const fl_field *field, const fl_column *column, const fl_notation *notation,
                        fl_cell cell, fl_cell_reading *reading) {
    fl_read_cell(notation, cell, reading);
    if (!fl_has_value(reading->class) || isinf(reading->value))
        return;
    if (is_unfit_category(field, reading))
        reading->class = FL_CELL_WORD;
    if (reading->class == FL_CELL_WORD ||
        (reading->class == FL_CELL_MEASURE && !takes_measure(field, column, reading->symbol)))
        reading->value = reading->local_time = NAN;
}

bool fl_count_number(fl_type_counts *type_counts, const fl_field *field, const fl_column *column,
                     const fl_notation *notation, fl_cell cell, fl_cell_reading *reading) {
    bool truth;
    fl_read_field_cell(field, column, notation, cell, reading);
    if (reading->class == FL_CELL_WORD && field->is_logical && fl_read_truth(cell, &truth)) {
        reading->value = reading->local_time = truth;
        type_counts->truths++;
        return false;
    }
    type_counts->counts[reading->class]++;
    if (isinf(reading->value))
        return true;
    if (isnan(reading->value))
        return reading->class != FL_CELL_MISSING && fl_lacks_stray(type_counts);
    if (!reading->symbol[0] && reading->value == 0)
        return false; /* which is the same in any unit */
    type_counts->has_unmarked |= !reading->symbol[0];
    return fl_lacks_symbol(type_counts, column, reading->symbol);
}

fl_example fl_example_of(fl_cell cell, const fl_cell_reading *reading, const fl_source *source,
                         int64_t line) {
    fl_example example = {
        .class = reading->class, .source = source, .line = line, .size = fl_min(cell.size, FL_EXAMPLE_BYTES)};
    while (example.size < cell.size && example.size > 0 && (cell.bytes[example.size] & 0xc0) == 0x80)
        example.size--; /* not in the middle of a character */
    memcpy(example.bytes, cell.bytes, example.size);
    memcpy(example.symbol, reading->symbol, FL_SYMBOL_BYTES);
    return example;
}

/* The examples of a file come in order, and those of an array in any. */
static bool keep_first(fl_type_counts *type_counts, fl_example_role role, const fl_example *cell) {
    bool is_first =
        !has_example(type_counts, role) || (!cell->source && cell->line < type_counts->examples[role].line);
    if (is_first)
        type_counts->examples[role] = *cell;
    type_counts->found |= 1u << role;
    return is_first;
}

void fl_note_stray(fl_type_counts *type_counts, const fl_example *cell) {
    keep_first(type_counts, FL_STRAY, cell);
}

static void note_symbol(fl_type_counts *type_counts, const fl_example *cell) {
    fl_example former = has_example(type_counts, FL_MARKED) ? type_counts->examples[FL_MARKED] : *cell;
    bool is_first = keep_first(type_counts, FL_MARKED, cell);
    if (strcmp(former.symbol, cell->symbol) == 0)
        return;
    if (is_first)
        type_counts->found &= ~(1u << FL_OTHER_MARKED);
    keep_first(type_counts, FL_OTHER_MARKED, is_first ? &former : cell);
}

fitline_status fl_note_number(fl_type_counts *type_counts, const fl_field *field, const fl_column *column,
                              const fl_example *cell, double value, fitline_error *error) {
    if (isinf(value))
        return fl_fail_infinite(cell, column->name, error);
    if (isnan(value)) {
        fl_note_stray(type_counts, cell);
        return field->is_settled ? fl_fail_not_a_number(cell, column->name, error) : FITLINE_OK;
    }
    if (!cell->symbol[0]) {
        keep_first(type_counts, FL_UNMARKED, cell);
        return FITLINE_OK;
    }
    note_symbol(type_counts, cell);
    if (field->is_settled && field->symbol && strcmp(field->symbol, cell->symbol) != 0)
        return fl_fail_other_symbol(cell, field->symbol, strcmp(field->symbol, column->symbol) != 0,
                                    column->name, error);
    return FITLINE_OK;
}

void fl_type_counts_clear(fl_type_counts *type_counts) {
    memset(type_counts, 0, offsetof(fl_type_counts, examples));
}

void fl_type_counts_add(fl_type_counts *into, const fl_type_counts *from, int64_t first_line) {
    for (size_t i = 0; i < FL_CELL_CLASSES; i++)
        into->counts[i] += from->counts[i];
    into->bare_na += from->bare_na;
    into->truths += from->truths;
    into->has_unmarked |= from->has_unmarked;
    for (fl_example_role role = 0; role < FL_EXAMPLES; role++) {
        if (!has_example(from, role))
            continue;
        fl_example cell = from->examples[role];
        cell.line += first_line;
        if (role == FL_MARKED || role == FL_OTHER_MARKED)
            note_symbol(into, &cell);
        else
            keep_first(into, role, &cell);
    }
}

void fl_type_counts_warn(const fl_type_counts *type_counts, const char *column, fl_warnings *warnings) {
    if (type_counts->bare_na)
        fl_warn(warnings,
                "NA in the text column '%s' was read as missing (%" PRId64
                " cell%s); if it is a level, such as Namibia, put it in quotes",
                fl_show(column).text, type_counts->bare_na, type_counts->bare_na == 1 ? "" : "s");
    if (type_counts->counts[FL_CELL_MISSING] > 0 &&
        type_counts->truths + count_present(type_counts->counts) == 0)
        fl_warn(warnings, "column '%s' holds no values", fl_show(column).text);
}

static fl_cell level_at(fl_levels *levels, size_t code) {
    const char *name = fl_levels_name(levels, (uint32_t)code);
    return (fl_cell){name, strlen(name), false};
}

static bool are_levels_amounts(fl_levels *levels) {
    fl_measure_sample sample = {0};
    for (size_t code = 0, count = fl_levels_count(levels); code < count; code++) {
        fl_cell_reading reading;
        fl_read_cell_loosely(level_at(levels, code), &reading);
        sample_measure(&sample, level_at(levels, code), &reading);
    }
    return are_amounts(&sample);
}

/* Whether the levels, less the spellings of a missing value, are just TRUE and FALSE. */
static bool are_truths(fl_levels *levels) {
    for (size_t code = 0, count = fl_levels_count(levels); code < count; code++) {
        bool truth;
        double value;
        if (!fl_read_truth(level_at(levels, code), &truth) &&
            fl_classify_loosely(level_at(levels, code), &value) != FL_CELL_MISSING)
            return false;
    }
    return true;
}

/* All the values must have one symbol, or none. The message names a cell of the rarer kind. */
static fitline_status check_symbols(const fl_type_counts *type_counts, const char *column,
                                    fitline_error *error) {
    const fl_example *examples = type_counts->examples, *marked = &examples[FL_MARKED];
    if (has_example(type_counts, FL_OTHER_MARKED))
        return fl_fail_other_symbol(&examples[FL_OTHER_MARKED], marked->symbol, false, column, error);
    if (!has_example(type_counts, FL_MARKED) || !type_counts->has_unmarked)
        return FITLINE_OK;
    if (has_example(type_counts, FL_UNMARKED) &&
        type_counts->counts[FL_CELL_NUMBER] < type_counts->counts[marked->class])
        return fl_fail_other_symbol(&examples[FL_UNMARKED], marked->symbol, false, column, error);
    return fl_fail_other_symbol(marked, "", false, column, error);
}

static fitline_status check_cells(const fl_type_counts *type_counts, const fl_field *field,
                                  const fl_column *column, fitline_error *error) {
    const int64_t *counts = type_counts->counts;
    if (type_counts->truths > 0 && counts[FL_CELL_NUMBER] + counts[FL_CELL_DATE] + counts[FL_CELL_MONEY] > 0)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "column '%s' holds numbers beside TRUE or FALSE; write all one way",
                       fl_show(column->name).text);
    bool is_guessed = !field->is_category && !field->is_settled;
    fitline_status status = FITLINE_OK;
    if (fl_lacks_stray(type_counts))
        status = check_symbols(type_counts, column->name, error);
    else if (is_guessed && are_mostly_quantities(counts, column->has_amounts))
        status = fl_fail_not_a_number(&type_counts->examples[FL_STRAY], column->name, error);
    if (status != FITLINE_OK && is_guessed)
        fl_explain(error, "%s; if the values are categories, use factor(%s)", fl_message(error),
                   fl_show_name(column->name).text);
    return status;
}

/* Text turns into numbers just once, when rows past the first show its measures to be amounts. */
static bool turns_out_measured(const fl_type_counts *type_counts, const fl_field *field,
                               const fl_column *column) {
    const int64_t *counts = type_counts->counts;
    return field->kind == FL_TEXT && !field->is_category && !field->is_settled && !column->has_amounts &&
           counts[FL_CELL_MEASURE] + counts[FL_CELL_CLOCK_TIME] > 0 && are_mostly_quantities(counts, true) &&
           are_levels_amounts(field->levels);
}

fitline_status fl_type_counts_judge(const fl_type_counts *type_counts, const fl_field *field,
                                    fl_column *column, bool *was_retyped, fitline_error *error) {
    if (turns_out_measured(type_counts, field, column)) {
        column->kind = FL_NUMBER;
        column->has_amounts = *was_retyped = true;
        return FITLINE_OK;
    }
    FL_TRY(check_cells(type_counts, field, column, error));
    if (field->is_settled || fl_lacks_stray(type_counts))
        return FITLINE_OK;
    const fl_example *stray = &type_counts->examples[FL_STRAY];
    bool truth;
    if (field->kind == FL_NUMBER) {
        column->category_kind = FL_TEXT;
        column->kind = field->is_category ? column->kind : FL_TEXT;
        column->is_logical = fl_read_truth((fl_cell){stray->bytes, stray->size, false}, &truth);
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
