#include "inference/level_sums.h"

#include <stdio.h>

#include "platform/resources.h"

fitline_status fl_level_sums_reserve(fl_level_sums *by_level, size_t count, fitline_error *error) {
    size_t sums = fl_max(count * by_level->width, 1);
    if (sums > by_level->sum_capacity) {
        char job[96];
        snprintf(job, sizeof job, "keeping %zu sums for each of %zu levels or more", by_level->width, count);
        FL_TRY(
            fl_check_memory((double)fl_max(sums, 2 * by_level->sum_capacity) * sizeof(double), job, error));
    }
    FL_RESERVE(by_level->arena, by_level->sums, by_level->sum_capacity, sums);
    FL_RESERVE(by_level->arena, by_level->is_seen, by_level->seen_capacity, count);
    FL_RESERVE(by_level->arena, by_level->order, by_level->order_capacity, count);
    return fl_arena_status(by_level->arena, error);
}
