#include "moments/cell_sums.h"

#include <string.h>

#include "platform/resources.h"

/* The bucket that holds the key, or the empty one where it belongs. */
FL_INLINE uint32_t *bucket_for(const fl_cell_sums *cells, const uint32_t *key, size_t arity) {
    /* Codes are small and dense, so a lone one is its own best hash, and a pair nearly so. */
    size_t hash = 0;
    for (size_t i = 0; i < arity; i++)
        hash = (hash * 0x9e3779b97f4a7c15u >> 32) + key[i];
    for (size_t step = 1;; hash += step++) {
        uint32_t *bucket = &cells->buckets[hash & (cells->bucket_count - 1)];
        if (*bucket == 0)
            return bucket;
        const uint32_t *held = cells->keys + (*bucket - 1) * arity;
        uint32_t difference = 0;
        for (size_t i = 0; i < arity; i++)
            difference |= held[i] ^ key[i];
        if (difference == 0)
            return bucket;
    }
}

uint32_t fl_cell_sums_find(const fl_cell_sums *cells, const uint32_t *key) {
    return cells->count ? *bucket_for(cells, key, cells->shape->factors.count) - 1 : FL_NO_RECORD;
}

static fitline_status grow(fl_cell_sums *cells, fl_arena *arena, fitline_error *error) {
    size_t arity = cells->shape->factors.count, size = fl_record_size(cells->shape);
    fl_cell_sums larger = *cells;
    larger.capacity = fl_max(2 * cells->capacity, arity ? 4 : 1);
    larger.bucket_count = 4 * larger.capacity;
    /* Outgrown arrays stay, and so does a copy for each task in hand. */
    FL_TRY(
        fl_check_memory(4.0 * (double)larger.capacity * (double)(size * sizeof(fl_dd)), "this model", error));
    larger.keys = FL_NEW(arena, uint32_t, larger.capacity * arity);
    larger.buckets = FL_NEW(arena, uint32_t, larger.bucket_count);
    larger.sums = fl_dd_array_create(arena, larger.capacity * size + FL_MAX_LANES);
    FL_TRY(fl_arena_status(arena, error));
    /* A fresh page that is read before it is written faults twice, and the second time stops every thread. */
    if (arity == 0)
        memset(larger.sums.hi, 0, size * sizeof(double));
    if (cells->count) {
        memcpy(larger.keys, cells->keys, cells->count * arity * sizeof(uint32_t));
        memcpy(larger.sums.hi, cells->sums.hi, cells->count * size * sizeof(double));
        memcpy(larger.sums.lo, cells->sums.lo, cells->count * size * sizeof(double));
    }
    for (uint32_t record = 0; record < cells->count; record++)
        *bucket_for(&larger, fl_cell_sums_key(&larger, record), arity) = record + 1;
    *cells = larger;
    return FITLINE_OK;
}

fitline_status fl_cell_sums_add(fl_cell_sums *cells, fl_arena *arena, const uint32_t *key, uint32_t *record,
                                fitline_error *error) {
    size_t arity = cells->shape->factors.count;
    if ((*record = fl_cell_sums_find(cells, key)) != FL_NO_RECORD)
        return FITLINE_OK;
    if (cells->count == cells->capacity)
        FL_TRY(grow(cells, arena, error));
    *record = (uint32_t)cells->count++;
    *bucket_for(cells, key, arity) = *record + 1;
    for (size_t i = 0; i < arity; i++)
        cells->keys[*record * arity + i] = key[i];
    return FITLINE_OK;
}

FL_INLINE fitline_status add_rows(fl_cell_sums *cells, fl_arena *arena, const uint32_t *const *codes,
                                  size_t rows, uint32_t *records, size_t arity, fitline_error *error) {
    const uint32_t *columns[FL_MAX_KEY];
    for (size_t i = 0; i < arity; i++)
        columns[i] = codes[cells->shape->factors.factors[i]];
    fl_cell_sums now = *cells;
    uint32_t key[FL_MAX_KEY] = {0};
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < arity; i++)
            key[i] = columns[i][row];
        if (now.count == 0 || (records[row] = *bucket_for(&now, key, arity) - 1) == FL_NO_RECORD) {
            FL_TRY(fl_cell_sums_add(cells, arena, key, &records[row], error));
            now = *cells;
        }
    }
    return FITLINE_OK;
}

fitline_status fl_cell_sums_add_rows(fl_cell_sums *cells, fl_arena *arena, const uint32_t *const *codes,
                                     size_t rows, uint32_t *records, fitline_error *error) {
    size_t arity = cells->shape->factors.count;
    if (arity == 1)
        return add_rows(cells, arena, codes, rows, records, 1, error);
    if (arity == 2)
        return add_rows(cells, arena, codes, rows, records, 2, error);
    return add_rows(cells, arena, codes, rows, records, arity, error);
}

void fl_cell_sums_clear(fl_cell_sums *cells, bool has_low_words) {
    if (cells->count == 0)
        return;
    size_t bytes = cells->count * fl_record_size(cells->shape) * sizeof(double);
    memset(cells->sums.hi, 0, bytes);
    if (has_low_words)
        memset(cells->sums.lo, 0, bytes);
    memset(cells->buckets, 0, cells->bucket_count * sizeof *cells->buckets);
    cells->count = 0;
}
