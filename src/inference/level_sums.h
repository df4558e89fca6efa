/* Sums for each level of a key. Codes differ from run to run, so they are also listed in order of
 * first appearance, which does not. */
#ifndef FL_INFERENCE_LEVEL_SUMS_H
#define FL_INFERENCE_LEVEL_SUMS_H

#include "base/memory.h"

/* Starts as {.arena = ..., .width = ...}. */
typedef struct {
    fl_arena *arena;
    size_t width; /* doubles for each level */
    double *sums;
    bool *is_seen;
    uint32_t *order;
    size_t count; /* of the codes in `order` */
    size_t sum_capacity, seen_capacity, order_capacity;
} fl_level_sums;

/* How many rows ahead to fetch a level's sums, which are seldom in the cache. */
enum { FL_LEVEL_LOOKAHEAD = 12 };

/* Makes room for the codes below `count`. */
fitline_status fl_level_sums_reserve(fl_level_sums *by_level, size_t count, fitline_error *error);

static inline double *fl_level_sums_of(const fl_level_sums *by_level, uint32_t code) {
    return by_level->sums + code * by_level->width;
}

/* The sums of a level that a row has. */
static inline double *fl_level_sums_visit(fl_level_sums *by_level, uint32_t code) {
    if (!by_level->is_seen[code]) {
        by_level->is_seen[code] = true;
        by_level->order[by_level->count++] = code;
    }
    return fl_level_sums_of(by_level, code);
}

static inline void fl_level_sums_prefetch(const fl_level_sums *by_level, uint32_t code) {
    __builtin_prefetch(fl_level_sums_of(by_level, code), 1);
    __builtin_prefetch(fl_level_sums_of(by_level, code + 1) - 1, 1);
}

#endif
