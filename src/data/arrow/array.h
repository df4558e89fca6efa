/* One column in memory, the caller's or Arrow's, and how its cells become numbers or text. */
#ifndef FL_DATA_ARROW_ARRAY_H
#define FL_DATA_ARROW_ARRAY_H

#include <float.h>
#include <string.h>

#include "data/arrow/periods.h"
#include "data/arrow/zones.h"
#include "data/table.h"

typedef enum {
    FL_UNREADABLE,
    FL_NULLS,
    FL_REALS,
    FL_SIGNED,
    FL_UNSIGNED,
    FL_TRUTH_BYTES,
    FL_TRUTH_BITS,
    FL_C_STRINGS,
    FL_OFFSET_STRINGS,
    FL_STRING_VIEWS
} fl_encoding;

typedef struct fl_array_type fl_array_type;
struct fl_array_type {
    fl_encoding encoding;
    int scale;                    /* of a decimal: its digits after the point */
    bool is_date;                 /* `unit` is then the ticks in a day */
    bool marks_missing;           /* by the most extreme integers */
    bool has_offsets;             /* times that each state an offset from UTC */
    bool is_ordered;              /* a dictionary whose entries give the order of the levels */
    bool holds_categories;        /* strings that are levels whatever they read, as in a dictionary */
    size_t size;                  /* bytes of an element */
    double unit;                  /* what a decimal or a time is divided by; else 0 */
    const fl_array_type *entries; /* of a dictionary, whose elements are indices */
    const char *format;           /* as Arrow spells it */
    fl_frequency frequency;       /* of periods, whose elements are their ordinals */
    const char *zone;             /* of times, or NULL */
};

/* A bit for each row, from bit `offset` on. */
typedef struct {
    const uint8_t *bytes;
    int64_t offset;
} fl_bitmap;

typedef struct fl_array fl_array;
struct fl_array {
    const fl_array_type *type;
    int64_t rows;
    const char *values;    /* the element of row 0 */
    ptrdiff_t stride;      /* in elements */
    fl_bitmap truths;      /* in place of `values` */
    fl_bitmap validity[2]; /* the column's and its table's; without bytes if no row is null */
    const void *const *texts;
    const int64_t *text_sizes; /* of the buffers that views point into */
    const fl_array *entries;
    const char *offsets; /* of times: minutes east of UTC, in 16 bits */
};

static inline const char *fl_array_element(const fl_array *array, int64_t row) {
    return array->values + row * array->stride * (ptrdiff_t)array->type->size;
}

static inline bool fl_bit(fl_bitmap bitmap, int64_t row) {
    uint64_t place = (uint64_t)(bitmap.offset + row);
    return bitmap.bytes[place / 8] >> place % 8 & 1;
}

static inline bool fl_array_has_nulls(const fl_array *array) {
    return array->validity[0].bytes || array->validity[1].bytes;
}

static inline bool fl_array_is_null(const fl_array *array, int64_t row) {
    return (array->validity[0].bytes && !fl_bit(array->validity[0], row)) ||
           (array->validity[1].bytes && !fl_bit(array->validity[1], row));
}

/* Whether it is aligned doubles or floats with no nulls, which the kernels read as they are. */
static inline bool fl_array_is_plain(const fl_array *array) {
    const fl_array_type *type = array->type;
    return type->encoding == FL_REALS && type->size >= sizeof(float) && !fl_array_has_nulls(array) &&
           ((uintptr_t)array->values & (type->size - 1)) == 0;
}

static inline bool fl_holds_strings(const fl_array_type *type) {
    return (type->entries ? type->entries : type)->encoding >= FL_C_STRINGS;
}

/* Strings and periods, which have no value as numbers. */
static inline bool fl_holds_labels(const fl_array_type *type) {
    return fl_holds_strings(type) || (type->entries ? type->entries : type)->frequency.unit != FL_NO_PERIODS;
}

/* Integers and decimals with more digits than a double holds. */
static inline bool fl_holds_long_integers(const fl_array_type *type) {
    return (type->encoding == FL_SIGNED || type->encoding == FL_UNSIGNED) &&
           (type->unit <= 1 || type->scale > 0) && type->size >= sizeof(int64_t);
}

/* The bits in the significand of a float that is narrower than a double; else 0. */
static inline int fl_narrow_bits(const fl_array_type *type) {
    enum { HALF_BITS = 11 };
    type = type->entries ? type->entries : type;
    if (type->encoding != FL_REALS || type->size == sizeof(double))
        return 0;
    return type->size == sizeof(float) ? FLT_MANT_DIG : HALF_BITS;
}

/* Of 4 or 8 bytes. */
FL_INLINE int64_t fl_array_integer(const fl_array *array, int64_t row) {
    int32_t narrow;
    int64_t wide;
    if (array->type->size == sizeof narrow) {
        memcpy(&narrow, fl_array_element(array, row), sizeof narrow);
        return narrow;
    }
    memcpy(&wide, fl_array_element(array, row), sizeof wide);
    return wide;
}

/* How a table lists a column of this type. */
fl_column fl_column_of_type(const char *name, const fl_array_type *type);

/* An element of strings that are not in a dictionary; of no size for a null. */
fl_cell_key fl_array_string(const fl_array *array, int64_t row);

/* Converts the elements of anything but strings, with NaN for a null. A dictionary gives its indices. */
void fl_array_numbers(const fl_array *array, int64_t first, size_t count, double *out);

static inline bool fl_has_zone(const fl_array_type *type) {
    type = type->entries ? type->entries : type;
    return type->zone || type->has_offsets;
}

/* For times with a zone: turns the instants that fl_array_numbers gave into what the clock read there.
 * `zone` is that of the type, unless the times have offsets. */
void fl_array_localize(const fl_array *array, const fl_zone *zone, int64_t first, size_t count,
                       double *times);

/* Appends an element as its level would be named; nothing for a null. Not for a dictionary. */
void fl_text_add_element(fl_text *text, const fl_array *array, int64_t row);
/* In ISO form and UTC, with no more of the time than it has. */
void fl_text_add_date(fl_text *text, int64_t ticks, int64_t ticks_per_day);

/* One thread's memory of the cells of one column that it has turned into codes. */
typedef struct {
    fl_arena *arena;
    fl_levels *levels;
    fl_level_cache cache;
    struct fl_coded_entry *entries;
    size_t entry_capacity;
    int64_t failed_row; /* after a failure */
} fl_coder;

void fl_coder_init(fl_coder *coder, fl_arena *arena, fl_levels *levels);

/* Codes cells of any type by their text. */
fitline_status fl_code_cells(fl_coder *coder, const fl_array *array, int64_t first, size_t count,
                             uint32_t *codes, fitline_error *error);

/* Codes the entries that `indices` name, which must be NaN or in range. `serial` is above 0, and tells
 * one dictionary from another. */
fitline_status fl_code_entries(fl_coder *coder, const fl_array *entries, int64_t serial,
                               const double *indices, size_t count, uint32_t *codes, fitline_error *error);

#endif
