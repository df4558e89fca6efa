/* Users' text in a web page. */
#ifndef FL_OUTPUT_HTML_H
#define FL_OUTPUT_HTML_H

#include "base/text.h"

/* Appends an element that holds `text` as text. The tag may have attributes: "h2", or "p class=\"note\"". */
void fl_html_add_element(fl_text *out, const char *tag, const char *text);

#endif
