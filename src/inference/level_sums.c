#include "inference/level_sums.h"

#include "platform/resources.h"

fitline_status fl_level_sums_reserve(fl_level_sums *by_level, size_t count, fitline_error *error) {
    size_t sums = fl_max(count * by_level->width, 1);
    if (sums > by_level->sum_capacity)
        FL_TRY(fl_check_memory(3 * (double)(sums * sizeof(double)), "a key of so many levels", error));
    FL_RESERVE(by_level->arena, by_level->sums, by_level->sum_capacity, sums);
    FL_RESERVE(by_level->arena, by_level->is_seen, by_level->seen_capacity, count);
    FL_RESERVE(by_level->arena, by_level->order, by_level->order_capacity, count);
    return fl_arena_status(by_level->arena, error);
}
