#include "table/levels.h"

#include <pthread.h>
#include <string.h>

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
    levels->lock = (pthread_mutex_t)FL_BRIEF_LOCK;
    levels->names.arena = &levels->arena;
    fl_arena_defer(arena, fl_owner_destroy, levels);
    return arena->failed ? NULL : levels;
}

static fitline_status check_code(uint32_t code, fitline_error *error) {
    if (code == FL_NO_NAME)
        return fl_no_memory(error);
    if (code >= FL_MAX_DISTINCT_TEXTS)
        return fl_fail(error, FITLINE_BAD_DATA, "there are more distinct texts than the limit of %d",
                       FL_MAX_DISTINCT_TEXTS);
    return FITLINE_OK;
}

fitline_status fl_levels_add(fl_levels *levels, const char *bytes, size_t size, uint32_t *code,
                             fitline_error *error) {
    if (size > FL_MAX_LABEL_BYTES)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "\"%s\" is longer than a level may be (%d bytes); leave the column out",
                       fl_show_bytes(bytes, size).text, FL_MAX_LABEL_BYTES);
    bool is_ascii = fl_is_ascii(bytes, size);
    if (!is_ascii && !fl_is_utf8(bytes, size))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "\"%s\" is not UTF-8; name the encoding with --encoding, such as cp949 or cp1252",
                       fl_show_bytes(bytes, size).text);
    fl_text normal = {0};
    if (!is_ascii) {
        fl_text_add_normal(&normal, bytes, size, FL_COMPOSED);
        bytes = normal.bytes;
        size = normal.size;
    }
    pthread_mutex_lock(&levels->lock);
    *code = normal.failed ? FL_NO_NAME : fl_names_add(&levels->names, bytes, size);
    pthread_mutex_unlock(&levels->lock);
    fl_text_free(&normal);
    return check_code(*code, error);
}

fitline_status fl_levels_add_new(fl_levels *levels, const char *digits, size_t known, uint32_t *code,
                                 fitline_error *error) {
    fl_names *names = &levels->names;
    pthread_mutex_lock(&levels->lock);
    *code = (names->count == known ? fl_names_add_new : fl_names_add)(names, digits, strlen(digits));
    pthread_mutex_unlock(&levels->lock);
    return check_code(*code, error);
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

const fl_name *fl_levels_names(const fl_levels *levels) {
    return levels->names.entries;
}
