#include "base/quoting.h"

#include <string.h>
#include <utf8proc.h>

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

bool fl_starts_number(const char *text) {
    return is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]));
}

size_t fl_word_length(const char *text) {
    for (size_t length = 0;;) {
        int32_t point;
        utf8proc_ssize_t step = utf8proc_iterate((const uint8_t *)text + length, -1, &point);
        utf8proc_category_t category = point > 0 ? utf8proc_category(point) : UTF8PROC_CATEGORY_CN;
        bool is_letter_mark_or_digit = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL;
        if (!is_letter_mark_or_digit && point != '_' && point != '.')
            return length;
        length += (size_t)step;
    }
}

void fl_text_add_quoted(fl_text *text, const char *content, char quote) {
    fl_text_repeat(text, quote, 1);
    for (; *content; content++) {
        fl_text_repeat(text, '\\', *content == quote || *content == '\\');
        fl_text_repeat(text, *content, 1);
    }
    fl_text_repeat(text, quote, 1);
}

static bool is_plain_name(const char *name) {
    return *name && !fl_starts_number(name) && fl_word_length(name) == strlen(name);
}

void fl_text_add_name(fl_text *text, const char *name) {
    if (is_plain_name(name))
        fl_text_add(text, name);
    else
        fl_text_add_quoted(text, name, '`');
}

fl_shown fl_show_code(const char *code) {
    fl_shown shown = fl_show(code);
    fl_text printable = {0};
    fl_text_add_printable(&printable, code, strlen(code));
    const char *whole = fl_text_string(&printable);
    if (!printable.failed && printable.size < sizeof shown.text)
        memcpy(shown.text, whole, printable.size + 1);
    fl_text_free(&printable);
    return shown;
}

static fl_shown show_quoted(const char *content, char quote) {
    fl_text quoted = {0};
    fl_text_add_quoted(&quoted, content, quote);
    fl_shown shown = fl_show_code(fl_text_string(&quoted));
    fl_text_free(&quoted);
    return shown;
}

fl_shown fl_show_name(const char *name) {
    return is_plain_name(name) ? fl_show_code(name) : show_quoted(name, '`');
}

fl_shown fl_show_string(const char *string) {
    return show_quoted(string, '"');
}
