#include "base/unicode.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "base/code_points.h"

enum { SHOWN_BYTES = 80, SHOWN_PATH_BYTES = 200, COMPARED_POINTS = 64 };

size_t fl_next_point(const char *bytes, size_t size, int32_t *point) {
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)bytes, (utf8proc_ssize_t)size, point);
    return length > 0 ? (size_t)length : 1;
}

bool fl_is_ascii(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == 0 || (unsigned char)bytes[i] >= 0x80)
            return false;
    return true;
}

bool fl_is_utf8(const char *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        int32_t point;
        at += fl_next_point(bytes + at, size - at, &point);
        if (point <= 0)
            return false;
    }
    return true;
}

const char *fl_caseless_label(const char *label, fl_label_room *room) {
    const utf8proc_option_t options =
        UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD;
    const utf8proc_ssize_t capacity = FL_COUNT(room->points) - 1;
    utf8proc_ssize_t count = utf8proc_decompose((const uint8_t *)label, 0, room->points, capacity, options);
    if (count < 0 || count > capacity || utf8proc_reencode(room->points, count, options) < 0)
        return NULL;
    return (const char *)room->points;
}

static bool is_control(int32_t point) {
    bool reorders_text = (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || reorders_text;
}

size_t fl_printable_character(const char *bytes, size_t size, char out[static 12]) {
    int32_t point;
    size_t length = fl_next_point(bytes, size, &point);
    if (!is_control(point)) {
        memcpy(out, bytes, length);
        out[length] = '\0';
    } else if (point == '\n' || point == '\r' || point == '\t')
        snprintf(out, 12, "\\%c", point == '\n' ? 'n' : point == '\r' ? 'r' : 't');
    else if (length == 1)
        snprintf(out, 12, "\\x%02x", (unsigned char)bytes[0]);
    else
        snprintf(out, 12, "\\u%04x", (unsigned)point);
    return length;
}

static fl_shown show(const char *prefix, const char *bytes, size_t size, size_t most) {
    fl_shown shown;
    char *end = stpcpy(shown.text, prefix);
    size_t at = 0;
    while (at < size && end < shown.text + most) {
        at += fl_printable_character(bytes + at, size - at, end);
        end += strlen(end);
    }
    stpcpy(end, at < size ? "..." : "");
    return shown;
}

fl_shown fl_show_bytes(const char *bytes, size_t size) {
    return show("", bytes, size, SHOWN_BYTES);
}

/* A text that there was no memory to make is NULL, and shows as nothing. */
fl_shown fl_show(const char *string) {
    return string ? fl_show_bytes(string, strlen(string)) : fl_show_bytes("", 0);
}

fl_shown fl_show_path(const char *path) {
    size_t size = strlen(path);
    size_t from = size > SHOWN_PATH_BYTES ? size - SHOWN_PATH_BYTES : 0;
    while (from && (path[from] & 0xc0) == 0x80)
        from++;
    return show(from ? "..." : "", path + from, size - from, SHOWN_PATH_BYTES + 16);
}

size_t fl_display_width(const char *bytes, size_t size) {
    size_t width = 0;
    for (size_t at = 0; at < size;) {
        int32_t point;
        at += fl_next_point(bytes + at, size - at, &point);
        width += point < 0 ? 1 : (size_t)utf8proc_charwidth(point);
    }
    return width;
}

static size_t lowercase_points(const char *string, int32_t points[static COMPARED_POINTS]) {
    size_t size = strlen(string);
    size_t count = 0;
    for (size_t at = 0; at < size && count < COMPARED_POINTS; count++) {
        at += fl_next_point(string + at, size - at, &points[count]);
        points[count] = points[count] < 0 ? -1 : utf8proc_tolower(points[count]);
    }
    return count;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const int32_t *a, size_t a_count, const int32_t *b, size_t b_count) {
    uint8_t cost[COMPARED_POINTS + 1][COMPARED_POINTS + 1];
    for (size_t i = 0; i <= a_count; i++)
        for (size_t j = 0; j <= b_count; j++) {
            size_t best = fl_max(i, j);
            if (i > 0 && j > 0) {
                best = fl_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = fl_min(best, cost[i - 1][j - 1] + (size_t)(a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = fl_min(best, cost[i - 2][j - 2] + (size_t)1);
            cost[i][j] = (uint8_t)best;
        }
    return cost[a_count][b_count];
}

const char *fl_nearest_name(const char *wanted, const char *const *names, size_t count) {
    int32_t typed[COMPARED_POINTS];
    size_t typed_count = lowercase_points(wanted, typed);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (!names[i])
            continue;
        int32_t name[COMPARED_POINTS];
        size_t name_count = lowercase_points(names[i], name);
        size_t distance = edit_distance(typed, typed_count, name, name_count);
        bool is_start = typed_count >= 3 && distance + typed_count == name_count;
        if (distance < least && (2 * distance <= fl_max(typed_count, name_count) || is_start)) {
            least = distance;
            nearest = names[i];
        }
    }
    return nearest;
}
