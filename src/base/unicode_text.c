/* The part of unicode.h that writes to a growing text. The rest allocates nothing, so errors can use it. */
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/code_points.h"
#include "base/unicode.h"

/* Other punctuation tells levels apart, as in the grades A and A- or the languages C and C#. */
static bool ends_a_phrase(int32_t point) {
    const int32_t ideographic_stop = 0x3002;
    return point == ideographic_stop || (point > 0 && point < 0x80 && strchr(".,;:!? ", point));
}

static size_t without_final_punctuation(const char *bytes, size_t size) {
    size_t kept = 0;
    for (size_t at = 0; at < size;) {
        int32_t point;
        at += fl_next_point(bytes + at, size - at, &point);
        if (!ends_a_phrase(point))
            kept = at;
    }
    return kept;
}

void fl_text_add_normal(fl_text *text, const char *bytes, size_t size, fl_normal_form form) {
    if (form == FL_COMPOSED && fl_is_ascii(bytes, size)) {
        fl_text_add_bytes(text, bytes, size);
        return;
    }
    unsigned options = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    options |= form != FL_COMPOSED ? UTF8PROC_CASEFOLD : 0;
    options |= form >= FL_WIDTHLESS ? UTF8PROC_COMPAT : 0;
    uint8_t *mapped = NULL;
    utf8proc_ssize_t length =
        utf8proc_map((const uint8_t *)bytes, (utf8proc_ssize_t)size, &mapped, (utf8proc_option_t)options);
    if (length < 0) {
        text->failed = true;
        return;
    }
    const char *normal = (const char *)mapped;
    fl_text_add_bytes(text, normal,
                      form == FL_LOOSE ? without_final_punctuation(normal, (size_t)length) : (size_t)length);
    free(mapped);
}

char *fl_normalize(fl_arena *arena, const char *string, fl_normal_form form) {
    fl_text text = {0};
    fl_text_add_normal(&text, string, strlen(string), form);
    return fl_text_finish(&text, arena);
}

void fl_text_add_printable(fl_text *text, const char *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        char character[12];
        at += fl_printable_character(bytes + at, size - at, character);
        fl_text_add(text, character);
    }
}

void fl_text_add_lower_case(fl_text *text, const char *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        int32_t point;
        uint8_t encoded[4];
        at += (size_t)utf8proc_iterate((const uint8_t *)bytes + at, (utf8proc_ssize_t)(size - at), &point);
        utf8proc_ssize_t length = utf8proc_encode_char(utf8proc_tolower(point), encoded);
        fl_text_add_bytes(text, (const char *)encoded, (size_t)length);
    }
}
