#include "plot/render/page.h"

#include <errno.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "data/cell.h"
#include "output/html.h"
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

fitline_status fl_page_begin(fl_text *page, const char *title, const char *plotly, fitline_error *error) {
    fl_text_add(
        page, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
              "script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:\">\n"
              "<link rel=\"icon\" href=\"data:,\">\n");
    fl_html_add_element(page, "title", title);
    fl_text_format(page, "<style>\n%s</style>\n<script>\n", fl_page_css);
    FL_TRY(add_plotly(page, plotly, error));
    fl_text_add(page, "\n</script>\n</head>\n<body>\n<main>\n");
    return FITLINE_OK;
}

void fl_page_add_figure(fl_text *page, const fitline_figure *figure) {
    fl_text_add(page, "<figure><script type=\"application/json\">");
    fl_json_add_figure(&(fl_json){.out = page, .layout = FL_JSON_IN_SCRIPT, .digits = DBL_DIG}, figure);
    fl_text_add(page, "</script></figure>\n");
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
    fl_html_add_element(out, "h1", figure->title);
    fl_page_add_figure(out, figure);
    fl_page_end(out);
    return FITLINE_OK;
}
