/* Keeps the list of cells in proportion to the combinations that occur, however many rows repeat them. */
#include <stdlib.h>
#include <string.h>

#include "absorb/graph.h"
#include "platform/resources.h"

enum { SAMPLED_ONE_IN = 128 };

static uint32_t hash_of(const uint32_t *levels, size_t count) {
    uint64_t state = 0;
    for (size_t f = 0; f < count; f++)
        state = (state + levels[f]) * 0x9e3779b97f4a7c15u;
    return (uint32_t)(state >> 32);
}

/* A sample by hash takes all of a combination's cells or none, so it shows how many combinations there are.
 */
static fitline_status estimate_distinct(const fl_cell_list *cells, size_t factors, size_t *estimate,
                                        fitline_error *error) {
    fl_arena arena = {0};
    fl_names sample = {.arena = &arena};
    for (const uint32_t *levels = cells->levels; levels < cells->levels + cells->count * factors;
         levels += factors)
        if (hash_of(levels, factors) < UINT32_MAX / SAMPLED_ONE_IN)
            fl_names_add(&sample, levels, factors * sizeof *levels);
    *estimate = sample.count * SAMPLED_ONE_IN;
    fitline_status status = fl_arena_status(&arena, error);
    fl_arena_free(&arena);
    return status;
}

static fitline_status count_rows_of_cells(fl_cell_list *cells, fitline_error *error) {
    if (cells->rows)
        return FITLINE_OK;
    cells->weights.lo = cells->weights.hi ? FL_NEW(&cells->arena, double, cells->capacity) : NULL;
    cells->rows = fl_arena_scratch(&cells->arena, cells->capacity, sizeof *cells->rows);
    FL_TRY(fl_arena_status(&cells->arena, error));
    for (size_t cell = 0; cell < cells->count; cell++)
        cells->rows[cell] = 1;
    return FITLINE_OK;
}

/* Adds a cell to the first of its kind, or makes it cell number `kept`. Returns whether it is new. */
static bool place_cell(fl_cell_list *cells, size_t factors, size_t cell, size_t kept, uint32_t *bucket) {
    bool is_new = *bucket == 0 || cells->rows[*bucket - 1] > UINT32_MAX - cells->rows[cell];
    size_t to = is_new ? kept : *bucket - 1;
    *bucket = (uint32_t)to + 1;
    memmove(cells->levels + to * factors, cells->levels + cell * factors, factors * sizeof(uint32_t));
    cells->rows[to] = (is_new ? 0 : cells->rows[to]) + cells->rows[cell];
    if (cells->weights.hi)
        fl_dd_set(
            cells->weights, to,
            fl_dd_add(is_new ? fl_dd_of(0) : fl_dd_get(cells->weights, to), fl_dd_get(cells->weights, cell)));
    return is_new;
}

fitline_status fl_merge_cells(fl_cell_list *cells, size_t factors, fitline_error *error) {
    size_t distinct, bucket_count = 1, kept = 0;
    FL_TRY(estimate_distinct(cells, factors, &distinct, error));
    if (distinct > cells->count / 3)
        return FITLINE_OK;
    while (bucket_count <= cells->count)
        bucket_count *= 2;
    FL_TRY(fl_check_absorbing_memory((double)(bucket_count + cells->capacity) * sizeof(uint32_t), error));
    FL_TRY(count_rows_of_cells(cells, error));
    uint32_t *buckets = calloc(bucket_count, sizeof *buckets); /* a cell's number plus one; 0 is empty */
    if (!buckets)
        return fl_no_memory(error);
    for (size_t cell = 0; cell < cells->count; cell++) {
        const uint32_t *levels = cells->levels + cell * factors;
        size_t at = (size_t)((uint64_t)hash_of(levels, factors) * bucket_count >> 32);
        while (buckets[at] &&
               memcmp(cells->levels + (buckets[at] - 1) * factors, levels, factors * sizeof *levels) != 0)
            at = (at + 1) & (bucket_count - 1);
        kept += place_cell(cells, factors, cell, kept, &buckets[at]);
    }
    free(buckets);
    cells->count = kept;
    return FITLINE_OK;
}
