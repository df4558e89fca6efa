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
    if (is_plain_integer && !arrow->entries && arrow->size == type->size && !arrow->has_offsets)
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

/* The columns that are not nested, in order, with the leaves that hold them. */
typedef struct {
    const carquet_schema *schema;
    int32_t element, leaf;
} leaf_walk;

static bool find_next_flat_leaf(const fl_carquet *c, leaf_walk *walk, const char *name,
                                fl_parquet_column *out) {
    for (leaf_walk at = *walk; ++at.element < c->carquet_schema_num_elements(at.schema);) {
        const carquet_node *node = c->carquet_schema_get_element(at.schema, at.element);
        if (!c->carquet_schema_node_is_leaf(node) || ++at.leaf >= c->carquet_schema_num_columns(at.schema))
            continue;
        const char *path[MOST_PATH_NAMES];
        if (c->carquet_schema_column_path(at.schema, at.leaf, path, MOST_PATH_NAMES) != 1 ||
            c->carquet_schema_max_rep_level(at.schema, at.leaf) > 0)
            continue;
        int type = c->carquet_schema_node_physical_type(node);
        *out =
            (fl_parquet_column){.leaf = at.leaf,
                                .is_optional = c->carquet_schema_max_def_level(at.schema, at.leaf) > 0,
                                .physical_type = type,
                                .stored_size = stored_size(type, c->carquet_schema_node_type_length(node))};
        *walk = at;
        return name && path[0] && strcmp(path[0], name) == 0;
    }
    return false;
}

static fitline_status describe_columns(fl_parquet_file *parquet, const struct ArrowSchema *stored,
                                       const struct ArrowSchema *arrow, fitline_error *error) {
    fl_batch_table *table = &parquet->file.table;
    fl_arena *arena = &table->data.arena;
    leaf_walk walk = {.schema = parquet->carquet.carquet_reader_schema(parquet->reader), .leaf = -1};
    for (size_t i = 0; i < parquet->file.stored_columns; i++) {
        const struct ArrowSchema *field = stored->children[i];
        fl_array_type *type = &table->types[i], arrow_type = fl_arrow_type(arena, arrow->children[i]);
        *type = (fl_array_type){.format = field->format};
        if (field->format[0] != '+') {
            if (!find_next_flat_leaf(&parquet->carquet, &walk, field->name, &parquet->columns[i]))
                return fl_fail_damaged(error, table->data.name, FL_FORMAT_PARQUET,
                                       "its schema is inconsistent");
            *type = decoded_type(&parquet->columns[i], fl_arrow_type(arena, field));
            refine_type(type, &arrow_type);
        }
        type->format = fl_arena_string(arena, type->format); /* the schemas are released */
        type->zone = fl_arena_string(arena, type->zone);
        table->data.columns[i] = fl_column_of_type(fl_arrow_name(arena, field->name), type);
        if (type->holds_categories && arrow_type.is_ordered && !declare_enum(parquet, i, arrow->children[i]))
            FL_TRY(declare_dictionary(parquet, i, error));
    }
    return FITLINE_OK;
}

static fitline_status export_schemas(const fl_parquet_file *parquet, struct ArrowSchema *stored,
                                     struct ArrowSchema *arrow, fitline_error *error) {
    const fl_carquet *c = &parquet->carquet;
    carquet_stream_options options = {.threads = 1, .row_limit = -1, .restores_arrow_schema = true};
    carquet_error failure = {0};
    struct ArrowArrayStream stream;
    if (c->carquet_arrow_export_schema(c->carquet_reader_schema(parquet->reader), stored, &failure) ||
        c->carquet_reader_export_arrow_stream(parquet->reader, &options, &stream, &failure))
        return fl_fail_in_carquet(error, parquet->file.input.name, &failure);
    int code = stream.get_schema(&stream, arrow);
    stream.release(&stream);
    if (code == 0 && arrow->n_children != stored->n_children)
        return fl_fail_damaged(error, parquet->file.input.name, FL_FORMAT_PARQUET,
                               "its schema is inconsistent");
    return code == 0 ? FITLINE_OK : fl_no_memory(error);
}

fitline_status fl_parquet_describe(fl_parquet_file *parquet, const char *partition, fitline_error *error) {
    struct ArrowSchema stored = {0}, arrow = {0};
    fitline_status status = export_schemas(parquet, &stored, &arrow, error);
    if (status == FITLINE_OK)
        status = fl_typed_file_allocate(&parquet->file, (size_t)stored.n_children, partition, error);
    if (status == FITLINE_OK) {
        parquet->columns =
            FL_NEW(&parquet->file.table.data.arena, fl_parquet_column, (size_t)stored.n_children);
        status = parquet->columns ? describe_columns(parquet, &stored, &arrow, error) : fl_no_memory(error);
    }
    if (stored.release)
        stored.release(&stored);
    if (arrow.release)
        arrow.release(&arrow);
    return status;
}
