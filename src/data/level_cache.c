#include "data/level_cache.h"

#include <string.h>

#include "base/limits.h"
#include "base/names.h"

enum {
    KEY_WORDS = 3,
    SHORT_BYTES = KEY_WORDS * sizeof(uint64_t),
    BATCH = FL_KEY_BATCH,
    FIRST_BITS = 6,
    TAG_HASH_BITS = 6,
    /* Up to this size a table is kept nearly empty, so that the first probe is seldom wrong. */
    SPARSE_BITS = 13
};

/* A short string is its bytes, padded with zeros. A long one is its hash, and where its bytes are. */
typedef union {
    uint64_t words[KEY_WORDS];
    struct {
        uint64_t hash;
        const char *bytes;
    } of_long;
} key;

typedef struct {
    key key;
    _Atomic uint32_t tag; /* written last; 0 is empty */
    uint32_t value;
} entry;

typedef struct fl_cache_table {
    entry *entries;
    int bits;
} table;

void fl_level_cache_init(fl_level_cache *cache, fl_arena *arena) {
    static const entry none[2];
    static const table empty = {(entry *)none, 1};
    *cache = (fl_level_cache){.table = &empty};
    fl_arena_attach(&cache->arena, arena);
}

/* Up to 8 bytes, padded with zeros. Loads that overlap are far quicker than a copy of unknown size. */
FL_INLINE uint64_t word_of(const char *bytes, size_t size) {
    const unsigned char *b = (const unsigned char *)bytes;
    if (size < sizeof(uint32_t))
        return b[0] | (uint64_t)b[size / 2] << 8 * (size / 2) | (uint64_t)b[size - 1] << 8 * (size - 1);
    uint32_t first, last;
    memcpy(&first, bytes, sizeof first);
    memcpy(&last, bytes + size - sizeof last, sizeof last);
    return first | (uint64_t)last << 8 * (size - sizeof last);
}

FL_INLINE key key_of(const char *bytes, size_t size) {
    key made = {0};
    if (size > SHORT_BYTES) {
        made.of_long.hash = fl_hash_bytes(bytes, size);
        made.of_long.bytes = bytes;
        return made;
    }
    for (size_t i = 0; i < KEY_WORDS; i++)
        made.words[i] = size > 8 * i ? word_of(bytes + 8 * i, fl_min(size - 8 * i, 8)) : 0;
    return made;
}

/* The same, but it reads SHORT_BYTES bytes whatever the size. */
FL_INLINE key key_of_padded(const char *bytes, size_t size) {
    static const uint64_t ones_then_zeros[2 * KEY_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    if (size > SHORT_BYTES)
        return key_of(bytes, size);
    key made;
    for (size_t i = 0; i < KEY_WORDS; i++) {
        uint64_t word, mask;
        memcpy(&word, bytes + 8 * i, 8);
        memcpy(&mask, (const char *)ones_then_zeros + SHORT_BYTES - size + 8 * i, 8);
        made.words[i] = word & mask;
    }
    return made;
}

typedef struct {
    key key;
    uint32_t tag;   /* its size plus one, and a few bits of its hash */
    uint32_t place; /* the first of a pair of entries, which share a cache line */
} query;

FL_INLINE query query_for(table t, key k, size_t size) {
    uint64_t hash = k.words[0] * 0x9e3779b97f4a7c15u;
    if (size <= SHORT_BYTES)
        hash += k.words[1] * 0xc2b2ae3d27d4eb4fu + k.words[2] * 0x165667b19e3779f9u;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93u;
    uint32_t tag = (uint32_t)(size + 1) << TAG_HASH_BITS | (uint32_t)(hash >> 32) % (1 << TAG_HASH_BITS);
    return (query){k, tag, (uint32_t)(hash >> (64 - t.bits)) & ~1u};
}

FL_INLINE size_t size_of(uint32_t tag) {
    return (tag >> TAG_HASH_BITS) - 1;
}

FL_INLINE bool are_equal(const key *a, const key *b, size_t size) {
    if (size > SHORT_BYTES)
        return a->of_long.hash == b->of_long.hash && memcmp(a->of_long.bytes, b->of_long.bytes, size) == 0;
    return ((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) | (a->words[2] ^ b->words[2])) == 0;
}

FL_INLINE const entry *find(table t, const query *q) {
    /* The tag chooses within the pair, where a branch would often be guessed wrong. */
    size_t place =
        q->place + (atomic_load_explicit(&t.entries[q->place].tag, memory_order_relaxed) != q->tag);
    for (;; place = (place + 1) & (((size_t)1 << t.bits) - 1)) {
        const entry *e = &t.entries[place];
        uint32_t held = atomic_load_explicit(&e->tag, memory_order_acquire);
        if (__builtin_expect(held == q->tag && are_equal(&e->key, &q->key, size_of(held)), 1))
            return e;
        if (held == 0)
            return NULL;
    }
}

static table table_of(const fl_level_cache *cache) {
    return *atomic_load_explicit(&cache->table, memory_order_acquire);
}

bool fl_level_cache_search(const fl_level_cache *cache, const char *bytes, size_t size, uint32_t *value) {
    table t = table_of(cache);
    query q = query_for(t, key_of(bytes, size), size);
    const entry *found = find(t, &q);
    if (found)
        *value = found->value;
    return found;
}

FL_INLINE void ask(table t, key k, size_t size, query *q) {
    *q = query_for(t, k, size);
    __builtin_prefetch(&t.entries[q->place]);
}

FL_INLINE void answer(table t, const query *queries, size_t count, bool marks_repeats, uint32_t *values) {
    for (size_t i = 0; i < count; i++) {
        const entry *found = find(t, &queries[i]);
        bool is_repeat = marks_repeats && !found && i > 0 && queries[i - 1].tag == queries[i].tag &&
                         are_equal(&queries[i - 1].key, &queries[i].key, size_of(queries[i].tag));
        values[i] = found ? found->value : is_repeat ? FL_UNSEEN_AGAIN : FL_UNSEEN;
    }
}

void fl_level_cache_find_keys(const fl_level_cache *cache, const fl_cell_key keys[FL_KEY_BATCH], size_t count,
                              uint32_t *values) {
    const table t = table_of(cache);
    query queries[BATCH];
    for (size_t i = 0; i < count; i++) {
        const fl_cell_key k = keys[i];
        ask(t, k.readable >= SHORT_BYTES ? key_of_padded(k.bytes, k.size) : key_of(k.bytes, k.size), k.size,
            &queries[i]);
    }
    answer(t, queries, count, false, values);
}

void fl_level_cache_find_texts(const fl_level_cache *cache, const fl_spans *spans, uint32_t *values) {
    const table t = table_of(cache);
    const fl_spans s = *spans;
    query queries[BATCH];
    for (size_t first = 0; first < s.count; first += BATCH) {
        size_t count = fl_min(BATCH, s.count - first);
        for (size_t i = 0; i < count; i++) {
            size_t size = (size_t)(s.end[first + i] - s.begin[first + i]);
            ask(t, key_of_padded(s.text + s.begin[first + i], size), size, &queries[i]);
        }
        answer(t, queries, count, true, values + first);
    }
}

void fl_level_cache_find_numbers(const fl_level_cache *cache, const double *numbers, size_t count,
                                 uint32_t *values) {
    const table t = table_of(cache);
    query queries[BATCH];
    for (size_t first = 0; first < count; first += BATCH) {
        size_t size = fl_min(BATCH, count - first);
        for (size_t i = 0; i < size; i++) {
            key k = {0};
            memcpy(k.words, &numbers[first + i], sizeof *numbers);
            ask(t, k, sizeof *numbers, &queries[i]);
        }
        answer(t, queries, size, false, values + first);
    }
}

static void publish(table t, const key *k, size_t size, uint32_t value) {
    query q = query_for(t, *k, size);
    size_t place = q.place;
    while (atomic_load_explicit(&t.entries[place].tag, memory_order_relaxed))
        place = (place + 1) & (((size_t)1 << t.bits) - 1);
    t.entries[place].key = *k;
    t.entries[place].value = value;
    atomic_store_explicit(&t.entries[place].tag, q.tag, memory_order_release);
}

static bool make_room(fl_level_cache *cache) {
    table old = table_of(cache);
    size_t places = (size_t)1 << old.bits;
    if (cache->count < (old.bits < SPARSE_BITS ? places / 8 : places / 2))
        return true;
    int bits = old.bits < FIRST_BITS ? FIRST_BITS : old.bits + 1;
    table *larger = FL_NEW(&cache->arena, table, 1);
    entry *entries = fl_arena_written(&cache->arena, (size_t)1 << bits, sizeof *entries);
    if (cache->arena.failed)
        return false;
    *larger = (table){entries, bits};
    for (const entry *e = old.entries; e < old.entries + places; e++)
        if (e->tag)
            publish(*larger, &e->key, size_of(e->tag), e->value);
    atomic_store_explicit(&cache->table, larger, memory_order_release);
    return true;
}

static bool add(fl_level_cache *cache, const char *bytes, size_t size, uint32_t value) {
    table t = table_of(cache);
    key k = key_of(bytes, size);
    query q = query_for(t, k, size);
    if (size > FL_MAX_ROW_BYTES || find(t, &q))
        return true;
    if (size > SHORT_BYTES && !(k.of_long.bytes = fl_arena_copy(&cache->arena, bytes, size)))
        return false;
    if (!make_room(cache))
        return false;
    publish(table_of(cache), &k, size, value);
    cache->count++;
    return true;
}

fitline_status fl_level_cache_add(fl_level_cache *cache, const char *bytes, size_t size, uint32_t value,
                                  fitline_error *error) {
    return add(cache, bytes, size, value) ? FITLINE_OK : fl_no_memory(error);
}
