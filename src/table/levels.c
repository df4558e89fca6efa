#include "table/levels.h"

#include <pthread.h>

#include "base/limits.h"
#include "base/unicode.h"

struct fl_levels {
    fl_arena arena;
    pthread_mutex_t lock;
    fl_names names;
};

fl_levels *fl_levels_create(fl_arena *arena) {
    fl_levels *levels = fl_owner_create(sizeof *levels);
    if (!levels) {
        arena->failed = true;
        return NULL;
    }
    levels->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    levels->names.arena = &levels->arena;
    fl_arena_defer(arena, fl_owner_destroy, levels);
    return arena->failed ? NULL : levels;
}

fitline_status fl_levels_add(fl_levels *levels, const char *bytes, size_t size, uint32_t *code,
                             fitline_error *error) {
    if (size > FL_MAX_LABEL_BYTES)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "\"%s\" is longer than a level may be (%d bytes); leave the column out",
                       fl_show_bytes(bytes, size).text, FL_MAX_LABEL_BYTES);
    if (!fl_is_utf8(bytes, size))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "\"%s\" is not UTF-8; name the encoding with --encoding, such as cp949 or cp1252",
                       fl_show_bytes(bytes, size).text);
    fl_text normal = {0};
    fl_text_add_normal(&normal, bytes, size, FL_COMPOSED);
    pthread_mutex_lock(&levels->lock);
    *code = normal.failed ? FL_NO_NAME : fl_names_add(&levels->names, normal.bytes, normal.size);
    pthread_mutex_unlock(&levels->lock);
    fl_text_free(&normal);
    if (*code == FL_NO_NAME)
        return fl_no_memory(error);
    if (*code >= FL_MAX_DISTINCT_TEXTS)
        return fl_fail(error, FITLINE_BAD_DATA, "there are more distinct texts than the limit of %d",
                       FL_MAX_DISTINCT_TEXTS);
    return FITLINE_OK;
}

const char *fl_levels_name(fl_levels *levels, uint32_t code) {
    pthread_mutex_lock(&levels->lock);
    const char *name = levels->names.entries[code].text;
    pthread_mutex_unlock(&levels->lock);
    return name;
}

size_t fl_levels_count(fl_levels *levels) {
    pthread_mutex_lock(&levels->lock);
    size_t count = levels->names.count;
    pthread_mutex_unlock(&levels->lock);
    return count;
}

void fl_level_cache_init(fl_level_cache *cache, fl_arena *arena) {
    *cache = (fl_level_cache){.recent = FL_NEW(arena, fl_recent_key, (size_t)1 << FL_RECENT_BITS),
                              .keys = {.arena = arena}};
}

bool fl_level_cache_search(fl_level_cache *cache, const char *bytes, size_t size, uint32_t *value) {
    uint32_t index = fl_names_find(&cache->keys, bytes, size);
    if (index != FL_NO_NAME)
        *value = cache->values[index];
    return index != FL_NO_NAME;
}

fitline_status fl_level_cache_add(fl_level_cache *cache, const char *bytes, size_t size, uint32_t value,
                                  fitline_error *error) {
    if (!FL_RESERVE(cache->keys.arena, cache->values, cache->capacity, cache->keys.count + 1))
        return fl_no_memory(error);
    uint32_t index = fl_names_add(&cache->keys, bytes, size);
    if (index == FL_NO_NAME)
        return fl_no_memory(error);
    cache->values[index] = value;
    return FITLINE_OK;
}
