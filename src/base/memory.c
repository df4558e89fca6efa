#include "base/memory.h"

#include "base/large_blocks.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 64, WORD_BYTES = 16 };

/* Under AddressSanitizer every object gets a chunk of its own, so that overruns are caught. */
#ifdef FL_SANITIZE
enum { SHARED_CHUNK_BYTES = 0 };
#else
enum { SHARED_CHUNK_BYTES = 8192 };
#endif

struct fl_arena_chunk {
    struct fl_arena_chunk *next;
    size_t bytes;
};

struct fl_arena_cleanup {
    struct fl_arena_cleanup *next;
    void (*cleanup)(void *object);
    void *object;
};

static size_t gap_to_alignment(const char *address, size_t alignment) {
    return -(uintptr_t)address & (alignment - 1);
}

/* The first spare chunk of just that size, or NULL. */
static struct fl_arena_chunk *take_spare(fl_arena *arena, size_t bytes) {
    struct fl_arena_chunk **link = &arena->spares;
    while (*link && (*link)->bytes != bytes)
        link = &(*link)->next;
    struct fl_arena_chunk *chunk = *link;
    if (chunk)
        *link = chunk->next;
    return chunk;
}

/* Faulting in small pages takes longer than filling them, so a large chunk starts on a huge page, and ends on
 * one if it uses a quarter of that. */
static char *add_chunk(fl_arena *arena, size_t bytes, bool is_zeroed) {
    bool is_large = bytes >= FL_HUGE_PAGE_BYTES;
    size_t alignment = is_large ? FL_HUGE_PAGE_BYTES : LINE_BYTES;
    size_t advised = is_large ? (bytes + alignment * 3 / 4) / alignment * alignment : 0;
    size_t total = alignment + fl_max(bytes, advised);
    struct fl_arena_chunk *spare = take_spare(arena, bytes), *chunk = spare;
    if (!spare && !(chunk = is_zeroed ? calloc(1, total) : malloc(total))) {
        arena->failed = true;
        return NULL;
    }
    *chunk = (struct fl_arena_chunk){arena->chunks, bytes};
    arena->chunks = chunk;
    char *start = (char *)(chunk + 1);
    start += gap_to_alignment(start, alignment);
    if (is_large)
        fl_advise_large_block(start, advised);
    return spare && is_zeroed ? memset(start, 0, bytes) : start;
}

static void *allocate(fl_arena *arena, size_t count, size_t size, bool is_zeroed) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) {
        arena->failed = true;
        return NULL;
    }
    if (bytes + 1 > SHARED_CHUNK_BYTES / 4)
        return add_chunk(arena, bytes, is_zeroed);
    size_t gap = gap_to_alignment(arena->free, bytes >= LINE_BYTES ? LINE_BYTES : WORD_BYTES);
    if (gap + bytes >= arena->free_bytes) {
        char *fresh = add_chunk(arena, SHARED_CHUNK_BYTES, true);
        if (!fresh)
            return NULL;
        arena->free = fresh;
        arena->free_bytes = SHARED_CHUNK_BYTES;
        gap = 0;
    }
    char *object = arena->free + gap;
    arena->free += gap + bytes;
    arena->free_bytes -= gap + bytes;
    return object;
}

void *fl_arena_allocate(fl_arena *arena, size_t count, size_t size) {
    return allocate(arena, count, size, true);
}

void *fl_arena_scratch(fl_arena *arena, size_t count, size_t size) {
    return allocate(arena, count, size, false);
}

void *fl_arena_written(fl_arena *arena, size_t count, size_t size) {
    void *memory = allocate(arena, count, size, false);
    return memory ? memset(memory, 0, count * size) : NULL;
}

char *fl_arena_copy(fl_arena *arena, const char *bytes, size_t size) {
    char *copy = FL_NEW(arena, char, size + 1);
    if (copy && size)
        memcpy(copy, bytes, size);
    return copy;
}

char *fl_arena_string(fl_arena *arena, const char *text) {
    return text ? fl_arena_copy(arena, text, strlen(text)) : NULL;
}

char *fl_arena_vformat(fl_arena *arena, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    va_end(measured);
    char *text = FL_NEW(arena, char, size);
    if (text)
        vsnprintf(text, size, format, arguments);
    return text;
}

char *fl_arena_format(fl_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = fl_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void fl_arena_defer(fl_arena *arena, void (*cleanup)(void *object), void *object) {
    struct fl_arena_cleanup *entry = FL_NEW(arena, struct fl_arena_cleanup, 1);
    if (!entry) {
        cleanup(object);
        return;
    }
    *entry = (struct fl_arena_cleanup){.next = arena->cleanups, .cleanup = cleanup, .object = object};
    arena->cleanups = entry;
}

bool fl_arena_reserve(fl_arena *arena, void *array, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity)
        return true;
    size_t larger = fl_max(fl_max(needed, 2 * *capacity), 4);
    void *fresh = fl_arena_allocate(arena, larger, size);
    if (!fresh)
        return false;
    void *old;
    memcpy(&old, array, sizeof old);
    if (*capacity)
        memcpy(fresh, old, *capacity * size);
    memcpy(array, &fresh, sizeof fresh);
    *capacity = larger;
    return true;
}

static void free_chunks(struct fl_arena_chunk *chunk) {
    while (chunk) {
        struct fl_arena_chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

void fl_arena_recycle(fl_arena *arena) {
    for (struct fl_arena_cleanup *entry = arena->cleanups; entry; entry = entry->next)
        entry->cleanup(entry->object);
    free_chunks(arena->spares);
    *arena = (fl_arena){.spares = arena->chunks};
}

void fl_arena_free(fl_arena *arena) {
    fl_arena_recycle(arena);
    struct fl_arena_chunk *chunks = arena->spares;
    arena->spares = NULL; /* first, as an owner's arena lies within them */
    free_chunks(chunks);
}

void fl_arena_attach(fl_arena *inner, fl_arena *outer) {
    fl_arena_defer(outer, fl_owner_destroy, inner);
}

void *fl_owner_create(size_t size) {
    fl_arena arena = {0};
    fl_arena *owner = fl_arena_allocate(&arena, 1, size);
    if (owner)
        *owner = arena;
    return owner; /* NOLINT(clang-analyzer-unix.Malloc): it lies within the chunk that seems to leak */
}

void fl_owner_destroy(void *owner) {
    if (owner)
        fl_arena_free(owner);
}

fitline_status fl_owner_hand_over(fitline_status status, void *owner, void *out) {
    if (status == FITLINE_OK)
        memcpy(out, &owner, sizeof owner);
    else
        fl_owner_destroy(owner);
    return status;
}
