/* Allocation: arenas that free everything at once, and arrays that grow. */
#ifndef FL_MEMORY_H
#define FL_MEMORY_H

#include "base/error.h"
#include <stdarg.h>

/* Starts as {0}. `failed` stays set after any failure, so that one check can follow many allocations. */
typedef struct {
    struct fl_arena_chunk *chunks, *spares;
    struct fl_arena_cleanup *cleanups;
    char *free;
    size_t free_bytes;
    bool failed;
} fl_arena;

/* Zeroed memory; 64-byte aligned when it is 64 bytes or more. NULL on failure. */
void *fl_arena_allocate(fl_arena *arena, size_t count, size_t size);
#define FL_NEW(arena, type, count) ((type *)fl_arena_allocate(arena, count, sizeof(type)))

/* The same, written at once: for tables that are read first, whose fresh pages would each fault twice. */
void *fl_arena_written(fl_arena *arena, size_t count, size_t size);

/* The same, but not zeroed: for large buffers that may go unused, or are written before they are read. */
void *fl_arena_scratch(fl_arena *arena, size_t count, size_t size);

/* A copy with a terminating zero. fl_arena_string passes NULL through. */
char *fl_arena_copy(fl_arena *arena, const char *bytes, size_t size);
char *fl_arena_string(fl_arena *arena, const char *text);
FL_PRINTF(2) char *fl_arena_format(fl_arena *arena, const char *format, ...);
char *fl_arena_vformat(fl_arena *arena, const char *format, va_list arguments);

/* Calls `cleanup(object)` when the arena is freed, last in first out. */
void fl_arena_defer(fl_arena *arena, void (*cleanup)(void *object), void *object);

/* Makes room for `needed` elements in an array from this arena, keeping its contents. `array` is the
 * address of the array's pointer. Outgrown copies stay until the arena is freed, so their sum is
 * less than the final size. */
bool fl_arena_reserve(fl_arena *arena, void *array, size_t *capacity, size_t needed, size_t size);
#define FL_RESERVE(arena, array, capacity, needed)                                                           \
    fl_arena_reserve(arena, &(array), &(capacity), needed, sizeof *(array))

void fl_arena_free(fl_arena *arena);
/* Empties it, but keeps its memory for objects of the same sizes, which then need no fresh pages. */
void fl_arena_recycle(fl_arena *arena);
/* Frees `inner` along with `outer`, which it must live as long as. */
void fl_arena_attach(fl_arena *inner, fl_arena *outer);

#define fl_arena_status(arena, error) ((arena)->failed ? fl_no_memory(error) : FITLINE_OK)

/* A zeroed object that owns the arena it lives in; the arena must be its first member. */
void *fl_owner_create(size_t size);
void fl_owner_destroy(void *owner);

/* Ends a constructor: stores the owner in *out if `status` is FITLINE_OK, and destroys it otherwise. */
fitline_status fl_owner_hand_over(fitline_status status, void *owner, void *out);

static inline size_t fl_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t fl_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t fl_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

#endif
