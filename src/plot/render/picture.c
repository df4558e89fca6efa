/* PNG, SVG, PDF and GIF, through gnuplot. */

#include "platform/parallel.h"
#include "plot/render/gif.h"
#include "plot/render/gnuplot_run.h"
#include "plot/render/layout.h"
#include "plot/render/render.h"
#include "plot/scene/text_metrics.h"

enum { MOST_GIF_FRAMES = 40, END_PAUSE_FRAMES = 3, FRAMES_A_PROCESS = 10 };
enum { LONGEST_FRAME = 70, LONGEST_GIF = 700 }; /* in hundredths of a second */

#define PNG_SCALE 1.5 /* sharp on a projector */
#define PIXELS_AN_INCH 96.0

/* What makes each terminal draw a pixel of the canvas as one pixel. */
typedef struct {
    const char *name; /* and its ground */
    double size_unit, font_scale, line_scale, point_scale;
} terminal;

static const terminal png = {"pngcairo background '#ffffff'", 1, 0.75, 1, 0.16};
static const terminal clear_png = {"pngcairo transparent", 1, 0.75, 1, 0.16};
static const terminal svg = {"svg background '#ffffff'", 1, 1, 1, 0.11};
static const terminal pdf = {"pdfcairo background '#ffffff'", 1 / PIXELS_AN_INCH, 0.5625, 1, 0.12};

static double scale_for(const fl_canvas *canvas, const fitline_draw_options *options, double usual) {
    return options->width > 0 ? options->width / canvas->width : usual;
}

static void set_terminal(fl_canvas *canvas, const terminal *device, double scale) {
    fl_text_format(&canvas->script,
                   "set encoding utf8\nset terminal %s noenhanced rounded size %s, %s "
                   "font 'sans-serif,%d' fontscale %s linewidth %s\npixel = %s\n",
                   device->name, fl_script_number(round(canvas->width * scale) * device->size_unit).text,
                   fl_script_number(round(canvas->height * scale) * device->size_unit).text, FL_FONT_PIXELS,
                   fl_script_number(device->font_scale * scale).text,
                   fl_script_number(device->line_scale * scale).text,
                   fl_script_number(device->point_scale * scale).text);
    canvas->is_svg = device == &svg;
}

static fitline_status draw_still(const fitline_figure *figure, const fitline_draw_options *options,
                                 const terminal *device, fl_text *out, fitline_error *error) {
    fl_canvas canvas = fl_canvas_for(figure, FL_STILL);
    set_terminal(&canvas, device, scale_for(&canvas, options, device == &png ? PNG_SCALE : 1));
    fl_canvas_draw(&canvas);
    fl_script_wrap(&canvas.script);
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

/* Gnuplot's GIF terminal neither smooths lines nor finds a second font for Hangul, so it draws PNGs, one
 * after another. Task 0 is the background, with the last frame to choose colours by; the others are runs of
 * frames. */
typedef struct {
    const fitline_figure *figure;
    const fitline_draw_options *options;
    size_t count;
    fl_text pictures[1 + MOST_GIF_FRAMES / FRAMES_A_PROCESS]; /* for each task */
    fl_gif *gif;
    fl_progress progress;
} animation;

static size_t frame_of(const animation *a, size_t index) {
    return a->figure->frame_count ? fl_thinned(index, a->count, a->figure->frame_count) : FL_STILL;
}

static fl_span frames_of_task(const animation *a, size_t task) {
    if (task == 0)
        return (fl_span){a->count - 1, a->count};
    return (fl_span){(task - 1) * FRAMES_A_PROCESS, fl_min(task * FRAMES_A_PROCESS, a->count)};
}

/* A clear ground wipes nothing, so each picture needs a terminal that starts afresh. */
static void draw_part(fl_canvas *canvas, const animation *a, fl_picture_part part, size_t index) {
    canvas->part = part;
    canvas->frame = frame_of(a, index);
    set_terminal(canvas, &clear_png, scale_for(canvas, a->options, 1));
    fl_canvas_draw(canvas);
}

static fitline_status draw_frames(void *context, const fl_task *task, fitline_error *error) {
    animation *a = context;
    fl_canvas canvas = fl_canvas_for(a->figure, frame_of(a, 0));
    if (task->index == 0)
        draw_part(&canvas, a, FL_BACKGROUND, 0);
    fl_span frames = frames_of_task(a, (size_t)task->index);
    for (size_t i = frames.from; i < frames.to; i++)
        draw_part(&canvas, a, FL_FOREGROUND, i);
    fl_script_wrap(&canvas.script);
    fl_gnuplot_job job = {.options = a->options, .script = &canvas.script, .shared_progress = &a->progress};
    fitline_status status = fl_gnuplot_draw(&job, &a->pictures[task->index], error);
    fl_canvas_free(&canvas);
    return status;
}

static fitline_status add_frames(void *context, fl_task *task, fitline_error *error) {
    animation *a = context;
    const fl_text *drawn = &a->pictures[task->index];
    if (drawn->failed)
        return fl_no_memory(error);
    fl_pngs pngs = {(const unsigned char *)drawn->bytes, drawn->size};
    if (task->index == 0)
        return fl_gif_begin(a->gif, &pngs, error);
    int hundredths = (int)fl_min(LONGEST_FRAME, LONGEST_GIF / a->count);
    fl_span frames = frames_of_task(a, (size_t)task->index);
    for (size_t i = frames.from; i < frames.to; i++)
        FL_TRY(fl_gif_add(a->gif, &pngs, hundredths * (i + 1 < a->count ? 1 : 1 + END_PAUSE_FRAMES), error));
    return FITLINE_OK;
}

static bool keep_going(void *context) {
    animation *a = context;
    return fl_progress_report(&a->progress, 0, 0);
}

fitline_status fl_render_gif(const fitline_figure *figure, const fitline_draw_options *options, fl_text *out,
                             fitline_error *error) {
    animation a = {.figure = figure, .options = options, .gif = fl_gif_create(out)};
    if (!a.gif)
        return fl_no_memory(error);
    a.count = fl_min(fl_max(figure->frame_count, 1), MOST_GIF_FRAMES);
    fl_drawing_progress_start(&a.progress, options);
    fl_reduce reduce = {.context = &a, .work = draw_frames, .commit = add_frames, .keep_going = keep_going};
    reduce.tasks = 1 + (int64_t)((a.count + FRAMES_A_PROCESS - 1) / FRAMES_A_PROCESS);
    reduce.workers = fl_worker_count(&(fitline_run){.threads = options->threads}, reduce.tasks);
    fitline_status status = fl_gif_close(a.gif, fl_reduce_run(&reduce, error), error);
    for (size_t i = 0; i < FL_COUNT(a.pictures); i++)
        fl_text_free(&a.pictures[i]);
    return status;
}
