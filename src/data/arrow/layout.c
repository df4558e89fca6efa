#include "data/arrow/layout.h"

#include <math.h>
#include <stdio.h>

#include "base/calendar.h"
#include "base/limits.h"
#include "base/unicode.h"

/* What pandas calls an index that has no name. It is no column of the frame. */
static const char INDEX_PREFIX[] = "__index_level_";

/* A format is matched by how it starts: a timestamp's goes on with its zone, but it counts in UTC. */
static const fl_array_type known_types[] = {
    {.format = "n", .encoding = FL_NULLS},
    {.format = "b", .encoding = FL_TRUTH_BITS},
    {.format = "c", .encoding = FL_SIGNED, .size = 1},
    {.format = "s", .encoding = FL_SIGNED, .size = 2},
    {.format = "i", .encoding = FL_SIGNED, .size = 4},
    {.format = "l", .encoding = FL_SIGNED, .size = 8},
    {.format = "C", .encoding = FL_UNSIGNED, .size = 1},
    {.format = "S", .encoding = FL_UNSIGNED, .size = 2},
    {.format = "I", .encoding = FL_UNSIGNED, .size = 4},
    {.format = "L", .encoding = FL_UNSIGNED, .size = 8},
    {.format = "e", .encoding = FL_REALS, .size = 2},
    {.format = "f", .encoding = FL_REALS, .size = 4},
    {.format = "g", .encoding = FL_REALS, .size = 8},
    {.format = "u", .encoding = FL_OFFSET_STRINGS, .size = 4},
    {.format = "U", .encoding = FL_OFFSET_STRINGS, .size = 8},
    {.format = "vu", .encoding = FL_STRING_VIEWS, .size = 16},
    {.format = "_pli128", .encoding = FL_SIGNED, .size = 16}, /* Polars' own */
    {.format = "tdD", .encoding = FL_SIGNED, .size = 4, .unit = 1, .is_date = true},
    {.format = "tdm", .encoding = FL_SIGNED, .size = 8, .unit = FL_SECONDS_PER_DAY * 1e3, .is_date = true}};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Timestamps (ts), durations (tD) and times of day (tt), each in s, ms, us or ns. */
static fl_array_type time_type(const char *format) {
    static const char units[] = "smun";
    const char *unit = format[2] ? strchr(units, format[2]) : NULL;
    if (!unit)
        return (fl_array_type){0};
    return (fl_array_type){.encoding = FL_SIGNED,
                           .size = format[1] == 't' && unit < units + 2 ? 4 : 8,
                           .unit = FL_SECONDS_PER_DAY * pow(1000, (double)(unit - units)),
                           .is_date = format[1] == 's',
                           .zone = format[1] == 's' && format[3] == ':' && format[4] ? format + 4 : NULL};
}

/* d:PRECISION,SCALE, and then the bits unless they are 128. */
static fl_array_type decimal_type(const char *format) {
    int scale, bits = 128;
    /* NOLINTNEXTLINE(cert-err34-c): the widths keep the numbers in range */
    if (sscanf(format, "d:%*3d,%3d,%3d", &scale, &bits) < 1 || scale > 300 ||
        (bits != 32 && bits != 64 && bits != 128 && bits != 256))
        return (fl_array_type){0};
    return (fl_array_type){
        .encoding = FL_SIGNED, .size = (size_t)bits / 8, .unit = pow(10, scale), .scale = scale};
}

static fl_array_type type_of_format(const char *format) {
    for (size_t i = 0; i < FL_COUNT(known_types); i++)
        if (starts_with(format, known_types[i].format))
            return known_types[i];
    if (starts_with(format, "ts") || starts_with(format, "tD") || starts_with(format, "tt"))
        return time_type(format);
    return decimal_type(format);
}

static const char *take_metadata_text(const char **at, size_t *size) {
    int32_t stated;
    memcpy(&stated, *at, sizeof stated);
    const char *text = *at + sizeof stated;
    *size = stated > 0 ? (size_t)stated : 0;
    *at = text + *size;
    return text;
}

/* Metadata is a count of pairs, and then each key and value after its size. */
const char *fl_arrow_metadata(fl_arena *arena, const struct ArrowSchema *schema, const char *wanted) {
    const char *metadata = schema->metadata;
    int32_t pairs = 0;
    if (metadata) {
        memcpy(&pairs, metadata, sizeof pairs);
        metadata += sizeof pairs;
    }
    for (; pairs > 0; pairs--) {
        size_t key_size, size;
        const char *key = take_metadata_text(&metadata, &key_size);
        const char *value = take_metadata_text(&metadata, &size);
        if (key_size == strlen(wanted) && memcmp(key, wanted, key_size) == 0) {
            const char *copy = fl_arena_format(arena, "%.*s", (int)size, value);
            return copy ? copy : "";
        }
    }
    return "";
}

static fl_array_type time_with_offset_type(const struct ArrowSchema *schema) {
    if (strcmp(schema->format, "+s") != 0 || schema->n_children != 2 ||
        !starts_with(schema->children[0]->format, "ts") || strcmp(schema->children[1]->format, "s") != 0 ||
        schema->children[1]->dictionary)
        return (fl_array_type){0};
    fl_array_type type = time_type(schema->children[0]->format);
    type.has_offsets = type.is_date;
    return type;
}

/* An extension type that is not known here is read as its storage, as Arrow's specification advises. */
static fl_array_type extended_type(fl_arena *arena, const struct ArrowSchema *schema) {
    const char *name = fl_arrow_metadata(arena, schema, "ARROW:extension:name");
    fl_array_type type = type_of_format(schema->format);
    if (strcmp(name, "arrow.timestamp_with_offset") == 0)
        type = time_with_offset_type(schema);
    if (strcmp(name, "arrow.bool8") == 0 && strcmp(schema->format, "c") == 0)
        type.encoding = FL_TRUTH_BYTES;
    type.format = schema->format;
    if (strcmp(name, "pandas.period") == 0 && strcmp(schema->format, "l") == 0) {
        type.frequency = fl_read_frequency(fl_arrow_metadata(arena, schema, "ARROW:extension:metadata"));
        type.encoding = type.frequency.unit == FL_NO_PERIODS ? FL_UNREADABLE : type.encoding;
        type.format = name;
    }
    return type;
}

/* Polars 1 leaves Arrow's flag unset for an Enum, which it marks under a key that has changed over time. */
static bool declares_order(fl_arena *arena, const struct ArrowSchema *schema) {
    return schema->flags & ARROW_FLAG_DICTIONARY_ORDERED ||
           *fl_arrow_metadata(arena, schema, "_PL_ENUM_VALUES2") ||
           *fl_arrow_metadata(arena, schema, "_PL_ENUM_VALUES") ||
           strcmp(fl_arrow_metadata(arena, schema, "POLARS.CATEGORICAL_TYPE"), "ENUM") == 0;
}

fl_array_type fl_arrow_type(fl_arena *arena, const struct ArrowSchema *schema) {
    fl_array_type type = extended_type(arena, schema);
    fl_array_type *entries = schema->dictionary ? FL_NEW(arena, fl_array_type, 1) : NULL;
    if (!entries)
        return type;
    *entries = fl_arrow_type(arena, schema->dictionary);
    bool has_indices = (type.encoding == FL_SIGNED || type.encoding == FL_UNSIGNED) && type.unit == 0;
    if (!has_indices || entries->encoding == FL_UNREADABLE || entries->entries)
        type.encoding = FL_UNREADABLE;
    type.entries = entries;
    type.is_ordered = declares_order(arena, schema);
    return type;
}

static fl_bitmap validity_of(const struct ArrowArray *arrow, int64_t offset) {
    return (fl_bitmap){arrow->null_count != 0 && arrow->n_buffers > 0 ? arrow->buffers[0] : NULL, offset};
}

/* `skipped` is the offset of the parent, which adds to the array's own. */
static fl_array array_of(const fl_array_type *type, const struct ArrowArray *arrow, int64_t skipped) {
    int64_t offset = arrow->offset + skipped;
    fl_array array = {.type = type, .rows = arrow->length - skipped, .stride = 1};
    if (type->encoding == FL_NULLS || array.rows == 0)
        return array;
    array.validity[0] = validity_of(arrow, offset);
    if (type->has_offsets) {
        const struct ArrowArray *times = arrow->children[0], *minutes = arrow->children[1];
        array.values = (const char *)times->buffers[1] + (times->offset + offset) * (int64_t)type->size;
        array.offsets =
            (const char *)minutes->buffers[1] + (minutes->offset + offset) * (int64_t)sizeof(int16_t);
        return array;
    }
    if (type->encoding == FL_TRUTH_BITS)
        array.truths = (fl_bitmap){arrow->buffers[1], offset};
    else
        array.values = (const char *)arrow->buffers[1] + offset * (int64_t)type->size;
    array.texts = arrow->buffers + 2;
    array.text_sizes = arrow->buffers[arrow->n_buffers - 1];
    return array;
}

void fl_arrow_array(const fl_array_type *type, const struct ArrowArray *arrow, int64_t skipped,
                    fl_array *out) {
    out[0] = array_of(type, arrow, skipped);
    if (type->entries) {
        out[1] = array_of(type->entries, arrow->dictionary, 0);
        out[0].entries = &out[1];
    }
}

static void find_array(const fl_batch_table *table, const fl_batch *batch, size_t column, fl_array *out) {
    fl_arrow_array(&table->types[column], batch->arrow.children[column], batch->arrow.offset, out);
    out[0].validity[1] = validity_of(&batch->arrow, batch->arrow.offset);
}

const char *fl_arrow_name(fl_arena *arena, const char *name) {
    if (!name || !*name || starts_with(name, INDEX_PREFIX) || !fl_is_utf8(name, strlen(name)))
        return NULL;
    return fl_normalize(arena, name, FL_COMPOSED);
}

fitline_status fl_arrow_describe(fl_batch_table *table, const struct ArrowSchema *schema,
                                 fitline_error *error) {
    if (strcmp(schema->format, "+s") != 0)
        return fl_fail(error, FITLINE_BAD_DATA, "the Arrow stream is a single column, not a table");
    if (schema->n_children < 1 || schema->n_children > FL_MAX_COLUMNS)
        return fl_fail(error, FITLINE_BAD_DATA, "a table needs 1 to %d columns", FL_MAX_COLUMNS);
    fitline_data *data = &table->data;
    data->column_count = (size_t)schema->n_children;
    data->columns = FL_NEW(&data->arena, fl_column, data->column_count);
    data->arrays = FL_NEW(&data->arena, fitline_column, data->column_count);
    table->types = FL_NEW(&data->arena, fl_array_type, data->column_count);
    table->find_array = find_array;
    for (size_t i = 0; i < data->column_count && !data->arena.failed; i++) {
        table->types[i] = fl_arrow_type(&data->arena, schema->children[i]);
        data->columns[i] =
            fl_column_of_type(fl_arrow_name(&data->arena, schema->children[i]->name), &table->types[i]);
    }
    FL_TRY(fl_arena_status(&data->arena, error));
    return fl_data_index(data, error);
}

bool fl_arrow_same_schema(const struct ArrowSchema *a, const struct ArrowSchema *b) {
    if (!a || !b)
        return a == b;
    bool is_same = strcmp(a->format, b->format) == 0 &&
                   strcmp(a->name ? a->name : "", b->name ? b->name : "") == 0 &&
                   a->n_children == b->n_children && fl_arrow_same_schema(a->dictionary, b->dictionary);
    for (int64_t i = 0; i < a->n_children && is_same; i++)
        is_same = fl_arrow_same_schema(a->children[i], b->children[i]);
    return is_same;
}

bool fl_arrow_has_buffers(const fl_array_type *type, const struct ArrowArray *arrow, int64_t rows) {
    if (type->encoding == FL_UNREADABLE || type->encoding == FL_NULLS)
        return true;
    if (!arrow || arrow->offset < 0 || arrow->length < rows)
        return false;
    if (type->entries && !fl_arrow_has_buffers(type->entries, arrow->dictionary, 0))
        return false;
    if (type->has_offsets) {
        const fl_array_type part = {.encoding = FL_SIGNED};
        return arrow->n_children == 2 &&
               fl_arrow_has_buffers(&part, arrow->children[0], arrow->offset + arrow->length) &&
               fl_arrow_has_buffers(&part, arrow->children[1], arrow->offset + arrow->length);
    }
    int64_t buffers = type->encoding >= FL_OFFSET_STRINGS ? 3 : 2;
    return arrow->length == 0 || (arrow->n_buffers >= buffers && arrow->buffers[1]);
}

bool fl_arrow_is_well_formed(const fl_batch_table *table, const struct ArrowArray *batch) {
    bool is_sound =
        batch->length >= 0 && batch->offset >= 0 && batch->n_children == (int64_t)table->data.column_count;
    for (int64_t i = 0; i < batch->n_children && is_sound; i++)
        is_sound = fl_arrow_has_buffers(&table->types[i], batch->children[i], batch->offset + batch->length);
    return is_sound;
}

void fl_arrow_list_plain_arrays(fl_batch_table *table) {
    for (size_t i = 0; i < table->data.column_count && table->batch_count == 1; i++) {
        fl_array array[2];
        if (table->types[i].encoding != FL_REALS || table->data.arrays[i].values)
            continue;
        table->find_array(table, table->batches, i, array);
        if (fl_array_is_plain(array))
            table->data.arrays[i] =
                (fitline_column){.type = array->type->size == sizeof(float) ? FITLINE_FLOAT : FITLINE_DOUBLE,
                                 .values = array->values,
                                 .stride = 1};
    }
}
