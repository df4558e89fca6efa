#include "data/formats/partition.h"

#include <stdlib.h>

#include "base/unicode.h"

static const char NULL_VALUE[] = "__HIVE_DEFAULT_PARTITION__";

/* Undoes escapes such as %20. */
static const char *unescape(fl_arena *arena, const char *start, const char *end) {
    fl_text text = {0};
    for (const char *at = start; at < end; at++) {
        char byte = *at;
        if (byte == '%' && strspn(at + 1, "0123456789ABCDEFabcdef") >= 2) {
            byte = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        fl_text_add_bytes(&text, &byte, 1);
    }
    return fl_text_finish(&text, arena);
}

fl_partition fl_read_partition(fl_arena *arena, const char *path) {
    if (!path)
        return (fl_partition){0};
    size_t most = strlen(path) / strlen("k=/") + 1;
    fl_partition keys = {FL_NEW(arena, const char *, most), FL_NEW(arena, const char *, most), 0};
    for (const char *end; (end = strchr(path, '/')) && !arena->failed; path = end + 1) {
        const char *equals = memchr(path, '=', (size_t)(end - path));
        if (!equals || equals == path)
            continue;
        const char *name = unescape(arena, path, equals), *value = unescape(arena, equals + 1, end);
        if (arena->failed || !fl_is_utf8(name, strlen(name)))
            continue;
        keys.names[keys.count] = fl_normalize(arena, name, FL_COMPOSED);
        keys.values[keys.count++] = strcmp(value, NULL_VALUE) == 0 ? NULL : value;
    }
    return keys;
}
