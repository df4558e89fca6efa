/* The text of cells. Most writers keep each distinct text once, in the table of shared strings. */
#include <stdlib.h>
#include <utf8proc.h>

#include "base/limits.h"
#include "data/formats/xlsx/workbook.h"

typedef struct {
    fl_xml xml;
    fl_workbook *book;
    fl_text string;
    bool is_in_text, is_in_phonetics;
} string_reader;

/* What XML cannot hold is written as _x000D_. Returns the code point, or -1. */
static int32_t escape_at(const char *at, const char *end) {
    enum { DIGITS = 4 };
    if (end - at < (ptrdiff_t)strlen("_x0000_") || at[0] != '_' || at[1] != 'x' || at[2 + DIGITS] != '_')
        return -1;
    char digits[DIGITS + 1] = {0};
    memcpy(digits, at + 2, DIGITS);
    int32_t point =
        strspn(digits, "0123456789ABCDEFabcdef") == DIGITS ? (int32_t)strtol(digits, NULL, 16) : -1;
    return point > 0 && utf8proc_codepoint_valid(point) ? point : -1;
}

static bool needs_quotes(const char *bytes, size_t size) {
    return size > 0 && (bytes[0] == '#' || memchr(bytes, '"', size)); /* # would start a comment */
}

/* A run of line breaks and tabs becomes a space, so that a line is a row. */
void fl_add_sheet_field(fl_text *out, const char *bytes, size_t size) {
    bool is_quoted = needs_quotes(bytes, size), follows_break = false;
    char *room = fl_text_room(out, 2 * size + strlen("\"\"")), *next = room;
    if (!room)
        return;
    if (is_quoted)
        *next++ = '"';
    for (const char *at = bytes, *end = bytes + size; at < end; at++) {
        int32_t escaped = *at == '_' ? escape_at(at, end) : -1;
        int32_t point = escaped < 0 || escaped == '"' ? (unsigned char)*at : escaped;
        bool is_break = point == '\n' || point == '\r' || point == '\t';
        if (is_break && !follows_break)
            *next++ = ' ';
        else if (!is_break && point == escaped)
            next += utf8proc_encode_char(point, (utf8proc_uint8_t *)next);
        else if (!is_break)
            *next++ = *at;
        if (*at == '"')
            *next++ = '"';
        at += point == escaped ? strlen("x0000_") : 0;
        follows_break = is_break;
    }
    if (is_quoted)
        *next++ = '"';
    out->size += (size_t)(next - room);
}

/* Rich text is the t elements of its runs. Those in rPh are a guide to pronouncing it. */
static void start(void *context, const char *name, const char **attributes) {
    (void)attributes;
    string_reader *r = context;
    r->is_in_phonetics |= fl_is_element(name, "rPh");
    r->is_in_text = fl_is_element(name, "t") && !r->is_in_phonetics;
}

static void add_text(void *context, const char *bytes, int size) {
    string_reader *r = context;
    if (r->is_in_text)
        fl_text_add_bytes(&r->string, bytes, (size_t)size);
    if (r->string.size > FL_MAX_SHEET_CELL_BYTES)
        fl_xml_stop(&r->xml, "a cell is longer than a workbook allows");
}

static void end(void *context, const char *name) {
    string_reader *r = context;
    r->is_in_text = false;
    r->is_in_phonetics &= !fl_is_element(name, "rPh");
    if (!fl_is_element(name, "si"))
        return;
    fl_add_sheet_field(&r->book->strings, fl_text_string(&r->string), r->string.size);
    uint32_t string_end = (uint32_t)r->book->strings.size;
    fl_text_add_bytes(&r->book->string_ends, (const char *)&string_end, sizeof string_end);
    r->string.size = 0;
    if (r->book->strings.failed)
        fl_xml_stop(&r->xml, NULL);
}

fitline_status fl_read_shared_strings(fl_workbook *book, const char *part, fitline_error *error) {
    string_reader r = {
        .xml = {.expat = &book->expat, .file = book->name, .start = start, .end = end, .text = add_text},
        .book = book};
    fitline_status status = fl_xml_parse_part(&r.xml, book->zip, part, FL_MAX_SHARED_STRING_BYTES, error);
    bool has_failed = r.string.failed || book->strings.failed || book->string_ends.failed;
    fl_text_free(&r.string);
    return status == FITLINE_OK && has_failed ? fl_no_memory(error) : status;
}
