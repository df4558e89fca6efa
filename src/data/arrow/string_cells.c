#include "data/arrow/string_cells.h"

#include "base/quoting.h"

/* How far into a column of nulls to look for something to guess by. */
enum { MOST_SAMPLED_ROWS = 1 << 16 };

static const fl_notation plain_notation = {.decimal = '.'};

static void guess_kind(fl_batch_table *table, size_t column) {
    fl_kind_sample sample = {0};
    size_t sampled = 0;
    for (const fl_batch *batch = table->batches; batch < table->batches + table->batch_count; batch++) {
        fl_array array[2];
        table->find_array(table, batch, column, array);
        int64_t end = batch->end_row < MOST_SAMPLED_ROWS ? batch->end_row : MOST_SAMPLED_ROWS;
        for (int64_t row = batch->first_row; row < end && sampled < FL_KIND_ROWS; row++) {
            fl_cell_key string = fl_array_string(array, row - batch->first_row);
            if (string.size > 0)
                fl_kind_sample_add(&sample, &plain_notation, fl_cell_of(string.bytes, string.size));
            sampled += string.size > 0;
        }
    }
    if (sampled > sample.counts[FL_CELL_MISSING])
        fl_guess_kind(&sample, &table->data.columns[column]);
    table->data.columns[column].category_kind = FL_TEXT; /* so that a code keeps its leading zeros */
}

void fl_guess_string_kinds(fl_batch_table *table) {
    for (size_t column = 0; column < table->data.column_count && table->batch_count > 0; column++)
        if (fl_has_guessed_kind(&table->types[column]))
            guess_kind(table, column);
}

fl_string_reader *fl_string_reader_create(fl_arena *arena, const fl_batch_table *table,
                                          const fl_field *field) {
    const fl_array_type *type = &table->types[field->column];
    bool is_judged = fl_has_guessed_kind(type) && !table->data.copied && !field->is_settled &&
                     (field->is_logical || !field->is_category);
    if (field->kind == FL_NUMBER ? !fl_holds_strings(type) : !is_judged)
        return NULL;
    fl_string_reader *reader = FL_NEW(arena, fl_string_reader, 1);
    if (reader)
        *reader = (fl_string_reader){
            .arena = arena, .field = field, .column = table->data.columns[field->column].name};
    return reader;
}

static bool lacks_example(const fl_type_counts *type_counts, fl_cell_class class) {
    return class > FL_CELL_ISO_DATE &&
           (!type_counts->stray.is_found || (class != FL_CELL_WORD && !type_counts->quantity.is_found));
}

static void note_example(fl_type_counts *type_counts, fl_cell cell, fl_cell_class class, int64_t row) {
    fl_example found = {
        .is_found = true, .line = row, .class = class, .text = fl_show_bytes(cell.bytes, cell.size)};
    if (!type_counts->stray.is_found)
        type_counts->stray = found;
    if (class != FL_CELL_WORD)
        type_counts->quantity = found;
}

fitline_status fl_read_string_number(fl_string_reader *reader, fl_cell_key string, int64_t row, double *value,
                                     double *local_time, fitline_error *error) {
    fl_type_counts *type_counts = &reader->type_counts;
    fl_cell cell = fl_cell_of(string.size ? string.bytes : "", string.size);
    fl_cell_class class = fl_classify(&plain_notation, cell, value);
    bool is_truth = class == FL_CELL_WORD && reader->field->is_logical &&
                    fl_type_counts_take_truth(type_counts, cell, value);
    if (local_time)
        *local_time = fl_local_time(cell, class, *value);
    if (is_truth)
        return FITLINE_OK;
    type_counts->counts[class]++;
    if (!lacks_example(type_counts, class))
        return FITLINE_OK;
    note_example(type_counts, cell, class, row);
    return reader->field->is_settled ? fl_fail_not_a_number(&type_counts->stray, reader->column, error)
                                     : FITLINE_OK;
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
        fl_cell_class class = fl_classify(&plain_notation, level_at(reader, reader->class_count), &value);
        reader->classes[reader->class_count] = (uint8_t) class;
        reader->word_count += class == FL_CELL_WORD;
    }
    if (reader->word_count == levels && type_counts->stray.is_found) {
        uint32_t words = 0;
        for (size_t row = 0; row < count; row++)
            words += codes[row] != FL_NO_LEVEL;
        type_counts->counts[FL_CELL_WORD] += words;
        return FITLINE_OK;
    }
    for (size_t row = 0; row < count; row++) {
        fl_cell_class class = codes[row] == FL_NO_LEVEL ? FL_CELL_MISSING : reader->classes[codes[row]];
        type_counts->counts[class]++;
        if (lacks_example(type_counts, class))
            note_example(type_counts, level_at(reader, codes[row]), class, first_row + (int64_t)row);
    }
    return FITLINE_OK;
}

fitline_status fl_judge_strings(const fl_type_counts *type_counts, const fl_field *field, fl_column *column,
                                bool *was_retyped, fitline_error *error) {
    bool has_numbers = type_counts->counts[FL_CELL_NUMBER] + type_counts->counts[FL_CELL_ISO_DATE] > 0;
    if (field->kind == FL_TEXT && has_numbers &&
        !type_counts->stray.is_found) { /* its first rows were null */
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
