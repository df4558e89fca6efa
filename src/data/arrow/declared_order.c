/* The entries of an ordered dictionary declare the order of a factor's levels. */
#include "data/arrow/batches.h"

/* Spells the entries as rows that name them would be spelt. */
static fitline_status declare_entries(fl_arena *arena, const fl_array *entries, fl_levels *into,
                                      fitline_error *error) {
    fl_levels *spelt = fl_levels_create(arena);
    const char **names = FL_NEW(arena, const char *, (size_t)entries->rows);
    fl_coder *coder = FL_NEW(arena, fl_coder, 1);
    FL_TRY(fl_arena_status(arena, error));
    fl_coder_init(coder, arena, spelt);
    FL_TRY(fl_arena_status(arena, error));
    for (int64_t entry = 0; entry < entries->rows; entry++) {
        uint32_t code;
        /* An entry that cannot be a level is an error only once a row names it. */
        fitline_status status = fl_code_cells(coder, entries, entry, 1, &code, error);
        if (status != FITLINE_BAD_DATA)
            FL_TRY(status);
    }
    size_t count = fl_min(fl_levels_count(spelt), (size_t)entries->rows);
    for (size_t code = 0; code < count; code++)
        names[code] = fl_levels_names(spelt)[code].text;
    return fl_levels_declare(into, names, count, error);
}

static bool is_same_dictionary(const fl_array *a, const fl_array *b) {
    return a->values && a->values == b->values && a->rows == b->rows &&
           (a->type->encoding != FL_OFFSET_STRINGS || a->texts[0] == b->texts[0]);
}

static fitline_status declare_order(const fl_batch_table *table, const fl_field *field,
                                    fitline_error *error) {
    fl_array previous = {0};
    for (size_t batch = 0; batch < table->batch_count; batch++) {
        fl_array array[2];
        table->find_array(table, &table->batches[batch], field->column, array);
        if (is_same_dictionary(array->entries, &previous))
            continue;
        previous = *array->entries;
        fl_arena arena = {0};
        fitline_status status = declare_entries(&arena, array->entries, field->levels, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    return FITLINE_OK;
}

fitline_status fl_declare_orders(const fl_batch_table *table, const fl_pass *pass, fitline_error *error) {
    for (size_t f = 0; f < pass->field_count && !pass->keeps_blank_rows; f++) {
        const fl_field *field = &pass->fields[f];
        const fl_levels *original = table->data.copied ? table->data.copied[field->column].levels : NULL;
        if (field->kind != FL_TEXT || field->is_only_checked)
            continue;
        if (original)
            FL_TRY(fl_levels_copy_order(field->levels, original, error));
        if (table->types[field->column].is_ordered)
            FL_TRY(declare_order(table, field, error));
    }
    return FITLINE_OK;
}
