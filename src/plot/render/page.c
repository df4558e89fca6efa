#include "plot/render/page.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/unicode.h"
#include "data/cell.h"
#include "platform/environment.h"
#include "platform/files.h"
#include "plot/render/render.h"

static int open_plotly(const char *path) {
    if (path)
        return fl_open_to_read(path);
    /* As in a build folder, and as installed. */
    static const char *const nearby[] = {"plotly.min.js", "../share/fitline/plotly.min.js"};
    int descriptor = fl_open_beside_program(nearby, FL_COUNT(nearby));
    /* A program that has the static library in it can be anywhere. */
    static const char *const installed[] = {"/usr/local/share/fitline/plotly.min.js",
                                            "/usr/share/fitline/plotly.min.js"};
    for (size_t i = 0; i < FL_COUNT(installed) && descriptor < 0; i++)
        descriptor = fl_open_to_read(installed[i]);
    return descriptor;
}

static bool ends_a_script(const char *source) {
    static const char tag[] = "</script";
    for (const char *at = source; (at = strstr(at, "</")); at++)
        if (fl_cell_reads((fl_cell){.bytes = at, .size = strnlen(at, strlen(tag))}, tag))
            return true;
    return false;
}

static fitline_status add_plotly(fl_text *page, const char *path, fitline_error *error) {
    int descriptor = open_plotly(path);
    if (descriptor < 0 && errno != ENOENT)
        return fl_fail_errno(error, errno, "open", path ? path : "plotly.min.js");
    if (descriptor < 0)
        return fl_fail(error, FITLINE_IO,
                       "a page needs plotly.js, which was not found %s%s; run 'make figures', or set "
                       "FITLINE_PLOTLY to the path of plotly.min.js (the Python package plotly has it)",
                       path ? "at " : "beside the program", path ? fl_show_path(path).text : "");
    size_t start = page->size;
    int code = fl_text_add_file(page, descriptor);
    fl_close(descriptor);
    path = path ? path : "plotly.min.js";
    if (code != 0)
        return fl_fail_errno(error, code, "read", path);
    const char *source = fl_text_string(page) + (page->failed ? 0 : start);
    if (!strstr(source, "plotly.js") || ends_a_script(source))
        return fl_fail(error, FITLINE_IO, "%s is not plotly.js; run 'make figures' to get it",
                       fl_show_path(path).text);
    return FITLINE_OK;
}

static void add_escaped(fl_text *page, const char *text, size_t size) {
    fl_text printable = {0};
    fl_text_add_printable(&printable, text, size);
    for (size_t i = 0; i < printable.size; i++) {
        char byte = printable.bytes[i];
        if (byte == '<' || byte == '>' || byte == '&')
            fl_text_format(page, "&#%d;", byte);
        else
            fl_text_add_bytes(page, &byte, 1);
    }
    page->failed |= printable.failed;
    fl_text_free(&printable);
}

void fl_page_add_element(fl_text *page, const char *tag, const char *text) {
    fl_text_format(page, "<%s>", tag);
    add_escaped(page, text, strlen(text));
    fl_text_format(page, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void fl_page_add_lines(fl_text *page, const char *text) {
    fl_text_add(page, "<pre class=\"table\">");
    while (*text) {
        size_t size = strcspn(text, "\n");
        add_escaped(page, text, size);
        fl_text_add(page, "\n");
        text += size + (text[size] == '\n');
    }
    fl_text_add(page, "</pre>\n");
}

fitline_status fl_page_begin(fl_text *page, const char *title, const char *plotly, fitline_error *error) {
    fl_text_add(
        page, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
              "script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:\">\n"
              "<link rel=\"icon\" href=\"data:,\">\n");
    fl_page_add_element(page, "title", title);
    fl_text_format(page, "<style>\n%s</style>\n<script>\n", fl_page_css);
    FL_TRY(add_plotly(page, plotly, error));
    fl_text_add(page, "\n</script>\n</head>\n<body>\n<main>\n");
    return FITLINE_OK;
}

/* In JSON a `<` can only be inside a string, where its escape means the same and cannot end the script. */
static int add_json_bytes(const char *bytes, size_t size, void *context) {
    fl_text *page = context;
    for (const char *mark; (mark = memchr(bytes, '<', size)); bytes = mark + 1) {
        fl_text_add_bytes(page, bytes, (size_t)(mark - bytes));
        fl_text_add(page, "\\u003c");
        size -= (size_t)(mark + 1 - bytes);
    }
    fl_text_add_bytes(page, bytes, size);
    return page->failed ? -1 : 0;
}

void fl_page_add_figure(fl_text *page, const fitline_figure *figure) {
    json_t *json = fl_figure_json(figure);
    fl_text_add(page, "<figure><script type=\"application/json\">");
    if (!fl_json_dump(json, add_json_bytes, page, JSON_COMPACT | JSON_REAL_PRECISION(15)))
        page->failed = true;
    fl_text_add(page, "</script></figure>\n");
    json_decref(json);
}

void fl_page_end(fl_text *page) {
    fl_text_format(page,
                   "<noscript>The figures need "
                   "JavaScript.</noscript>\n</main>\n<script>\n%s</script>\n</body>\n</html>\n",
                   fl_page_js);
}

fitline_status fl_render_page(const fitline_figure *figure, const fitline_draw_options *options, fl_text *out,
                              fitline_error *error) {
    FL_TRY(fl_page_begin(out, figure->title, options->plotly, error));
    fl_page_add_element(out, "h1", figure->title);
    fl_page_add_figure(out, figure);
    fl_page_end(out);
    return FITLINE_OK;
}
