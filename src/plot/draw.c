#include "plot/draw.h"

#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "data/cell.h"
#include "platform/environment.h"
#include "platform/output_file.h"
#include "plot/render/render.h"

static fitline_status render_json(const fitline_figure *figure, const fitline_draw_options *options,
                                  fl_text *out, fitline_error *error) {
    (void)options;
    fl_json_add_figure(&(fl_json){.out = out}, figure);
    return out->failed ? fl_no_memory(error) : FITLINE_OK;
}

static const struct {
    const char *ending;
    fl_renderer *render;
} formats[] = {
    [FITLINE_PICTURE_PNG] = {".png", fl_render_png},       [FITLINE_PICTURE_SVG] = {".svg", fl_render_svg},
    [FITLINE_PICTURE_PDF] = {".pdf", fl_render_pdf},       [FITLINE_PICTURE_GIF] = {".gif", fl_render_gif},
    [FITLINE_PICTURE_HTML] = {".html", fl_render_page},    [FITLINE_PICTURE_JSON] = {".json", render_json},
    [FITLINE_PICTURE_TEXT] = {".txt", fl_render_terminal},
};

fitline_status fitline_picture_format_of(const char *path, fitline_picture_format *format,
                                         fitline_error *error) {
    if (!path || !format)
        return fl_fail(error, FITLINE_BAD_CALL, "a picture needs a path and a place for its format");
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < FL_COUNT(formats); i++)
        if (fl_cell_reads((fl_cell){.bytes = ending, .size = strlen(ending)}, formats[i].ending)) {
            *format = (fitline_picture_format)i;
            return FITLINE_OK;
        }
    return fl_fail(
        error, FITLINE_BAD_CALL,
        "cannot tell what kind of picture '%s' is; end its name with .png, .svg, .pdf, .gif, .html, "
        ".txt or .json",
        fl_show_path(path).text);
}

static const char *setting(const char *given, const char *variable, const char *usual) {
    const char *value = given ? given : fl_trusted_variable(variable);
    return value && *value ? value : usual;
}

fitline_draw_options fl_draw_settings(const fitline_draw_options *options) {
    fitline_draw_options settings = options ? *options : (fitline_draw_options){0};
    settings.gnuplot = setting(settings.gnuplot, "FITLINE_GNUPLOT", "gnuplot");
    settings.plotly = setting(settings.plotly, "FITLINE_PLOTLY", NULL);
    return settings;
}

static fitline_status render(const fitline_figure *figure, fitline_picture_format format,
                             const fitline_draw_options *options, fl_text *out, fitline_error *error) {
    if (!figure || (size_t)format >= FL_COUNT(formats))
        return fl_fail(error, FITLINE_BAD_CALL, "drawing needs a figure and one of the picture formats");
    fitline_draw_options settings = fl_draw_settings(options);
    bool is_in_range = settings.width >= FITLINE_FEWEST_PIXELS && settings.width <= FITLINE_MOST_PIXELS;
    if (format != FITLINE_PICTURE_TEXT && settings.width != 0 && !is_in_range)
        return fl_fail(error, FITLINE_BAD_CALL, "a picture is from %d to %d pixels wide, not %d",
                       FITLINE_FEWEST_PIXELS, FITLINE_MOST_PIXELS, settings.width);
    return formats[format].render(figure, &settings, out, error);
}

fitline_status fitline_figure_write(const fitline_figure *figure, fitline_picture_format format,
                                    const fitline_draw_options *options, const fitline_writer *writer,
                                    fitline_error *error) {
    if (!writer)
        return fl_fail(error, FITLINE_BAD_CALL, "drawing needs a writer");
    fl_text drawing = {0};
    fitline_status status = render(figure, format, options, &drawing, error);
    if (status == FITLINE_OK)
        status = fl_text_flush(&drawing, writer, error);
    fl_text_free(&drawing);
    return status;
}

fitline_status fl_save_drawing(fl_text *drawing, fitline_status status, const char *path,
                               fitline_error *error) {
    fl_output_file file;
    if (status == FITLINE_OK)
        status = fl_output_open(&file, path, error);
    if (status == FITLINE_OK)
        status = fl_output_close(&file, fl_text_flush(drawing, &file.writer, error), error);
    fl_text_free(drawing);
    return status;
}

fitline_status fitline_figure_save(const fitline_figure *figure, const char *path,
                                   const fitline_draw_options *options, fitline_error *error) {
    fitline_picture_format format;
    FL_TRY(fitline_picture_format_of(path, &format, error));
    fl_text drawing = {0};
    return fl_save_drawing(&drawing, render(figure, format, options, &drawing, error), path, error);
}
