/* What saved models, moments and sandwiches share. docs/formats.md describes them. */
#ifndef FL_SAVED_DOCUMENT_H
#define FL_SAVED_DOCUMENT_H

#include "moments/sums.h"
#include "saved/packed.h"

typedef struct {
    const char *name;
    int version;        /* the newest that is read, and the one that is written */
    const char *reader; /* the command that takes it */
} fl_document_format;

extern const fl_document_format fl_model_format, fl_moments_format, fl_sandwich_format;

/* Where a document goes, or comes from: the file at `path`, or else the writer or the bytes. */
typedef struct {
    const char *path;
    const fitline_writer *writer;
    const char *bytes;
    size_t size;
} fl_place;

/* Wraps `content`, which may be NULL after a failed allocation, and releases it. */
fitline_status fl_document_save(const fl_document_format *format, json_t *content, fl_place place,
                                fitline_error *error);

/* Checks the wrapping and calls `read`, whose FITLINE_BAD_DATA or FITLINE_BAD_CALL means a damaged file. */
fitline_status fl_document_load(const fl_document_format *format, fl_place place,
                                fitline_status (*read)(json_t *content, void *out, fitline_error *error),
                                void *out, fitline_error *error);

uint32_t fl_document_checksum(json_t *content);

#define fl_malformed(error, part) fl_fail(error, FITLINE_BAD_DATA, "its \"%s\" is not as it should be", part)

static inline bool fl_is_row_count(json_int_t count) {
    return count >= 0 && count < (json_int_t)1 << 53;
}

static inline bool fl_is_exponent(int exponent) {
    return exponent >= FL_LEAST_EXPONENT && exponent <= FL_GREATEST_EXPONENT;
}

static inline double fl_number_or_nan(const json_t *json) {
    return json_is_number(json) ? json_number_value(json) : NAN;
}

/* Whether the array has just `count` items. Any that is no number is NaN. */
static inline bool fl_read_statistics(const json_t *array, double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = fl_number_or_nan(json_array_get(array, i));
    return json_array_size(array) == count;
}

json_t *fl_spec_json(const fl_spec *spec);
/* The strings stay in `json`. */
fitline_status fl_spec_read(fl_arena *arena, json_t *json, fl_spec *spec, fitline_error *error);
fitline_status fl_robust_errors_read(const char *kind, fitline_errors *errors, fitline_error *error);
fitline_status fl_warnings_read(json_t *json, fl_warnings *warnings, fitline_error *error);

#endif
