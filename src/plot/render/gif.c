#include "plot/render/gif.h"

#include <gif_lib.h>
#include <png.h>
#include <string.h>

#include "platform/libraries.h"
#include "plot/render/palette.h"

/* clang-format off */
#define LIBPNG_FUNCTIONS(F) \
    F(png_image_begin_read_from_memory) F(png_image_finish_read) F(png_image_free)
#define GIFLIB_FUNCTIONS(F) \
    F(EGifCloseFile) F(EGifGCBToExtension) F(EGifOpen) F(EGifPutExtension) F(EGifPutExtensionBlock) \
    F(EGifPutExtensionLeader) F(EGifPutExtensionTrailer) F(EGifPutImageDesc) F(EGifPutLine) \
    F(EGifPutScreenDesc) F(EGifSetGifVersion)
/* clang-format on */

enum { SIGNATURE_BYTES = 8, CHUNK_OVERHEAD = 12, COLOUR_BITS = 8, UNCHANGED = FL_MOST_COLOURS };

struct fl_gif {
    fl_arena arena;
    struct {
        LIBPNG_FUNCTIONS(FL_FUNCTION_POINTER)
    } libpng;
    struct {
        GIFLIB_FUNCTIONS(FL_FUNCTION_POINTER)
    } giflib;
    fl_text *out;
    GifFileType *file;
    size_t width, height;
    fl_pixel *background, *foreground;
    fl_palette palette;
    /* Colours of the palette: of the background, of what the last frame left, and of what the next changes.
     */
    uint8_t *bare, *shown, *changes;
};

typedef struct {
    size_t left, top, right, bottom; /* the last two are just outside */
} rectangle;

fl_gif *fl_gif_create(fl_text *out) {
    fl_gif *gif = fl_owner_create(sizeof *gif);
    if (gif)
        gif->out = out;
    return gif;
}

static fitline_status load_libraries(fl_gif *gif, fitline_error *error) {
    static const char *const png_names[] = {LIBPNG_FUNCTIONS(FL_FUNCTION_NAME)};
    static const char *const gif_names[] = {GIFLIB_FUNCTIONS(FL_FUNCTION_NAME)};
    static const fl_library libpng = {"libpng16.so.16", "install libpng (the package libpng16-16)", png_names,
                                      FL_COUNT(png_names)};
    static const fl_library giflib = {"libgif.so.7", "install giflib (the package libgif7)", gif_names,
                                      FL_COUNT(gif_names)};
    FL_TRY(fl_load_library(&libpng, &gif->libpng, error));
    return fl_load_library(&giflib, &gif->giflib, error);
}

/* ---- Reading ---- */

/* 0 if the first file is cut short. A chunk is its length, its type, its data and a checksum. */
static size_t size_of_first(const fl_pngs *pngs) {
    for (size_t at = SIGNATURE_BYTES; at + CHUNK_OVERHEAD <= pngs->size;) {
        const unsigned char *chunk = pngs->bytes + at;
        at += CHUNK_OVERHEAD + (size_t)png_get_uint_32(chunk);
        if (memcmp(chunk + 4, "IEND", 4) == 0 && at <= pngs->size)
            return at;
    }
    return 0;
}

static void allocate_pictures(fl_gif *gif, const png_image *first) {
    gif->width = first->width;
    gif->height = first->height;
    size_t count = gif->width * gif->height;
    gif->background = FL_NEW(&gif->arena, fl_pixel, count);
    gif->foreground = FL_NEW(&gif->arena, fl_pixel, count);
    gif->bare = FL_NEW(&gif->arena, uint8_t, count);
    gif->shown = FL_NEW(&gif->arena, uint8_t, count);
    gif->changes = FL_NEW(&gif->arena, uint8_t, count);
}

static fitline_status read_foreground(fl_gif *gif, fl_pngs *pngs, fitline_error *error) {
    size_t size = size_of_first(pngs);
    png_image image = {.version = PNG_IMAGE_VERSION};
    bool is_read = size > 0 && gif->libpng.png_image_begin_read_from_memory(&image, pngs->bytes, size);
    if (is_read && gif->width == 0)
        allocate_pictures(gif, &image);
    image.format = PNG_FORMAT_RGBA;
    is_read = is_read && !gif->arena.failed && image.width == gif->width && image.height == gif->height &&
              gif->libpng.png_image_finish_read(&image, NULL, gif->foreground, 0, NULL);
    gif->libpng.png_image_free(&image);
    FL_TRY(fl_arena_status(&gif->arena, error));
    *pngs = (fl_pngs){pngs->bytes + size, pngs->size - size};
    return is_read ? FITLINE_OK : fl_fail(error, FITLINE_IO, "gnuplot did not draw every frame as a PNG");
}

static uint8_t blend(uint8_t over, uint8_t under, uint8_t alpha) {
    return (uint8_t)((over * alpha + under * (UINT8_MAX - alpha) + UINT8_MAX / 2) / UINT8_MAX);
}

static fl_pixel laid_over(fl_pixel over, fl_pixel under) {
    return (fl_pixel){blend(over.red, under.red, over.alpha), blend(over.green, under.green, over.alpha),
                      blend(over.blue, under.blue, over.alpha), UINT8_MAX};
}

/* ---- Writing. Giflib fails only for lack of memory, since its output goes to memory too. ---- */

static int write_bytes(GifFileType *file, const GifByteType *bytes, int size) {
    fl_text_add_bytes(file->UserData, (const char *)bytes, (size_t)size);
    return size;
}

static bool write_header(fl_gif *gif) {
    static const char application[] = "NETSCAPE2.0";
    static const unsigned char loop_for_ever[] = {1, 0, 0};
    GifColorType colours[1 << COLOUR_BITS] = {{0}};
    for (size_t i = 0; i < gif->palette.count; i++) {
        fl_pixel colour = gif->palette.colours[i];
        colours[i] = (GifColorType){colour.red, colour.green, colour.blue};
    }
    ColorMapObject map = {.ColorCount = FL_COUNT(colours), .BitsPerPixel = COLOUR_BITS, .Colors = colours};
    GifFileType *file = gif->file = gif->giflib.EGifOpen(gif->out, write_bytes, NULL);
    if (!file)
        return false;
    gif->giflib.EGifSetGifVersion(file, true);
    return gif->giflib.EGifPutScreenDesc(file, (int)gif->width, (int)gif->height, COLOUR_BITS, 0, &map) &&
           gif->giflib.EGifPutExtensionLeader(file, APPLICATION_EXT_FUNC_CODE) &&
           gif->giflib.EGifPutExtensionBlock(file, (int)strlen(application), application) &&
           gif->giflib.EGifPutExtensionBlock(file, sizeof loop_for_ever, loop_for_ever) &&
           gif->giflib.EGifPutExtensionTrailer(file);
}

fitline_status fl_gif_begin(fl_gif *gif, fl_pngs *pngs, fitline_error *error) {
    const fl_pixel white = {UINT8_MAX, UINT8_MAX, UINT8_MAX, UINT8_MAX};
    FL_TRY(load_libraries(gif, error));
    FL_TRY(read_foreground(gif, pngs, error));
    size_t count = gif->width * gif->height;
    for (size_t i = 0; i < count; i++)
        gif->background[i] = laid_over(gif->foreground[i], white);
    FL_TRY(read_foreground(gif, pngs, error));
    for (size_t i = 0; i < count; i++)
        gif->foreground[i] = laid_over(gif->foreground[i], gif->background[i]);
    fl_choose_palette(&gif->arena, gif->foreground, count, &gif->palette);
    FL_TRY(fl_arena_status(&gif->arena, error));
    for (size_t i = 0; i < count; i++)
        gif->bare[i] = fl_nearest_colour(&gif->palette, gif->background[i]);
    memset(gif->shown, UNCHANGED, count);
    return write_header(gif) ? FITLINE_OK : fl_no_memory(error);
}

/* Returns what holds all the changes, and at least one pixel. */
static rectangle find_changes(fl_gif *gif) {
    rectangle box = {gif->width, gif->height, 0, 0};
    memset(gif->changes, UNCHANGED, gif->width * gif->height);
    for (size_t row = 0, i = 0; row < gif->height; row++)
        for (size_t column = 0; column < gif->width; column++, i++) {
            uint8_t colour = gif->bare[i];
            if (gif->foreground[i].alpha)
                colour = fl_nearest_colour(&gif->palette, laid_over(gif->foreground[i], gif->background[i]));
            if (colour == gif->shown[i])
                continue;
            gif->changes[i] = gif->shown[i] = colour;
            box = (rectangle){fl_min(box.left, column), fl_min(box.top, row), fl_max(box.right, column + 1),
                              row + 1};
        }
    return box.bottom > 0 ? box : (rectangle){0, 0, 1, 1};
}

fitline_status fl_gif_add(fl_gif *gif, fl_pngs *pngs, int hundredths, fitline_error *error) {
    FL_TRY(read_foreground(gif, pngs, error));
    rectangle box = find_changes(gif);
    int width = (int)(box.right - box.left), height = (int)(box.bottom - box.top);
    GraphicsControlBlock control = {
        .DisposalMode = DISPOSE_DO_NOT, .DelayTime = hundredths, .TransparentColor = UNCHANGED};
    GifByteType extension[4];
    int size = (int)gif->giflib.EGifGCBToExtension(&control, extension);
    bool is_written =
        gif->giflib.EGifPutExtension(gif->file, GRAPHICS_EXT_FUNC_CODE, size, extension) &&
        gif->giflib.EGifPutImageDesc(gif->file, (int)box.left, (int)box.top, width, height, false, NULL);
    for (size_t row = box.top; row < box.bottom && is_written; row++)
        is_written = gif->giflib.EGifPutLine(gif->file, gif->changes + row * gif->width + box.left, width);
    return is_written ? FITLINE_OK : fl_no_memory(error);
}

fitline_status fl_gif_close(fl_gif *gif, fitline_status status, fitline_error *error) {
    bool is_whole = (!gif->file || gif->giflib.EGifCloseFile(gif->file, NULL)) && !gif->out->failed;
    fl_owner_destroy(gif);
    return status != FITLINE_OK || is_whole ? status : fl_no_memory(error);
}
