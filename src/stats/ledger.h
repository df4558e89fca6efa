/* Sums for each level of a key. Codes differ from run to run, so the ledger also lists them in order of
 * first appearance, which does not. */
#ifndef FL_LEDGER_H
#define FL_LEDGER_H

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
} fl_ledger;

/* How many rows ahead to fetch a level's sums, which are seldom in the cache. */
enum { FL_LEDGER_LOOKAHEAD = 12 };

/* Makes room for the codes below `count`. */
fitline_status fl_ledger_reserve(fl_ledger *ledger, size_t count, fitline_error *error);

static inline double *fl_ledger_sums(const fl_ledger *ledger, uint32_t code) {
    return ledger->sums + code * ledger->width;
}

/* The sums of a level that a row has. */
static inline double *fl_ledger_visit(fl_ledger *ledger, uint32_t code) {
    if (!ledger->is_seen[code]) {
        ledger->is_seen[code] = true;
        ledger->order[ledger->count++] = code;
    }
    return fl_ledger_sums(ledger, code);
}

static inline void fl_ledger_prefetch(const fl_ledger *ledger, uint32_t code) {
    __builtin_prefetch(fl_ledger_sums(ledger, code), 1);
    __builtin_prefetch(fl_ledger_sums(ledger, code + 1) - 1, 1);
}

#endif
