/* The part of the Parquet library carquet that is used here. It comes from its authors' Python package, which
 * has no header. These declarations hold for the one version that pyproject.toml pins, and
 * fl_load_carquet accepts no other. */
#ifndef FL_DATA_FORMATS_PARQUET_CARQUET_H
#define FL_DATA_FORMATS_PARQUET_CARQUET_H

#include "data/formats/signature.h"
#include "platform/libraries.h"

#define FL_CARQUET_VERSION "0.8.0"

enum { CARQUET_OK = 0, CARQUET_OUT_OF_MEMORY = 2 };

/* Parquet's physical types. */
enum {
    CARQUET_BOOLEAN,
    CARQUET_INT32,
    CARQUET_INT64,
    CARQUET_INT96,
    CARQUET_FLOAT,
    CARQUET_DOUBLE,
    CARQUET_BYTE_ARRAY,
    CARQUET_FIXED_BYTE_ARRAY
};

typedef struct carquet_reader carquet_reader;
typedef struct carquet_schema carquet_schema;
typedef struct carquet_node carquet_node;
typedef struct carquet_column carquet_column;
typedef struct carquet_batches carquet_batches;
typedef struct carquet_batch carquet_batch;

typedef struct {
    int code;
    char message[256];
    const char *file;
    int line;
    const char *function;
    int64_t offset;
    int32_t column, row_group;
} carquet_error;

typedef struct {
    const uint8_t *data;
    int32_t length;
} carquet_bytes;

typedef struct {
    int64_t rows, bytes, compressed_bytes;
} carquet_row_group;

typedef struct {
    int kind, physical_type;
    size_t stored_size, arrow_size;
    char format[32];
    uint8_t conversion;
} carquet_arrow_leaf;

typedef struct {
    int32_t batch_rows, threads;
    bool maps_file;
    const int32_t *columns;
    int32_t column_count;
    const char *const *names;
    int32_t name_count;
    void *filter, *filter_context;
    bool keeps_dictionaries;
    void *pool;
} carquet_batch_options;

const char *carquet_version(void);
/* Threads may read columns at once. They may not from carquet_reader_open_file, which shares a position. */
carquet_reader *carquet_reader_open(const char *path, const void *options, carquet_error *error);
carquet_reader *carquet_reader_open_buffer(const void *bytes, size_t size, const void *options,
                                           carquet_error *error);
void carquet_reader_close(carquet_reader *reader);
int64_t carquet_reader_num_rows(const carquet_reader *reader);
int32_t carquet_reader_num_row_groups(const carquet_reader *reader);
int carquet_reader_row_group_metadata(const carquet_reader *reader, int32_t group, carquet_row_group *out);
const char *carquet_reader_find_metadata(const carquet_reader *reader, const char *key);

const carquet_schema *carquet_reader_schema(const carquet_reader *reader);
int32_t carquet_schema_num_elements(const carquet_schema *schema);
const carquet_node *carquet_schema_get_element(const carquet_schema *schema, int32_t index);
int16_t carquet_schema_max_def_level(const carquet_schema *schema, int32_t leaf);
int16_t carquet_schema_max_rep_level(const carquet_schema *schema, int32_t leaf);
int32_t carquet_schema_num_columns(const carquet_schema *schema);
int32_t carquet_schema_column_path(const carquet_schema *schema, int32_t leaf, const char **names,
                                   int32_t most);
/* The library exports these two, though its header lacks them. */
int carquet_arrow_stored_schema(const char *encoded, struct ArrowSchema *out);
int carquet_arrow_leaf_plan(int physical_type, int32_t length, const void *logical_type,
                            carquet_arrow_leaf *out);

const void *carquet_schema_node_logical_type(const carquet_node *node);
bool carquet_schema_node_is_leaf(const carquet_node *node);
int carquet_schema_node_physical_type(const carquet_node *node);
int32_t carquet_schema_node_type_length(const carquet_node *node);

carquet_column *carquet_reader_get_column(carquet_reader *reader, int32_t group, int32_t leaf,
                                          carquet_error *error);
int carquet_column_reader_reset(carquet_column *column, int32_t group, carquet_error *error);
/* The values that are not null are packed at the start. Returns the rows read. */
int64_t carquet_column_read_batch_ex(carquet_column *column, void *values, int64_t rows, int16_t *definitions,
                                     int16_t *repetitions, carquet_error *error);
void carquet_column_reader_free(carquet_column *column);

carquet_batches *carquet_batch_reader_create(carquet_reader *reader, const carquet_batch_options *options,
                                             carquet_error *error);
int carquet_batch_reader_next(carquet_batches *batches, carquet_batch **out);
int carquet_row_batch_column_dictionary(const carquet_batch *batch, int32_t column, const uint32_t **indices,
                                        const uint8_t **validity, int64_t *rows, const uint8_t **entries,
                                        int32_t *entry_count, const uint32_t **entry_offsets);
void carquet_row_batch_free(carquet_batch *batch);
void carquet_batch_reader_free(carquet_batches *batches);

/* clang-format off */
#define FL_CARQUET_FUNCTIONS(F) \
    F(carquet_version) F(carquet_reader_open) F(carquet_reader_open_buffer) F(carquet_reader_close) \
    F(carquet_reader_num_rows) F(carquet_reader_num_row_groups) F(carquet_reader_row_group_metadata) \
    F(carquet_reader_find_metadata) F(carquet_reader_schema) F(carquet_arrow_stored_schema) \
    F(carquet_arrow_leaf_plan) F(carquet_schema_node_logical_type) \
    F(carquet_schema_num_elements) F(carquet_schema_get_element) F(carquet_schema_max_def_level) \
    F(carquet_schema_max_rep_level) F(carquet_schema_num_columns) F(carquet_schema_column_path) \
    F(carquet_schema_node_is_leaf) F(carquet_schema_node_physical_type) F(carquet_schema_node_type_length) \
    F(carquet_reader_get_column) F(carquet_column_reader_reset) F(carquet_column_read_batch_ex) \
    F(carquet_column_reader_free) F(carquet_batch_reader_create) F(carquet_batch_reader_next) \
    F(carquet_row_batch_column_dictionary) F(carquet_row_batch_free) F(carquet_batch_reader_free)
/* clang-format on */

typedef struct {
    FL_CARQUET_FUNCTIONS(FL_FUNCTION_POINTER)
} fl_carquet;

fitline_status fl_load_carquet(fl_carquet *carquet, fitline_error *error);

/* For a failure to read the file `name`. A short read leaves the code at CARQUET_OK. */
#define fl_fail_in_carquet(error, name, failure)                                                             \
    ((failure)->code == CARQUET_OUT_OF_MEMORY                                                                \
         ? fl_no_memory(error)                                                                               \
         : fl_fail_damaged(error, name, FL_FORMAT_PARQUET,                                                   \
                           (failure)->code ? (failure)->message : "a column ends early"))

#endif
