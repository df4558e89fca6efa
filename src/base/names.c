#include "base/names.h"

#include <string.h>

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15u;
    return state ^ state >> 32;
}

uint32_t fl_hash_bytes(const char *bytes, size_t size) {
    uint64_t state = size;
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), bytes += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        state = mix(state, word);
    }
    uint64_t rest = 0;
    for (size_t i = 0; i < size; i++)
        rest = rest << 8 | (unsigned char)bytes[i];
    return (uint32_t)mix(mix(state, rest), 0);
}

static bool is_named(const fl_name *entry, const char *bytes, size_t size, uint32_t hash) {
    return entry->hash == hash && entry->size == size && memcmp(entry->text, bytes, size) == 0;
}

/* The bucket that holds the string, or the empty one where it belongs. */
static uint32_t *bucket_for(const fl_names *names, const char *bytes, size_t size, uint32_t hash) {
    for (size_t at = hash;; at++) {
        uint32_t *bucket = &names->buckets[at & (names->bucket_count - 1)];
        if (*bucket == 0 || is_named(&names->entries[*bucket - 1], bytes, size, hash))
            return bucket;
    }
}

/* Gives every name a bucket, and leaves room for another. */
static bool index_names(fl_names *names) {
    if (2 * names->count >= names->bucket_count) {
        size_t count = 16;
        while (2 * names->count >= count)
            count *= 2;
        uint32_t *buckets = fl_arena_written(names->arena, count, sizeof *buckets);
        if (!buckets)
            return false;
        names->buckets = buckets;
        names->bucket_count = count;
        names->indexed = 0;
    }
    for (; names->indexed < names->count; names->indexed++) {
        size_t at = names->entries[names->indexed].hash;
        while (names->buckets[at & (names->bucket_count - 1)])
            at++;
        names->buckets[at & (names->bucket_count - 1)] = (uint32_t)names->indexed + 1;
    }
    return true;
}

static uint32_t append(fl_names *names, const void *bytes, size_t size, uint32_t hash) {
    const char *copy = fl_arena_copy(names->arena, bytes, size);
    if (!copy || !FL_RESERVE(names->arena, names->entries, names->capacity, names->count + 1))
        return FL_NO_NAME;
    names->entries[names->count] = (fl_name){.text = copy, .size = (uint32_t)size, .hash = hash};
    return (uint32_t)names->count++;
}

uint32_t fl_names_find(const fl_names *names, const void *bytes, size_t size) {
    uint32_t hash = fl_hash_bytes(bytes, size);
    for (size_t number = names->indexed; number < names->count; number++)
        if (is_named(&names->entries[number], bytes, size, hash))
            return (uint32_t)number;
    return names->indexed ? *bucket_for(names, bytes, size, hash) - 1 : FL_NO_NAME;
}

uint32_t fl_names_add(fl_names *names, const void *bytes, size_t size) {
    if (!index_names(names))
        return FL_NO_NAME;
    uint32_t hash = fl_hash_bytes(bytes, size);
    uint32_t *bucket = bucket_for(names, bytes, size, hash);
    if (*bucket == 0) {
        *bucket = append(names, bytes, size, hash) + 1;
        names->indexed = names->count;
    }
    return *bucket - 1;
}

uint32_t fl_names_add_new(fl_names *names, const void *bytes, size_t size) {
    return append(names, bytes, size, fl_hash_bytes(bytes, size));
}
