#include "plot/scene/text_metrics.h"

#include <string.h>

#include "base/unicode.h"

static size_t character_bytes(const char *text) {
    size_t size = 1;
    while ((text[size] & 0xc0) == 0x80)
        size++;
    return size;
}

static double character_columns(const char *text, size_t size) {
    return (double)fl_display_width(text, size);
}

/* Classes of advance widths, rounded up from DejaVu Sans, the widest of the usual fonts. */
static double character_pixels(const char *text, size_t size) {
    double ems = 0.64;
    if (size > 1)
        ems = character_columns(text, size) > 1 ? 1.0 : 0.75 * character_columns(text, size);
    else if (strchr(" .,:;'|!ijlI()[]ftr-/\\", *text))
        ems = 0.37;
    else if (strchr("mwMW@%", *text))
        ems = 0.98;
    else if ((*text >= 'A' && *text <= 'Z') || strchr("+=<>~^&#", *text))
        ems = 0.78;
    return ems * FL_FONT_PIXELS;
}

static size_t bytes_that_fit(const char *text, double room, double (*width)(const char *, size_t)) {
    size_t at = 0;
    while (text[at]) {
        size_t size = character_bytes(text + at);
        room -= width(text + at, size);
        if (room < 0 && at > 0)
            break;
        at += size;
    }
    return at;
}

size_t fl_bytes_within(const char *text, size_t columns) {
    return bytes_that_fit(text, (double)columns, character_columns);
}

size_t fl_bytes_within_pixels(const char *text, double pixels) {
    return bytes_that_fit(text, pixels, character_pixels);
}

double fl_text_pixels(const char *text) {
    double pixels = 0;
    for (; *text; text += character_bytes(text))
        pixels += character_pixels(text, character_bytes(text));
    return pixels;
}

size_t fl_line_end(const char *text, size_t size) {
    if (!text[size])
        return size;
    for (size_t end = size; end > size / 2; end--)
        if (text[end] == ' ')
            return end;
    return size;
}
