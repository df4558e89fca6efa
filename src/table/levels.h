/* The distinct texts of a column, numbered. Threads may add to it at once, so the numbering differs from
 * run to run: order levels by name, never by code. */
#ifndef FL_LEVELS_H
#define FL_LEVELS_H

#include "base/names.h"

#define FL_NO_LEVEL UINT32_MAX /* the code of a missing cell */

typedef struct fl_levels fl_levels;

/* Freed with `arena`. NULL when memory runs out. */
fl_levels *fl_levels_create(fl_arena *arena);

/* Adds the text in NFC, unless it is there. Fails for text that is not UTF-8 or is past a limit. */
fitline_status fl_levels_add(fl_levels *levels, const char *bytes, size_t size, uint32_t *code,
                             fitline_error *error);
const char *fl_levels_name(fl_levels *levels, uint32_t code);
size_t fl_levels_count(fl_levels *levels);

/* One thread's memory of the byte strings that it has already turned into codes. */
typedef struct {
    uint64_t words[3];
    uint32_t size_plus_one;
    uint32_t value;
} fl_recent_key;

typedef struct {
    fl_recent_key *recent; /* short keys, in the one place that their hash gives */
    fl_names keys;
    uint32_t *values;
    size_t capacity;
} fl_level_cache;

enum { FL_RECENT_BITS = 12, FL_SHORT_KEY_BYTES = sizeof(((fl_recent_key *)0)->words) };

void fl_level_cache_init(fl_level_cache *cache, fl_arena *arena);
bool fl_level_cache_search(fl_level_cache *cache, const char *bytes, size_t size, uint32_t *value);
fitline_status fl_level_cache_add(fl_level_cache *cache, const char *bytes, size_t size, uint32_t value,
                                  fitline_error *error);

/* The same as fl_level_cache_search, but faster; it reads FL_SHORT_KEY_BYTES bytes whatever `size` is. */
FL_INLINE bool fl_level_cache_find(fl_level_cache *cache, const char *bytes, size_t size, uint32_t *value) {
    static const uint64_t ones_then_zeros[6] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    if (size > FL_SHORT_KEY_BYTES)
        return fl_level_cache_search(cache, bytes, size, value);
    uint64_t key[3];
    for (size_t i = 0; i < 3; i++) {
        uint64_t word, mask;
        __builtin_memcpy(&word, bytes + 8 * i, 8);
        __builtin_memcpy(&mask, (const char *)ones_then_zeros + FL_SHORT_KEY_BYTES - size + 8 * i, 8);
        key[i] = word & mask;
    }
    uint64_t hash =
        key[0] * 0x9e3779b97f4a7c15u + key[1] * 0xc2b2ae3d27d4eb4fu + key[2] * 0x165667b19e3779f9u;
    fl_recent_key *recent = &cache->recent[hash >> (64 - FL_RECENT_BITS)];
    if ((recent->words[0] ^ key[0]) | (recent->words[1] ^ key[1]) | (recent->words[2] ^ key[2]) |
        (recent->size_plus_one ^ (size + 1))) {
        uint32_t found;
        if (!fl_level_cache_search(cache, bytes, size, &found))
            return false;
        *recent = (fl_recent_key){{key[0], key[1], key[2]}, (uint32_t)size + 1, found};
    }
    *value = recent->value;
    return true;
}

#endif
