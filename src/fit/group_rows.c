#include "fit/group_rows.h"

#include <stdlib.h>
#include <string.h>

#include "platform/files.h"

enum { MOST_BYTES_IN_MEMORY = 64 << 20 };

_Static_assert(sizeof(const char *) == sizeof(double), "a column of cells serves as an array of either");

/* It has, for each row, its group's code and then its cells. Places count from the part's first row. */
typedef struct {
    fl_text cells;
    int64_t rows_read;
} row_part;

static fitline_status make_room(fl_arena *arena, fl_group_rows *rows, fitline_error *error) {
    if (rows->bytes <= MOST_BYTES_IN_MEMORY) {
        rows->cells = fl_arena_scratch(arena, rows->bytes, 1);
        return fl_arena_status(arena, error);
    }
    void *cells = NULL;
    FL_TRY(fl_map_temporary(arena, rows->bytes, "keep the groups' rows in", &cells, error));
    rows->cells = cells;
    return FITLINE_OK;
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    return fl_row_reader_create(arena, &((fl_group_rows *)context)->reading, block_rows);
}

static void *create_part(void *context, fl_arena *arena) {
    (void)context;
    row_part *part = FL_NEW(arena, row_part, 1);
    if (part)
        fl_text_attach(&part->cells, arena);
    return part;
}

static void reset(void *context, void *argument) {
    row_part *part = argument;
    (void)context;
    part->cells.size = 0;
    part->rows_read = 0;
}

static fitline_status add(void *context, void *reader, void *argument, const fl_block *block,
                          fitline_error *error) {
    const fl_group_rows *all = context;
    const fl_reading *reading = &all->reading;
    row_part *part = argument;
    const fl_rows *rows;
    FL_TRY(fl_read_rows(reader, block, &rows, error));
    size_t bytes = rows->count * (all->columns + 1) * sizeof(fl_stored_cell);
    fl_stored_cell *out = (void *)fl_text_room(&part->cells, bytes + 1);
    if (!out)
        return fl_no_memory(error);
    part->cells.size += bytes;
    for (size_t row = 0; row < rows->count; row++) {
        size_t origin = fl_rows_origin(rows, row);
        out++->number = rows->keys[FL_GROUP_KEY][row];
        for (size_t f = 0; f < reading->field_count; f++, out++) {
            const uint32_t *codes = block->cells[f].codes;
            if (!codes)
                out->number = block->cells[f].numbers[origin];
            else
                out->text = codes[origin] == FL_NO_LEVEL
                                ? NULL
                                : fl_levels_name(reading->fields[f].levels, codes[origin]);
            if (reading->fields[f].wants_local_times)
                (++out)->number = fl_local_times(&block->cells[f])[origin];
        }
        if (all->has_places)
            out++->number = (double)(part->rows_read + (int64_t)origin);
    }
    part->rows_read += (int64_t)block->rows;
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *argument, fitline_error *error) {
    fl_group_rows *rows = context;
    const row_part *part = argument;
    const fl_stored_cell *cells = (const void *)part->cells.bytes;
    size_t fields = rows->columns;
    for (size_t at = 0; at < part->cells.size / sizeof *cells; at += fields + 1) {
        size_t code = (size_t)cells[at].number;
        if (code >= rows->moments->count || rows->ends[code] == rows->rows)
            return fl_fail_rows_changed(error);
        size_t row = rows->ends[code]++;
        for (size_t f = 0; f < fields; f++)
            rows->cells[f * rows->rows + row] = cells[at + 1 + f];
        if (rows->has_places)
            rows->cells[(fields - 1) * rows->rows + row].number += (double)rows->rows_read;
    }
    rows->rows_read += part->rows_read;
    return FITLINE_OK;
}

static size_t first_column_of(const fl_reading *reading, size_t field) {
    size_t column = field;
    for (size_t f = 0; f < field; f++)
        column += reading->fields[f].wants_local_times;
    return column;
}

/* The columns of the specification, and then those made from them, such as lags, which a group could not
 * make from its complete rows alone. */
static fitline_status list_columns(fl_arena *arena, fl_group_rows *rows, fitline_error *error) {
    const fl_schema *schema = rows->reading.schema;
    const fl_spec *spec = &schema->spec;
    fl_column *listed = FL_NEW(arena, fl_column, spec->column_count + schema->input_count);
    fl_names made = {.arena = arena};
    FL_TRY(fl_arena_status(arena, error));
    rows->listed = memcpy(listed, spec->columns, spec->column_count * sizeof *listed);
    for (const fl_input *input = schema->inputs; input && input < schema->inputs + schema->input_count;
         input++)
        for (const fl_column *from = spec->columns;
             input->source && from < spec->columns + spec->column_count; from++) {
            if (strcmp(from->name, input->source) != 0)
                continue;
            uint32_t place = fl_names_add(&made, input->name, strlen(input->name));
            FL_TRY(fl_arena_status(arena, error));
            listed[spec->column_count + place] = *from;
            listed[spec->column_count + place].name = input->name;
        }
    rows->listed_count = spec->column_count + made.count;
    return FITLINE_OK;
}

fitline_status fl_group_rows_read(fl_arena *arena, const fl_grouped_moments *moments, fitline_data *data,
                                  const fitline_run *run, bool keeps_places, fl_group_rows *rows,
                                  fitline_error *error) {
    *rows = (fl_group_rows){
        .moments = moments, .has_places = keeps_places, .ends = FL_NEW(arena, size_t, moments->count)};
    FL_TRY(fl_reading_create(arena, &moments->shared->schema, data, FL_FOR_FITTING, true, run, &rows->reading,
                             error));
    rows->reading.coded_keys = 1u << FL_GROUP_KEY;
    for (uint32_t code = 0; code < moments->count; code++) {
        rows->ends[code] = rows->rows;
        rows->rows += (size_t)fl_rows_of_group(moments, code);
    }
    rows->columns = first_column_of(&rows->reading, rows->reading.field_count) + keeps_places;
    rows->bytes = rows->rows * rows->columns * sizeof *rows->cells;
    FL_TRY(list_columns(arena, rows, error));
    FL_TRY(make_room(arena, rows, error));
    fl_pass pass = fl_reading_pass(&rows->reading, run);
    pass.consumer = (fl_consumer){rows, create_scratch, create_part, reset, add, commit, 0, pass.field_count};
    FL_TRY(data->pass(data, &pass, error));
    size_t end = 0;
    for (uint32_t code = 0; code < moments->count; code++) {
        end += (size_t)fl_rows_of_group(moments, code);
        if (rows->ends[code] != end)
            return fl_fail_rows_changed(error);
    }
    return FITLINE_OK;
}

/* The field that holds a column for the model, rather than for the condition alone; else any. Of several,
 * the one that the others can be read from: text, or else times in their own zones. */
static size_t field_named(const fl_reading *reading, const char *name) {
    size_t found = FL_NONE, made_from_it = 0;
    for (size_t f = 0; f < reading->field_count; f++) {
        const fl_input *input = &reading->schema->inputs[reading->inputs[f]];
        if (input->source && strcmp(input->source, name) == 0)
            made_from_it = f;
        if (input->uses == FL_FILTERS || strcmp(input->name, name) != 0)
            continue;
        if (input->field.kind == FL_TEXT)
            return f;
        found = found == FL_NONE || input->field.wants_local_times ? f : found;
    }
    return found == FL_NONE ? made_from_it : found;
}

static const fl_stored_cell *cells_of(const fl_group_rows *rows, uint32_t code, size_t field) {
    size_t first_row = rows->ends[code] - (size_t)fl_rows_of_group(rows->moments, code);
    return rows->cells + first_column_of(&rows->reading, field) * rows->rows + first_row;
}

static fitline_status describe_copies(const fl_group_rows *rows, uint32_t code, fitline_data *table,
                                      fitline_error *error) {
    if (rows->has_places)
        table->places = &cells_of(rows, code, rows->reading.field_count)->number;
    table->copied = FL_NEW(&table->arena, fl_copied_column, table->column_count);
    for (size_t i = 0; i < table->column_count && table->copied; i++) {
        size_t f = field_named(&rows->reading, table->columns[i].name);
        const fl_field *field = &rows->reading.fields[f];
        table->copied[i].levels = field->levels;
        if (field->kind == FL_TEXT) /* whatever one group's few texts may look like */
            table->columns[i] = (fl_column){.name = table->columns[i].name,
                                            .kind = rows->listed[i].kind,
                                            .category_kind = FL_TEXT,
                                            .is_logical = field->is_logical};
        table->columns[i].is_row_names = i >= rows->reading.schema->spec.column_count; /* so not in the dot */
        table->columns[i].is_date = rows->listed[i].is_date;
        if (rows->reading.narrow_bits)
            table->columns[i].narrow_bits = rows->reading.narrow_bits[rows->reading.inputs[f]];
        if (field->wants_local_times)
            table->copied[i].local_times = &cells_of(rows, code, f)[rows->rows].number;
    }
    return fl_arena_status(&table->arena, error);
}

fitline_status fl_group_table(const fl_group_rows *rows, uint32_t code, fitline_data **out,
                              fitline_error *error) {
    int64_t count = fl_rows_of_group(rows->moments, code);
    fitline_column *columns = calloc(rows->listed_count, sizeof *columns);
    if (!columns)
        return fl_no_memory(error);
    for (size_t i = 0; i < rows->listed_count; i++) {
        size_t field = field_named(&rows->reading, rows->listed[i].name);
        columns[i] = (fitline_column){.name = rows->listed[i].name,
                                      .type = rows->reading.fields[field].kind == FL_TEXT ? FITLINE_STRING
                                                                                          : FITLINE_DOUBLE,
                                      .values = cells_of(rows, code, field)};
    }
    fitline_data *table;
    fitline_status status = fitline_data_from_columns(columns, rows->listed_count, count, &table, error);
    free(columns);
    FL_TRY(status);
    return fl_owner_hand_over(describe_copies(rows, code, table, error), table, out);
}
