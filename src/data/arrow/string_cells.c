#include "data/arrow/string_cells.h"

#include "base/quoting.h"

/* How far into a column of nulls to look for something to guess by. */
enum { MOST_SAMPLED_ROWS = 1 << 16 };

typedef struct {
    const fl_notation *notation;
    fl_clue_counts *clues; /* one of these two */
    fl_kind_sample *sample;
    int64_t end_row;
    size_t most_cells;
} sampling;

/* Counts the first cells that are not null. Returns how many. */
static size_t sample_column(const fl_batch_table *table, size_t column, sampling s) {
    size_t sampled = 0;
    for (const fl_batch *batch = table->batches; batch < table->batches + table->batch_count; batch++) {
        fl_array array[2];
        table->find_array(table, batch, column, array);
        int64_t end = batch->end_row < s.end_row ? batch->end_row : s.end_row;
        for (int64_t row = batch->first_row; row < end && sampled < s.most_cells; row++) {
            fl_cell_key string = fl_array_string(array, row - batch->first_row);
            if (string.size > 0 && s.clues)
                fl_count_clues(s.clues, s.notation, fl_cell_of(string.bytes, string.size));
            else if (string.size > 0)
                fl_kind_sample_add(s.sample, s.notation, fl_cell_of(string.bytes, string.size));
            sampled += string.size > 0;
        }
    }
    return sampled;
}

static void guess_kind(fl_batch_table *table, size_t column) {
    fl_kind_sample sample = {0};
    sampling s = {&table->notations[column], NULL, &sample, MOST_SAMPLED_ROWS, FL_KIND_ROWS};
    if ((int64_t)sample_column(table, column, s) > sample.counts[FL_CELL_MISSING])
        fl_guess_kind(&sample, &table->data.columns[column]);
    table->data.columns[column].category_kind = FL_TEXT; /* so that a code keeps its leading zeros */
}

void fl_guess_string_kinds(fl_batch_table *table) {
    size_t count = table->data.column_count, first = 0;
    while (first < count && !fl_has_guessed_kind(&table->types[first]))
        first++;
    if (first == count)
        return;
    fl_clue_counts *clues = FL_NEW(&table->data.arena, fl_clue_counts, count);
    table->notations = FL_NEW(&table->data.arena, fl_notation, count);
    if (table->data.arena.failed)
        return;
    fl_table_clues all = {0};
    for (size_t column = first; column < count; column++) {
        if (fl_has_guessed_kind(&table->types[column]))
            sample_column(table, column,
                          (sampling){&table->given, &clues[column], NULL, MOST_SAMPLED_ROWS, FL_KIND_ROWS});
        fl_pool_clues(&all, &clues[column]);
    }
    for (size_t column = 0; column < count; column++) {
        table->notations[column] = table->given;
        fl_settle_notation(&table->notations[column], &clues[column], &all);
        if (fl_has_guessed_kind(&table->types[column]) && table->batch_count > 0)
            guess_kind(table, column);
    }
}

void fl_survey_strings(fl_batch_table *table, const fl_pass *pass) {
    for (const fl_field *field = pass->fields; field < pass->fields + pass->field_count; field++) {
        if (!table->notations || !field->is_settled || field->kind != FL_NUMBER ||
            !fl_has_guessed_kind(&table->types[field->column]))
            continue;
        fl_notation *notation = &table->notations[field->column];
        if (table->data.columns[field->column].is_date ? notation->is_order_final
                                                       : notation->is_decimal_final)
            continue;
        fl_clue_counts clues = {0};
        sample_column(table, field->column, (sampling){&table->given, &clues, NULL, INT64_MAX, SIZE_MAX});
        fl_settle_notation(notation, &clues, &(fl_table_clues){.is_complete = table->data.rows >= 0});
    }
}

fl_string_reader *fl_string_reader_create(fl_arena *arena, const fl_batch_table *table,
                                          const fl_field *field) {
    const fl_array_type *type = &table->types[field->column];
    bool is_judged = fl_has_guessed_kind(type) && !table->data.copied && !field->is_settled &&
                     (field->is_logical || !field->is_category);
    if (field->kind == FL_NUMBER ? !fl_holds_strings(type) : !is_judged)
        return NULL;
    fl_string_reader *reader = FL_NEW(arena, fl_string_reader, 1);
    const fl_notation assumed = {.decimal = '.', .doubts_commas = true};
    if (reader)
        *reader =
            (fl_string_reader){.arena = arena,
                               .field = field,
                               .column = &table->data.columns[field->column],
                               .notation = table->notations ? table->notations[field->column] : assumed};
    return reader;
}

fitline_status fl_read_string_number(fl_string_reader *reader, fl_cell_key string, int64_t row, double *value,
                                     double *local_time, fitline_error *error) {
    fl_cell cell = fl_cell_of(string.size ? string.bytes : "", string.size);
    fl_cell_reading reading;
    bool is_wanted = fl_count_number(&reader->type_counts, reader->field, reader->column, &reader->notation,
                                     cell, &reading);
    reader->clues.clues[reading.clue]++;
    *value = reading.value;
    if (local_time)
        *local_time = reading.local_time;
    if (!is_wanted)
        return FITLINE_OK;
    fl_example example = fl_example_of(cell, &reading, NULL, row);
    return fl_note_number(&reader->type_counts, reader->field, reader->column, &example, *value, error);
}

static fl_cell level_at(const fl_string_reader *reader, size_t code) {
    const char *name = fl_levels_name(reader->field->levels, (uint32_t)code);
    return fl_cell_of(name, strlen(name));
}

fitline_status fl_count_string_codes(fl_string_reader *reader, const uint32_t *codes, size_t count,
                                     int64_t first_row, fitline_error *error) {
    fl_type_counts *type_counts = &reader->type_counts;
    size_t levels = fl_levels_count(reader->field->levels);
    if (!FL_RESERVE(reader->arena, reader->classes, reader->class_capacity, levels + 1))
        return fl_no_memory(error);
    for (; reader->class_count < levels; reader->class_count++) {
        double value;
        fl_cell_class class = fl_classify(&reader->notation, level_at(reader, reader->class_count), &value);
        reader->classes[reader->class_count] = (uint8_t) class;
        reader->word_count += class == FL_CELL_WORD;
    }
    if (reader->word_count == levels && !fl_lacks_stray(type_counts)) {
        uint32_t words = 0;
        for (size_t row = 0; row < count; row++)
            words += codes[row] != FL_NO_LEVEL;
        type_counts->counts[FL_CELL_WORD] += words;
        return FITLINE_OK;
    }
    for (size_t row = 0; row < count; row++) {
        fl_cell_class class = codes[row] == FL_NO_LEVEL ? FL_CELL_MISSING : reader->classes[codes[row]];
        type_counts->counts[class]++;
        if (!fl_lacks_stray(type_counts) || !fl_is_stray_in_text(reader->column, class))
            continue;
        fl_example example = fl_example_of(level_at(reader, codes[row]), &(fl_cell_reading){.class = class},
                                           NULL, first_row + (int64_t)row);
        fl_note_stray(type_counts, &example);
    }
    return FITLINE_OK;
}

void fl_add_string_counts(fl_string_reader *into, const fl_string_reader *from) {
    fl_type_counts_add(&into->type_counts, &from->type_counts, 0);
    for (size_t clue = 0; clue < FL_CLUES; clue++)
        into->clues.clues[clue] += from->clues.clues[clue];
}

/* Returns whether cells would now be read otherwise. */
static bool correct_notation(fl_notation *notation, const fl_string_reader *total) {
    const fl_notation former = *notation;
    const int64_t *counts = total->type_counts.counts;
    fl_settle_notation(notation, &total->clues, &(fl_table_clues){.is_complete = true});
    return former.decimal != notation->decimal ||
           (counts[FL_CELL_AMBIGUOUS_NUMBER] > 0 && former.doubts_commas != notation->doubts_commas) ||
           (counts[FL_CELL_AMBIGUOUS_DATE] > 0 && former.date_order != notation->date_order);
}

fitline_status fl_judge_strings(fl_batch_table *table, const fl_string_reader *total, bool *was_retyped,
                                fitline_error *error) {
    const fl_field *field = total->field;
    const fl_type_counts *type_counts = &total->type_counts;
    fl_column *column = &table->data.columns[field->column];
    if (field->kind == FL_NUMBER && !field->is_settled && table->notations &&
        correct_notation(&table->notations[field->column], total)) {
        *was_retyped = true;
        return FITLINE_OK;
    }
    bool has_values = false;
    for (fl_cell_class each = FL_CELL_NUMBER; fl_has_value(each); each++)
        has_values |= type_counts->counts[each] > 0;
    if (field->kind == FL_TEXT && has_values && fl_lacks_stray(type_counts)) { /* its first rows were null */
        column->kind = FL_NUMBER;
        *was_retyped = true;
        return FITLINE_OK;
    }
    return fl_type_counts_judge(type_counts, field, column, was_retyped, error);
}

void fl_warn_of_string_numbers(const fl_field *field, const fl_column *column, fl_warnings *warnings) {
    if (field->kind == FL_NUMBER && !field->is_settled && !field->is_logical)
        fl_warn(warnings,
                "the strings of column '%s' were read as %s; if they are categories, use factor(%s)",
                fl_show(column->name).text, column->is_date ? "dates" : "numbers",
                fl_show_name(column->name).text);
}
