/* Gives a Parquet file's columns their types. The stored types say how to read the values. The Arrow schema
 * that most writers add says what Parquet cannot: zones, durations, periods and categories. */
#include <stdlib.h>

#include "data/arrow/layout.h"
#include "data/formats/parquet/parquet.h"

enum { INT96_BYTES = 12, MOST_PATH_NAMES = 2 };
#define MICROSECONDS_PER_DAY 86400e6

static const fl_array_type string_type = {.encoding = FL_OFFSET_STRINGS, .size = sizeof(int64_t)};

static size_t stored_size(int physical_type, int32_t length) {
    static const size_t sizes[] = {[CARQUET_BOOLEAN] = 1,
                                   [CARQUET_INT32] = sizeof(int32_t),
                                   [CARQUET_INT64] = sizeof(int64_t),
                                   [CARQUET_INT96] = INT96_BYTES,
                                   [CARQUET_FLOAT] = sizeof(float),
                                   [CARQUET_DOUBLE] = sizeof(double),
                                   [CARQUET_BYTE_ARRAY] = sizeof(carquet_bytes)};
    return (size_t)physical_type < FL_COUNT(sizes) ? sizes[physical_type] : (size_t)length;
}

/* The type of the values as they are decoded, given Arrow's type for them. */
static fl_array_type decoded_type(fl_parquet_column *column, fl_array_type type) {
    bool is_bytes = column->physical_type >= CARQUET_BYTE_ARRAY;
    if (type.encoding == FL_NULLS)
        return type;
    if (column->physical_type == CARQUET_BOOLEAN)
        return (fl_array_type){.encoding = FL_TRUTH_BYTES, .size = 1};
    if (column->physical_type == CARQUET_INT96) {
        column->conversion = FL_FROM_JULIAN_DAYS;
        type.unit = MICROSECONDS_PER_DAY; /* nanoseconds would end in 2262 */
    } else if (is_bytes && type.encoding == FL_SIGNED) {
        column->conversion = FL_FROM_BIG_ENDIAN;
    } else if (column->physical_type == CARQUET_BYTE_ARRAY) { /* older writers do not mark text as such */
        column->conversion = FL_FROM_STRINGS;
        return string_type;
    } else {
        type.size = column->stored_size;
    }
    return type;
}

static void refine_type(fl_array_type *type, const fl_array_type *arrow) {
    if (type->is_date && type->size == sizeof(int64_t) && arrow->zone)
        type->zone = arrow->zone;
    bool is_plain_integer = type->encoding == FL_SIGNED && type->unit == 0 && type->size == sizeof(int64_t);
    if (is_plain_integer && arrow->encoding == FL_SIGNED && !arrow->entries && arrow->size == type->size &&
        !arrow->has_offsets)
        *type = *arrow;
    type->holds_categories = arrow->entries && type->encoding == FL_OFFSET_STRINGS;
}

/* Polars lists an Enum's levels in the metadata, each after its size and a semicolon. */
static bool declare_enum(fl_parquet_file *parquet, size_t column, const struct ArrowSchema *field) {
    const char *list = fl_arrow_metadata(&parquet->file.table.data.arena, field, "_PL_ENUM_VALUES2");
    if (!*list)
        list = fl_arrow_metadata(&parquet->file.table.data.arena, field, "_PL_ENUM_VALUES");
    const char *end = list + strlen(list);
    for (char *mark; list < end;) {
        size_t size = strtoul(list, &mark, 10);
        if (*mark != ';' || size > (size_t)(end - mark - 1))
            break;
        fl_typed_file_declare(&parquet->file, column, mark + 1, size);
        list = mark + 1 + size;
    }
    return parquet->file.declared[column].count > 0;
}

/* Arrow writes an ordered dictionary whole, as the first page of the column. */
static fitline_status declare_dictionary(fl_parquet_file *parquet, size_t column, fitline_error *error) {
    const fl_carquet *c = &parquet->carquet;
    carquet_batch_options options = {.batch_rows = 1,
                                     .threads = 1,
                                     .columns = &parquet->columns[column].leaf,
                                     .column_count = 1,
                                     .keeps_dictionaries = true};
    carquet_error failure = {0};
    carquet_batches *batches = c->carquet_batch_reader_create(parquet->reader, &options, &failure);
    if (!batches)
        return fl_fail_in_carquet(error, parquet->file.input.name, &failure);
    carquet_batch *batch = NULL;
    const uint32_t *indices, *offsets = NULL;
    const uint8_t *validity, *entries = NULL;
    int32_t count = 0;
    int code = c->carquet_batch_reader_next(batches, &batch);
    if (code == CARQUET_OK && batch)
        code = c->carquet_row_batch_column_dictionary(batch, 0, &indices, &validity, &(int64_t){0}, &entries,
                                                      &count, &offsets);
    for (int32_t i = 0; i < count && code == CARQUET_OK && offsets; i++) {
        uint32_t size;
        memcpy(&size, entries + offsets[i], sizeof size);
        fl_typed_file_declare(&parquet->file, column, (const char *)entries + offsets[i] + sizeof size, size);
    }
    if (batch)
        c->carquet_row_batch_free(batch);
    c->carquet_batch_reader_free(batches);
    return code == CARQUET_OUT_OF_MEMORY ? fl_no_memory(error) : FITLINE_OK;
}

/* A field of the table. One that is nested has several leaves, of which this is the first. */
typedef struct {
    const char *name;
    const carquet_node *node;
    int32_t leaf;
    bool is_nested;
} stored_field;

/* From the leaves, since carquet exports no schema of over 1,024 fields. Returns how many there are. */
static size_t list_fields(const fl_carquet *c, const carquet_schema *schema, stored_field *fields) {
    size_t count = 0;
    int32_t leaves = c->carquet_schema_num_columns(schema), leaf = 0;
    for (int32_t element = 1; element < c->carquet_schema_num_elements(schema) && leaf < leaves; element++) {
        const carquet_node *node = c->carquet_schema_get_element(schema, element);
        if (!c->carquet_schema_node_is_leaf(node))
            continue;
        const char *path[MOST_PATH_NAMES] = {0};
        bool is_in_group = c->carquet_schema_column_path(schema, leaf, path, MOST_PATH_NAMES) != 1;
        bool is_nested = is_in_group || c->carquet_schema_max_rep_level(schema, leaf) > 0;
        if (!is_in_group || count == 0 || fields[count - 1].name != path[0]) /* a group has one name */
            fields[count++] = (stored_field){path[0], node, leaf, is_nested};
        leaf++;
    }
    return count;
}

/* The field of that name in Arrow's schema, which is mostly at the same place; NULL if there is none. */
static const struct ArrowSchema *find_arrow_field(const struct ArrowSchema *arrow, const char *name,
                                                  size_t place) {
    size_t count = arrow->release && name ? (size_t)arrow->n_children : 0;
    for (size_t i = 0; i < count; i++) {
        const struct ArrowSchema *field = arrow->children[(place + i) % count];
        if (field->name && strcmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

static fl_array_type stored_type(fl_parquet_file *parquet, const stored_field *field,
                                 fl_parquet_column *column) {
    const fl_carquet *c = &parquet->carquet;
    fl_arena *arena = &parquet->file.table.data.arena;
    if (field->is_nested)
        return (fl_array_type){.format = "+"};
    const carquet_schema *schema = c->carquet_reader_schema(parquet->reader);
    int physical_type = c->carquet_schema_node_physical_type(field->node);
    int32_t length = c->carquet_schema_node_type_length(field->node);
    carquet_arrow_leaf plan;
    if (c->carquet_arrow_leaf_plan(physical_type, length, c->carquet_schema_node_logical_type(field->node),
                                   &plan))
        return (fl_array_type){.format = "?"};
    *column = (fl_parquet_column){.leaf = field->leaf,
                                  .is_optional = c->carquet_schema_max_def_level(schema, field->leaf) > 0,
                                  .physical_type = physical_type,
                                  .stored_size = stored_size(physical_type, length)};
    const char *format = fl_arena_string(arena, plan.format);
    return decoded_type(column, fl_arrow_type(arena, &(struct ArrowSchema){.format = format ? format : "?"}));
}

static fitline_status describe_column(fl_parquet_file *parquet, size_t column, const stored_field *field,
                                      const struct ArrowSchema *arrow_field, fitline_error *error) {
    fl_batch_table *table = &parquet->file.table;
    fl_arena *arena = &table->data.arena;
    fl_array_type *type = &table->types[column];
    *type = stored_type(parquet, field, &parquet->columns[column]);
    bool is_ordered = false;
    if (arrow_field && type->encoding != FL_UNREADABLE) {
        fl_array_type arrow_type = fl_arrow_type(arena, arrow_field);
        refine_type(type, &arrow_type);
        is_ordered = arrow_type.is_ordered;
        type->format = fl_arena_string(arena, type->format); /* Arrow's schema is released */
        type->zone = fl_arena_string(arena, type->zone);
    }
    table->data.columns[column] = fl_column_of_type(fl_arrow_name(arena, field->name), type);
    if (type->holds_categories && is_ordered && !declare_enum(parquet, column, arrow_field))
        return declare_dictionary(parquet, column, error);
    return FITLINE_OK;
}

static fitline_status describe_columns(fl_parquet_file *parquet, const char *partition,
                                       const struct ArrowSchema *arrow, fitline_error *error) {
    const fl_carquet *c = &parquet->carquet;
    fl_arena *arena = &parquet->file.table.data.arena;
    const carquet_schema *schema = c->carquet_reader_schema(parquet->reader);
    stored_field *fields = FL_NEW(arena, stored_field, (size_t)c->carquet_schema_num_columns(schema));
    FL_TRY(fl_arena_status(arena, error));
    size_t count = list_fields(c, schema, fields);
    parquet->columns = FL_NEW(arena, fl_parquet_column, count);
    FL_TRY(fl_typed_file_allocate(&parquet->file, count, partition, error));
    for (size_t i = 0; i < count; i++)
        FL_TRY(describe_column(parquet, i, &fields[i], find_arrow_field(arrow, fields[i].name, i), error));
    return FITLINE_OK;
}

fitline_status fl_parquet_describe(fl_parquet_file *parquet, const char *partition, fitline_error *error) {
    const fl_carquet *c = &parquet->carquet;
    const char *encoded = c->carquet_reader_find_metadata(parquet->reader, "ARROW:schema");
    struct ArrowSchema arrow = {0}; /* stays so if there is none that can be decoded */
    if (encoded && c->carquet_arrow_stored_schema(encoded, &arrow) == CARQUET_OUT_OF_MEMORY)
        return fl_no_memory(error);
    fitline_status status = describe_columns(parquet, partition, &arrow, error);
    if (arrow.release)
        arrow.release(&arrow);
    return status;
}
