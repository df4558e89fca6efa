/* Records of sums, one for each combination of factor codes that has occurred. */
#ifndef FL_MOMENTS_CELL_SUMS_H
#define FL_MOMENTS_CELL_SUMS_H

#include "base/dd.h"
#include "moments/basis.h"

#define FL_NO_RECORD UINT32_MAX

/* Starts as {.shape = ...}. With no factors it has at most one record, whose upper triangle counts. */
typedef struct {
    const fl_cell_shape *shape;
    size_t count, capacity;
    uint32_t *keys;    /* for each record, a code for each of the shape's factors */
    uint32_t *buckets; /* a record's number plus one; 0 is empty */
    size_t bucket_count;
    fl_dd_array sums;
} fl_cell_sums;

static inline size_t fl_record_size(const fl_cell_shape *shape) {
    return shape->left->monomial_count * shape->stride;
}

static inline fl_dd_array fl_cell_sums_record(const fl_cell_sums *cells, size_t record) {
    return fl_dd_from(cells->sums, record * fl_record_size(cells->shape));
}

static inline const uint32_t *fl_cell_sums_key(const fl_cell_sums *cells, size_t record) {
    return cells->keys + record * cells->shape->factors.count;
}

/* The first column of a row of a record that counts. */
static inline size_t fl_first_counted(const fl_cell_shape *shape, size_t row) {
    return shape->factors.count == 0 ? row : 0;
}

uint32_t fl_cell_sums_find(const fl_cell_sums *cells, const uint32_t *key);
/* Finds the record, or adds one of zeros. */
fitline_status fl_cell_sums_add(fl_cell_sums *cells, fl_arena *arena, const uint32_t *key, uint32_t *record,
                                fitline_error *error);
/* The same for rows, given a column of codes for every factor of the schema. */
fitline_status fl_cell_sums_add_rows(fl_cell_sums *cells, fl_arena *arena, const uint32_t *const *codes,
                                     size_t rows, uint32_t *records, fitline_error *error);
void fl_cell_sums_clear(fl_cell_sums *cells, bool has_low_words);

#endif
