/* PNG, SVG, PDF and GIF, through gnuplot. */

#include "platform/files.h"
#include "platform/parallel.h"
#include "plot/render/gnuplot_run.h"
#include "plot/render/layout.h"
#include "plot/render/render.h"
#include "plot/scene/text_metrics.h"

enum { MOST_GIF_FRAMES = 40, END_PAUSE_FRAMES = 3 };

#define PNG_SCALE 1.5 /* sharp on a projector */
#define PIXELS_AN_INCH 96.0

/* What makes each terminal draw a pixel of the canvas as one pixel. */
typedef struct {
    const char *name;
    double size_unit, font_scale, line_scale, point_scale;
} terminal;

static const terminal png = {"pngcairo", 1, 0.75, 1, 0.16};
static const terminal svg = {"svg", 1, 1, 1, 0.11};
static const terminal pdf = {"pdfcairo", 1 / PIXELS_AN_INCH, 0.5625, 1, 0.12};

static double scale_for(const fl_canvas *canvas, const fitline_draw_options *options, double usual) {
    return options->width > 0 ? options->width / canvas->width : usual;
}

static void write_script(fl_canvas *canvas, const terminal *device, double scale) {
    fl_text_format(&canvas->script,
                   "set encoding utf8\nset terminal %s noenhanced rounded background '#ffffff' size %s, %s "
                   "font 'sans-serif,%d' fontscale %s linewidth %s\npixel = %s\n",
                   device->name, fl_script_number(round(canvas->width * scale) * device->size_unit).text,
                   fl_script_number(round(canvas->height * scale) * device->size_unit).text, FL_FONT_PIXELS,
                   fl_script_number(device->font_scale * scale).text,
                   fl_script_number(device->line_scale * scale).text,
                   fl_script_number(device->point_scale * scale).text);
    canvas->is_svg = device == &svg;
    fl_canvas_draw(canvas);
    fl_script_wrap(&canvas->script);
}

static fitline_status draw_still(const fitline_figure *figure, const fitline_draw_options *options,
                                 const terminal *device, fl_text *out, fitline_error *error) {
    fl_canvas canvas = fl_canvas_for(figure, FL_STILL);
    write_script(&canvas, device, scale_for(&canvas, options, device == &png ? PNG_SCALE : 1));
    fitline_status status =
        fl_gnuplot_draw(&(fl_gnuplot_job){.options = options, .script = &canvas.script}, out, error);
    fl_canvas_free(&canvas);
    return status;
}

fitline_status fl_render_png(const fitline_figure *figure, const fitline_draw_options *options, fl_text *out,
                             fitline_error *error) {
    return draw_still(figure, options, &png, out, error);
}

fitline_status fl_render_svg(const fitline_figure *figure, const fitline_draw_options *options, fl_text *out,
                             fitline_error *error) {
    return draw_still(figure, options, &svg, out, error);
}

fitline_status fl_render_pdf(const fitline_figure *figure, const fitline_draw_options *options, fl_text *out,
                             fitline_error *error) {
    return draw_still(figure, options, &pdf, out, error);
}

/* Gnuplot's GIF terminal neither smooths lines nor finds a second font for Hangul. So each frame is drawn
 * as a PNG, and that terminal only joins them. */
typedef struct {
    const fitline_figure *figure;
    const fitline_draw_options *options;
    size_t count;
    int pictures[MOST_GIF_FRAMES];
    fl_progress progress;
} animation;

static size_t frame_of(const animation *gif, size_t index) {
    if (gif->figure->frame_count == 0)
        return FL_STILL;
    return fl_thinned(index, gif->count, gif->figure->frame_count);
}

static fitline_status draw_frame(void *context, const fl_task *task, fitline_error *error) {
    animation *gif = context;
    fl_canvas canvas = fl_canvas_for(gif->figure, frame_of(gif, (size_t)task->index));
    write_script(&canvas, &png, scale_for(&canvas, gif->options, 1));
    fl_gnuplot_job job = {
        .options = gif->options, .script = &canvas.script, .shared_progress = &gif->progress};
    fitline_status status = fl_gnuplot_run(&job, &gif->pictures[task->index], error);
    fl_canvas_free(&canvas);
    return status;
}

static bool keep_going(void *context) {
    animation *gif = context;
    return fl_progress_report(&gif->progress, 0, 0);
}

static fitline_status join_frames(const animation *gif, fl_text *out, fitline_error *error) {
    fl_canvas canvas = fl_canvas_for(gif->figure, frame_of(gif, 0));
    double scale = scale_for(&canvas, gif->options, 1);
    long width = lround(canvas.width * scale);
    long height = lround(canvas.height * scale);
    int hundredths = (int)fl_min(70, 700 / gif->count);
    fl_text_format(&canvas.script,
                   "set terminal gif truecolor animate delay %d loop 0 size %ld, %ld\n"
                   "unset border\nunset tics\nunset key\nset margins 0, 0, 0, 0\n"
                   "set xrange [-0.5:%ld.5]\nset yrange [-0.5:%ld.5]\n",
                   hundredths, width, height, width - 1, height - 1);
    size_t shown = gif->count + (gif->count > 1 ? END_PAUSE_FRAMES : 0);
    for (size_t i = 0; i < shown; i++)
        fl_text_format(&canvas.script, "plot '/dev/fd/%d' binary filetype=png with rgbimage\n",
                       gif->pictures[fl_min(i, gif->count - 1)]);
    fl_gnuplot_job job = {.options = gif->options,
                          .script = &canvas.script,
                          .inputs = gif->pictures,
                          .input_count = gif->count};
    fitline_status status = fl_gnuplot_draw(&job, out, error);
    fl_canvas_free(&canvas);
    return status;
}

fitline_status fl_render_gif(const fitline_figure *figure, const fitline_draw_options *options, fl_text *out,
                             fitline_error *error) {
    animation gif = {.figure = figure, .options = options};
    gif.count = fl_min(fl_max(figure->frame_count, 1), MOST_GIF_FRAMES);
    for (size_t i = 0; i < gif.count; i++)
        gif.pictures[i] = -1;
    fl_drawing_progress_start(&gif.progress, options);
    fl_reduce reduce = {
        .context = &gif, .tasks = (int64_t)gif.count, .work = draw_frame, .keep_going = keep_going};
    reduce.workers = fl_worker_count(&(fitline_run){.threads = options->threads}, reduce.tasks);
    fitline_status status = fl_reduce_run(&reduce, error);
    if (status == FITLINE_OK)
        status = join_frames(&gif, out, error);
    for (size_t i = 0; i < gif.count; i++)
        fl_close(gif.pictures[i]);
    return status;
}
