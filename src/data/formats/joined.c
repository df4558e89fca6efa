#include "data/formats/joined.h"

#include <math.h>

#include "base/quoting.h"
#include "base/unicode.h"

typedef struct {
    fitline_data data;
    fitline_data **parts;
    size_t part_count;
} joined_table;

static void destroy_parts(void *argument) {
    const joined_table *table = argument;
    for (size_t i = 0; i < table->part_count; i++)
        fitline_data_destroy(table->parts[i]);
}

static fitline_status keep_parts(fitline_data *data, const fitline_run *run, fitline_error *error) {
    const joined_table *table = (joined_table *)data;
    for (size_t i = 0; i < table->part_count; i++)
        FL_TRY(fl_data_keep(table->parts[i], run, error));
    return FITLINE_OK;
}

/* Where a part has a column of the whole, or FL_NO_COLUMN. */
static size_t place_in(const joined_table *table, size_t part, size_t column) {
    if (part == 0 || column == FL_NO_COLUMN)
        return column;
    const char *name = table->data.columns[column].name;
    size_t place = name ? fl_data_find(table->parts[part], name) : FL_NO_COLUMN;
    return place == FL_SEVERAL_COLUMNS ? FL_NO_COLUMN : place;
}

static const fl_column *column_in(const joined_table *table, size_t part, size_t column) {
    size_t place = place_in(table, part, column);
    return place == FL_NO_COLUMN ? NULL : &table->parts[part]->columns[place];
}

/* Text wins, until check_kind has looked closer. */
static fl_column merged_column(const joined_table *table, size_t column) {
    fl_column merged = table->parts[0]->columns[column];
    for (size_t part = 1; part < table->part_count; part++) {
        const fl_column *other = column_in(table, part, column);
        if (!other)
            continue;
        if (other->kind == FL_TEXT)
            merged.is_logical = other->is_logical && (merged.is_logical || merged.kind == FL_NUMBER);
        merged.kind = other->kind == FL_TEXT ? FL_TEXT : merged.kind;
        merged.category_kind = other->category_kind == FL_TEXT ? FL_TEXT : merged.category_kind;
        merged.narrow_bits = other->narrow_bits == merged.narrow_bits ? merged.narrow_bits : 0;
        if (!*merged.symbol)
            memcpy(merged.symbol, other->symbol, sizeof merged.symbol);
    }
    return merged;
}

static void *create_flag(void *context, fl_arena *arena) {
    (void)context;
    return FL_NEW(arena, bool, 1);
}

static void *create_no_scratch(void *context, fl_arena *arena, size_t block_rows) {
    (void)block_rows;
    return create_flag(context, arena);
}

static void clear_flag(void *context, void *flag) {
    (void)context;
    *(bool *)flag = false;
}

static fitline_status note_values(void *context, void *scratch, void *flag, const fl_block *block,
                                  fitline_error *error) {
    (void)context, (void)scratch, (void)error;
    const fl_cells *cells = block->cells;
    for (size_t row = 0; row < block->rows; row++)
        *(bool *)flag |= cells->codes ? cells->codes[row] != FL_NO_LEVEL : !isnan(cells->numbers[row]);
    return FITLINE_OK;
}

static fitline_status commit_flag(void *has_values, void *flag, fitline_error *error) {
    (void)error;
    *(bool *)has_values |= *(bool *)flag;
    return FITLINE_OK;
}

/* Reads one column of a part, which also corrects its kind. */
static fitline_status probe(fitline_data *part, size_t column, const fl_pass *model, bool *has_values,
                            fitline_error *error) {
    FL_TRY(fl_data_keep(part, model->run, error));
    fitline_status status = FITLINE_OK;
    for (bool is_due = true; is_due && status == FITLINE_OK;) {
        fl_arena arena = {0};
        fl_field field = {.column = column, .kind = part->columns[column].kind};
        field.levels = fl_levels_create(&arena);
        fl_pass pass = {.fields = &field, .field_count = 1, .run = model->run, .kernels = model->kernels};
        pass.consumer = (fl_consumer){.context = has_values,
                                      .create_scratch = create_no_scratch,
                                      .create_part = create_flag,
                                      .reset = clear_flag,
                                      .add = note_values,
                                      .commit = commit_flag};
        *has_values = false;
        status = field.levels ? part->pass(part, &pass, error) : fl_no_memory(error);
        is_due = pass.was_retyped;
        fl_arena_free(&arena);
    }
    return status;
}

static bool has_kind(const joined_table *table, size_t column, fl_kind kind) {
    for (size_t part = 0; part < table->part_count; part++)
        if (column_in(table, part, column)->kind == kind)
            return true;
    return false;
}

/* Numbers in one file must not become categories because of text in another. A column with no values in a
 * file has no say, and takes the kind of the others. */
static fitline_status check_kind(const joined_table *table, size_t column, const fl_pass *pass,
                                 fitline_error *error) {
    if (!has_kind(table, column, FL_NUMBER) || !has_kind(table, column, FL_TEXT))
        return FITLINE_OK;
    const char *holders[] = {[FL_NUMBER] = NULL, [FL_TEXT] = NULL};
    for (size_t part = table->part_count; part-- > 0;) {
        bool has_values;
        FL_TRY(probe(table->parts[part], place_in(table, part, column), pass, &has_values, error));
        if (has_values)
            holders[column_in(table, part, column)->kind] = table->parts[part]->name;
    }
    const char *name = table->data.columns[column].name;
    if (holders[FL_NUMBER] && holders[FL_TEXT])
        return fl_fail(error, FITLINE_BAD_DATA,
                       "column '%s' holds numbers in %s, but text in %s; correct it, or if the values are "
                       "categories, use factor(%s)",
                       fl_show(name).text, fl_show_path(holders[FL_NUMBER]).text,
                       fl_show_path(holders[FL_TEXT]).text, fl_show_name(name).text);
    fl_column agreed = merged_column(table, column);
    for (size_t part = 0; part < table->part_count; part++) {
        fl_column *own = &table->parts[part]->columns[place_in(table, part, column)];
        own->kind = holders[FL_TEXT] ? FL_TEXT : FL_NUMBER;
        own->is_logical = agreed.is_logical && holders[FL_TEXT];
    }
    return FITLINE_OK;
}

static const char *describe_values(const fl_column *column) {
    return column->is_date ? "dates" : column->symbol;
}

/* One file's dollars and another's euros are not one column. */
static fitline_status check_units(const joined_table *table, size_t column, fitline_error *error) {
    size_t first = table->part_count;
    for (size_t part = 0; part < table->part_count; part++) {
        const fl_column *own = column_in(table, part, column);
        if (own->kind != FL_NUMBER || (!own->is_date && !*own->symbol))
            continue;
        first = fl_min(first, part);
        const char *usual = describe_values(column_in(table, first, column));
        if (strcmp(usual, describe_values(own)) != 0)
            return fl_fail(error, FITLINE_BAD_DATA,
                           "column '%s' is in %s in %s, but in %s in %s; write all the values one way",
                           fl_show(table->data.columns[column].name).text, fl_show(usual).text,
                           fl_show_path(table->parts[first]->name).text, fl_show(describe_values(own)).text,
                           fl_show_path(table->parts[part]->name).text);
    }
    return FITLINE_OK;
}

/* Brings the columns of the whole up to date with those of the parts. */
static fitline_status retype(joined_table *table, fl_pass *pass, fitline_error *error) {
    for (const fl_field *field = pass->fields; field < pass->fields + pass->field_count; field++) {
        if (field->is_settled)
            continue;
        if (!field->is_category) {
            FL_TRY(check_kind(table, field->column, pass, error));
            FL_TRY(check_units(table, field->column, error));
        }
        fl_column *column = &table->data.columns[field->column], merged = merged_column(table, field->column);
        pass->was_retyped |= merged.kind != column->kind || merged.category_kind != column->category_kind ||
                             merged.is_logical != column->is_logical;
        merged.spelling_rule = column->spelling_rule;
        *column = merged;
    }
    return FITLINE_OK;
}

static fitline_status require_fields(const joined_table *table, const fl_pass *pass, fitline_error *error) {
    for (size_t part = 1; part < table->part_count; part++)
        for (size_t f = 0, place; f < pass->field_count; f++)
            FL_TRY(fl_data_require(table->parts[part], table->data.columns[pass->fields[f].column].name,
                                   &place, error));
    return FITLINE_OK;
}

static fitline_status pass_over_parts(joined_table *table, fl_pass *pass, fl_arena *arena,
                                      fitline_error *error) {
    fl_field *fields = FL_NEW(arena, fl_field, pass->field_count);
    size_t *copied = FL_NEW(arena, size_t, pass->copied_count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t part = 0; part < (pass->first_block_only ? 1 : table->part_count); part++) {
        for (size_t f = 0; f < pass->field_count; f++) {
            fields[f] = pass->fields[f];
            fields[f].column = place_in(table, part, fields[f].column);
        }
        for (size_t i = 0; i < pass->copied_count; i++)
            copied[i] = place_in(table, part, pass->copied_columns[i]);
        fl_pass own = *pass;
        own.fields = fields;
        own.copied_columns = copied;
        FL_TRY(table->parts[part]->pass(table->parts[part], &own, error));
        pass->was_retyped |= own.was_retyped;
    }
    return FITLINE_OK;
}

static fitline_status pass_over_whole(fitline_data *data, fl_pass *pass, fitline_error *error) {
    joined_table *table = (joined_table *)data;
    FL_TRY(require_fields(table, pass, error));
    if (!pass->first_block_only)
        FL_TRY(retype(table, pass, error));
    if (pass->was_retyped)
        return FITLINE_OK;
    fl_arena arena = {0};
    fitline_status status = pass_over_parts(table, pass, &arena, error);
    fl_arena_free(&arena);
    return status == FITLINE_OK ? retype(table, pass, error) : status;
}

static fitline_status join(joined_table *table, fitline_data *const *tables, size_t count,
                           fitline_error *error) {
    fitline_data *data = &table->data;
    const fitline_data *first = tables[0];
    table->parts = FL_NEW(&data->arena, fitline_data *, count);
    data->columns = FL_NEW(&data->arena, fl_column, first->column_count);
    fl_arena_defer(&data->arena, destroy_parts, table);
    FL_TRY(fl_arena_status(&data->arena, error));
    data->name = first->name;
    data->column_count = first->column_count;
    data->has_header = first->has_header;
    data->spelling = first->spelling;
    data->rows = -1;
    data->pass = pass_over_whole;
    data->keep = keep_parts;
    memcpy(data->columns, first->columns, first->column_count * sizeof *data->columns);
    FL_TRY(fl_data_index(data, error));
    for (; table->part_count < count; table->part_count++)
        table->parts[table->part_count] = tables[table->part_count];
    for (size_t column = 0; column < data->column_count; column++)
        data->columns[column] = merged_column(table, column);
    return FITLINE_OK;
}

fitline_status fl_join_tables(fitline_data *const *tables, size_t count, fitline_data **out,
                              fitline_error *error) {
    joined_table *table = fl_owner_create(sizeof *table);
    return table ? fl_owner_hand_over(join(table, tables, count, error), table, out) : fl_no_memory(error);
}
