/* A Parquet file as a table: what its source files share. */
#ifndef FL_DATA_FORMATS_PARQUET_PARQUET_H
#define FL_DATA_FORMATS_PARQUET_PARQUET_H

#include "data/formats/parquet/carquet.h"
#include "data/formats/typed_file.h"

/* How stored values become the elements of an array. */
typedef enum { FL_AS_STORED, FL_FROM_STRINGS, FL_FROM_BIG_ENDIAN, FL_FROM_JULIAN_DAYS } fl_parquet_conversion;

typedef struct {
    int32_t leaf; /* its number among the file's columns, of which a nested one has several */
    bool is_optional;
    int physical_type;
    size_t stored_size; /* of a value, as carquet gives it */
    fl_parquet_conversion conversion;
} fl_parquet_column;

typedef struct {
    fl_typed_file file;
    fl_carquet carquet;
    carquet_reader *reader; /* while the table is being opened or read */
    fl_parquet_column *columns;
} fl_parquet_file;

/* schema.c */
fitline_status fl_parquet_describe(fl_parquet_file *parquet, const char *partition, fitline_error *error);

/* values.c: decodes a column's next rows into an empty buffer. `scratch` is the calling thread's. */
fitline_status fl_parquet_decode(const fl_parquet_file *parquet, size_t column, carquet_column *reader,
                                 size_t rows, fl_text *scratch, fl_column_buffer *buffer,
                                 fitline_error *error);

#endif
