/* Matches a schema to the columns of one table. */
#include "data/lagged.h"
#include "formula/compared_texts.h"
#include "formula/rows.h"

/* A table may have a column such as lag(x, 1) ready made: a group's does, and so do the rows of a forecast.
 */
static fitline_status find_column(const fl_input *input, const fitline_data *data, fl_field *field,
                                  fitline_error *error) {
    bool is_made = input->source && fl_data_find(data, input->name) == FL_NO_COLUMN;
    field->lag = is_made ? field->lag : 0;
    return fl_data_require(data, is_made ? input->source : input->name, &field->column, error);
}

static fitline_status prepare_lags(fl_reading *reading, const fitline_data *data, const fitline_run *run,
                                   fitline_error *error) {
    const fl_schema *schema = reading->schema;
    if (!fl_has_lagged_field(reading->fields, reading->field_count))
        return FITLINE_OK;
    reading->panel = schema->panel;
    for (size_t i = 0; i < schema->panel.unit_count + schema->panel.has_time; i++)
        FL_TRY(fl_data_require(data, schema->panel_names[i], &reading->panel.columns[i], error));
    return fl_data_allow_lags((fitline_data *)data, run, error); /* its columns and rows stay as they are */
}

fitline_status fl_reading_create(fl_arena *arena, const fl_schema *schema, const fitline_data *data,
                                 unsigned uses, bool is_settled, const fitline_run *run, fl_reading *reading,
                                 fitline_error *error) {
    *reading = (fl_reading){.schema = schema,
                            .uses = uses,
                            .fields = FL_NEW(arena, fl_field, schema->input_count),
                            .inputs = FL_NEW(arena, size_t, schema->input_count),
                            .spelling_rules = FL_NEW(arena, fl_spelling_rule, schema->input_count),
                            .factor_numbers = FL_NEW(arena, fl_number_codes *, schema->factor_count)};
    for (size_t f = 0; f < schema->factor_count && !arena->failed; f++)
        reading->factor_numbers[f] = fl_number_codes_create(arena, &schema->factors[f]);
    for (size_t key = FL_KEY_COUNT; key-- > 0;)
        reading->key_numbers[key] = fl_shared_key(schema, key) > key
                                        ? reading->key_numbers[fl_shared_key(schema, key)]
                                        : fl_number_codes_create(arena, &schema->keys[key]);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < schema->input_count; i++) {
        const fl_input *input = &schema->inputs[i];
        if (!(input->uses & uses))
            continue;
        fl_field *field = &reading->fields[reading->field_count];
        reading->inputs[reading->field_count++] = i;
        *field = input->field;
        field->is_settled |= is_settled;
        FL_TRY(find_column(input, data, field, error));
        field->is_logical |= field->kind == FL_NUMBER && data->columns[field->column].is_logical;
        if (input->text_count > 0)
            reading->spelling_rules[i] = fl_spelling_rule_of(input, data);
        int bits = data->columns[field->column].narrow_bits;
        if (bits && !reading->narrow_bits)
            reading->narrow_bits = FL_NEW(arena, int, schema->input_count);
        if (reading->narrow_bits)
            reading->narrow_bits[i] = field->kind == FL_NUMBER ? bits : 0;
    }
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(prepare_lags(reading, data, run, error));
    return fl_kernels_select(run, &reading->kernels, error);
}

void fl_reading_skip_keys(fl_reading *reading) {
    for (size_t f = 0; f < reading->field_count; f++) {
        size_t keys = 0;
        for (const fl_factor *key = reading->schema->keys; key < reading->schema->keys + FL_KEY_COUNT; key++)
            keys += key->label && key->text_input == reading->inputs[f];
        reading->fields[f].is_only_checked =
            !reading->fields[f].is_logical && keys == reading->schema->inputs[reading->inputs[f]].readers;
    }
}

fl_pass fl_reading_pass(const fl_reading *reading, const fitline_run *run) {
    return (fl_pass){.fields = reading->fields,
                     .field_count = reading->field_count,
                     .panel = reading->panel,
                     .run = run,
                     .kernels = reading->kernels};
}
