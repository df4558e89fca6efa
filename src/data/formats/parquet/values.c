/* Turns the values that carquet decodes into an array. Parquet stores only the values that are present, and a
 * definition level for each row that says whether it has one. */
#include "data/formats/parquet/parquet.h"

/* The rows that are decoded at a time, so that they are still in the cache when they are converted. */
enum { STEP_ROWS = 4096 };

typedef struct {
    const fl_parquet_column *column;
    size_t element_size;
    const char *stored;
    const int16_t *definitions; /* NULL if every row has a value */
    size_t first_row, rows, batch_rows;
} step;

/* Nanoseconds of the day, and then its Julian number. */
static void from_julian_day(const char *stored, char *element) {
    const int64_t day_of_1970 = 2440588, microseconds_per_day = 86400000000;
    int64_t nanoseconds;
    int32_t day;
    memcpy(&nanoseconds, stored, sizeof nanoseconds);
    memcpy(&day, stored + sizeof nanoseconds, sizeof day);
    uint64_t ticks = (uint64_t)(day - day_of_1970) * microseconds_per_day + (uint64_t)(nanoseconds / 1000);
    memcpy(element, &ticks, sizeof ticks);
}

/* Two's complement, whose sign fills the rest of the element. */
static void from_big_endian(const step *s, const char *stored, char *element) {
    carquet_bytes value = {(const uint8_t *)stored, (int32_t)s->column->stored_size};
    if (s->column->physical_type == CARQUET_BYTE_ARRAY)
        memcpy(&value, stored, sizeof value);
    size_t size = value.length > 0 ? (size_t)value.length : 0;
    memset(element, size > 0 && value.data[0] > INT8_MAX ? UINT8_MAX : 0, s->element_size);
    for (size_t i = 0; i < fl_min(size, s->element_size); i++)
        element[i] = (char)value.data[size - 1 - i];
}

static void add_strings(const step *s, fl_column_buffer *buffer) {
    const carquet_bytes *next = (const carquet_bytes *)s->stored;
    for (size_t row = 0; row < s->rows; row++) {
        carquet_bytes value = !s->definitions || s->definitions[row] ? *next++ : (carquet_bytes){0};
        fl_buffer_add_string(buffer, (const char *)value.data, (size_t)value.length);
    }
}

FL_INLINE void add_elements(const step *s, fl_parquet_conversion conversion, size_t size,
                            fl_column_buffer *buffer) {
    const char *stored = s->stored;
    char *element = buffer->values + s->first_row * size;
    for (size_t row = 0; row < s->rows; row++, element += size) {
        if (s->definitions && !s->definitions[row]) {
            memset(element, 0, size);
            fl_buffer_set_null(buffer, s->first_row + row, s->batch_rows);
            continue;
        }
        if (conversion == FL_AS_STORED)
            memcpy(element, stored, size);
        else if (conversion == FL_FROM_JULIAN_DAYS)
            from_julian_day(stored, element);
        else
            from_big_endian(s, stored, element);
        stored += s->column->stored_size;
    }
}

/* Elements of eight bytes get a loop of their own. */
static void convert(const step *s, fl_column_buffer *buffer) {
    if (s->column->conversion == FL_FROM_STRINGS)
        add_strings(s, buffer);
    else if (s->column->conversion == FL_AS_STORED && s->element_size == sizeof(double))
        add_elements(s, FL_AS_STORED, sizeof(double), buffer);
    else
        add_elements(s, s->column->conversion, s->element_size, buffer);
}

/* A column that is not nested has the levels 0 and 1. carquet counts only the latter as a value. */
static bool normalize_definitions(int16_t *definitions, size_t rows) {
    int16_t all = 1;
    for (size_t row = 0; row < rows; row++) {
        definitions[row] = (int16_t)(definitions[row] == 1);
        all = (int16_t)(all & definitions[row]);
    }
    return all;
}

fitline_status fl_parquet_decode(const fl_parquet_file *parquet, size_t column, carquet_column *reader,
                                 size_t rows, fl_text *scratch, fl_column_buffer *buffer,
                                 fitline_error *error) {
    const fl_array_type *type = &parquet->file.table.types[column];
    if (type->encoding == FL_NULLS)
        return FITLINE_OK;
    step s = {.column = &parquet->columns[column], .element_size = type->size, .batch_rows = rows};
    char *stored = fl_text_room(scratch, STEP_ROWS * s.column->stored_size);
    if (!stored)
        return fl_no_memory(error);
    for (s.stored = stored; s.first_row < rows; s.first_row += s.rows) {
        s.rows = fl_min(STEP_ROWS, rows - s.first_row);
        int16_t definitions[STEP_ROWS];
        bool is_in_place = s.column->conversion == FL_AS_STORED;
        char *values = is_in_place ? buffer->values + s.first_row * type->size : stored;
        carquet_error failure = {0};
        int64_t read = parquet->carquet.carquet_column_read_batch_ex(
            reader, values, (int64_t)s.rows, s.column->is_optional ? definitions : NULL, NULL, &failure);
        if (read != (int64_t)s.rows || failure.code != CARQUET_OK)
            return fl_fail_in_carquet(error, parquet->file.input.name, &failure);
        bool is_complete = !s.column->is_optional || normalize_definitions(definitions, s.rows);
        if (is_in_place && is_complete)
            continue;
        if (is_in_place)
            memcpy(stored, values, s.rows * type->size);
        s.definitions = is_complete ? NULL : definitions;
        convert(&s, buffer);
    }
    return FITLINE_OK;
}
