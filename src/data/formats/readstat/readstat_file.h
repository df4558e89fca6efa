/* A Stata, SPSS or SAS file as a table: what its source files share. */
#ifndef FL_DATA_FORMATS_READSTAT_READSTAT_FILE_H
#define FL_DATA_FORMATS_READSTAT_READSTAT_FILE_H

#include <readstat.h>

#include "data/formats/readstat/time_formats.h"
#include "data/formats/typed_file.h"
#include "platform/libraries.h"

/* clang-format off */
#define FL_READSTAT_FUNCTIONS(F) \
    F(readstat_parser_init) F(readstat_parser_free) F(readstat_error_message) F(readstat_set_io_ctx) \
    F(readstat_parse_dta) F(readstat_parse_sav) F(readstat_parse_por) F(readstat_parse_sas7bdat) \
    F(readstat_parse_xport) F(readstat_double_value) F(readstat_value_is_defined_missing)
/* clang-format on */

typedef struct {
    FL_READSTAT_FUNCTIONS(FL_FUNCTION_POINTER)
} fl_readstat;

typedef struct {
    uint32_t set;
    double code;
    const char *text_code; /* in place of `code`, for strings */
    const char *label;
    size_t label_size;
} fl_value_label;

typedef struct {
    fl_array_type type; /* of its values, without their labels */
    fl_time_scale time_scale;
    const fl_value_label *labels; /* in the order of their codes */
    size_t label_count;
    bool has_unlabelled_value; /* so far */
} fl_stored_variable;

typedef struct {
    fl_typed_file file;
    fl_readstat readstat;
    const char *encoding; /* NULL: the one that the file states */
    fl_stored_variable *variables;
} fl_readstat_file;

/* parser.c: parses the whole file. A handler stops it by returning READSTAT_HANDLER_ABORT, which is no
 * failure here. */
fitline_status fl_readstat_parse(fl_readstat_file *source, const readstat_callbacks_t *handlers,
                                 void *context, const fitline_run *run, fitline_error *error);

/* variables.c: reads the variables and their labels, and gives the table its columns. */
fitline_status fl_readstat_describe(fl_readstat_file *source, const fitline_run *run, fitline_error *error);

/* NULL if the value has none. `text` is NULL for a number. */
const fl_value_label *fl_find_value_label(const fl_stored_variable *variable, double number,
                                          const char *text);

#endif
