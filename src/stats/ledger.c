#include "stats/ledger.h"

#include "platform/resources.h"

fitline_status fl_ledger_reserve(fl_ledger *ledger, size_t count, fitline_error *error) {
    size_t sums = fl_max(count * ledger->width, 1);
    if (sums > ledger->sum_capacity)
        FL_TRY(fl_check_memory(3 * (double)(sums * sizeof(double)), "a key of so many levels", error));
    FL_RESERVE(ledger->arena, ledger->sums, ledger->sum_capacity, sums);
    FL_RESERVE(ledger->arena, ledger->is_seen, ledger->seen_capacity, count);
    FL_RESERVE(ledger->arena, ledger->order, ledger->order_capacity, count);
    return fl_arena_status(ledger->arena, error);
}
