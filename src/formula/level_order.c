/* Orders a factor's levels, of which there may be millions. */
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"
#include "data/cell.h"
#include "formula/crossing.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEWEST_FOR_RADIX = 2048 };

/* Levels are in the order of their keys, and then of their names. */
typedef struct {
    uint64_t key;
    const char *name;
    uint32_t code;
} level;

static int by_key_then_name(const void *first, const void *second) {
    const level *a = first, *b = second;
    return a->key == b->key ? strcmp(a->name, b->name) : a->key < b->key ? -1 : 1;
}

static bool key_by_value(level *levels, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value;
        fl_cell cell = {levels[i].name, strlen(levels[i].name), false};
        bool is_plain = cell.size > 0 && fl_read_number(cell.bytes, cell.size, &value) == cell.size;
        if (!is_plain && fl_classify(&(fl_notation){.decimal = '.'}, cell, &value) != FL_CELL_NUMBER)
            return false;
        uint64_t bits;
        value += 0.0;
        memcpy(&bits, &value, sizeof bits);
        levels[i].key = value < 0 ? 0 - bits : bits | (uint64_t)1 << 63;
    }
    return true;
}

/* The first eight bytes after those that all names share. */
static void key_by_text(level *levels, size_t count) {
    size_t shared = count ? strlen(levels[0].name) : 0;
    for (size_t i = 1; i < count; i++)
        while (strncmp(levels[i].name, levels[0].name, shared) != 0)
            shared--;
    for (size_t i = 0; i < count; i++) {
        const unsigned char *next = (const unsigned char *)levels[i].name + shared;
        levels[i].key = 0;
        for (int shift = 56; shift >= 0 && *next; shift -= 8)
            levels[i].key |= (uint64_t)*next++ << shift;
    }
}

/* A radix sort, over the bits in which keys differ. Returns the array that holds the result. */
static level *sort_by_key(level *levels, level *spare, size_t count) {
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= levels[i].key ^ levels[0].key;
    while (varying) {
        int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(levels[i].key >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(levels[i].key >> shift) % DIGITS]++] = levels[i];
        level *sorted = spare;
        spare = levels;
        levels = sorted;
    }
    return levels;
}

static level *sort(level *levels, size_t count) {
    if (count < FEWEST_FOR_RADIX) {
        qsort(levels, count, sizeof *levels, by_key_then_name);
        return levels;
    }
    levels = sort_by_key(levels, levels + count, count);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && levels[end].key == levels[first].key)
            end++;
        if (end - first > 1)
            qsort(levels + first, end - first, sizeof *levels, by_key_then_name);
    }
    return levels;
}

/* Keeps the order among the levels that are not declared. */
static level *sort_as_declared(const fl_levels *declared, const level *sorted, size_t count,
                               fl_arena *arena) {
    level *levels = fl_arena_scratch(arena, 2 * count, sizeof *levels);
    for (size_t i = 0; i < count && levels; i++) {
        levels[i] = sorted[i];
        levels[i].key = (uint64_t)fl_levels_rank(declared, sorted[i].name) << 32 | i;
    }
    return levels ? sort(levels, count) : NULL;
}

/* For each of the factor's codes, its place in the order of the levels. NULL when memory runs out. */
static const uint32_t *rank_levels(const fl_factor *factor, fl_arena *arena) {
    size_t count = fl_levels_count(factor->levels);
    fl_level_list list = {.names = FL_NEW(arena, const char *, count), .count = count};
    uint32_t *codes = FL_NEW(arena, uint32_t, count), *ranks = FL_NEW(arena, uint32_t, count);
    if (arena->failed)
        return NULL;
    for (uint32_t code = 0; code < count; code++) {
        list.names[code] = fl_levels_names(factor->levels)[code].text;
        codes[code] = code;
    }
    fl_sort_levels(factor, &list, codes, arena);
    for (uint32_t rank = 0; rank < count; rank++)
        ranks[codes[rank]] = rank;
    return ranks;
}

typedef struct {
    uint32_t ranks[FL_MAX_CROSSED], code;
    const char *name;
} ranked_level;

static int by_ranks(const void *first, const void *second) {
    const ranked_level *a = first, *b = second;
    for (size_t i = 0; i < FL_MAX_CROSSED; i++)
        if (a->ranks[i] != b->ranks[i])
            return a->ranks[i] < b->ranks[i] ? -1 : 1;
    return 0;
}

/* By the order of the first column's levels, then of the next. */
static void sort_crossing(const fl_crossing *crossing, fl_level_list *list, uint32_t *codes,
                          fl_arena *arena) {
    size_t count;
    const fl_factor *factors = fl_crossed_factors(crossing, &count);
    ranked_level *levels = FL_NEW(arena, ranked_level, list->count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *ranks = rank_levels(&factors[i], arena);
        if (arena->failed)
            return;
        for (size_t place = 0; place < list->count; place++) {
            levels[place].ranks[i] = ranks[fl_crossed_codes(crossing, codes[place])[i]];
            levels[place].code = codes[place];
            levels[place].name = list->names[place];
        }
    }
    qsort(levels, list->count, sizeof *levels, by_ranks);
    for (size_t place = 0; place < list->count; place++) {
        list->names[place] = levels[place].name;
        codes[place] = levels[place].code;
    }
}

void fl_sort_levels(const fl_factor *factor, fl_level_list *list, uint32_t *codes, fl_arena *arena) {
    if (factor->crossing) {
        sort_crossing(factor->crossing, list, codes, arena);
        return;
    }
    level *levels = fl_arena_scratch(arena, 2 * list->count, sizeof *levels);
    if (!levels)
        return;
    for (size_t i = 0; i < list->count; i++)
        levels[i] = (level){.name = list->names[i], .code = codes[i]};
    if (!factor->is_declared || !key_by_value(levels, list->count))
        key_by_text(levels, list->count);
    levels = sort(levels, list->count);
    size_t declared_count;
    fl_levels_declared(factor->levels, &declared_count);
    if (declared_count > 0)
        levels = sort_as_declared(factor->levels, levels, list->count, arena);
    for (size_t i = 0; i < list->count && levels; i++) {
        list->names[i] = levels[i].name;
        codes[i] = levels[i].code;
    }
}
