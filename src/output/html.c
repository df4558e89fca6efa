#include "output/html.h"

#include "base/unicode.h"

void fl_html_add_element(fl_text *out, const char *tag, const char *text) {
    fl_text printable = {0};
    fl_text_add_printable(&printable, text, strlen(text));
    fl_text_format(out, "<%s>", tag);
    for (size_t i = 0; i < printable.size; i++) {
        char byte = printable.bytes[i];
        if (byte == '<' || byte == '>' || byte == '&')
            fl_text_format(out, "&#%d;", byte);
        else
            fl_text_add_bytes(out, &byte, 1);
    }
    fl_text_format(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
    out->failed |= printable.failed;
    fl_text_free(&printable);
}
