/* A set of byte strings, numbered from 0 in the order they were added. */
#ifndef FL_NAMES_H
#define FL_NAMES_H

#include "base/memory.h"

#define FL_NO_NAME UINT32_MAX

typedef struct {
    const char *text; /* zero-terminated, and at this address until the arena is freed */
    uint32_t size, hash;
} fl_name;

/* Starts as {.arena = ...}. */
typedef struct {
    fl_arena *arena;
    fl_name *entries;
    size_t count, capacity;
    uint32_t *buckets; /* an entry's number plus one; 0 is empty */
    size_t bucket_count, indexed;
} fl_names;

uint32_t fl_hash_bytes(const char *bytes, size_t size);

/* The string's number, or FL_NO_NAME. */
uint32_t fl_names_find(const fl_names *names, const void *bytes, size_t size);
/* The string's number, old or new; FL_NO_NAME only when memory runs out. */
uint32_t fl_names_add(fl_names *names, const void *bytes, size_t size);
/* The same, faster, for a string that is not there. The next fl_names_add gives it its bucket. */
uint32_t fl_names_add_new(fl_names *names, const void *bytes, size_t size);

#endif
