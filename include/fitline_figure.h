/* fitline: figures. A figure is built once, as data, and can then be drawn in any format. */
#ifndef FITLINE_FIGURE_H
#define FITLINE_FIGURE_H

#include "fitline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Figures -------------------------------------------------------------------------------- */

typedef struct fitline_figure fitline_figure; /* refers to nothing that it was built from */

typedef enum {
    FITLINE_PICTURE_PNG,
    FITLINE_PICTURE_SVG,
    FITLINE_PICTURE_PDF,
    FITLINE_PICTURE_GIF,  /* animates the steps */
    FITLINE_PICTURE_HTML, /* one file that works offline, and animates the steps */
    FITLINE_PICTURE_JSON, /* the figure's own data */
    FITLINE_PICTURE_TEXT  /* for a terminal */
} fitline_picture_format;

/* HTML needs plotly.js and JSON needs nothing. The other formats start gnuplot, and wait for it. */
typedef struct {
    int width;           /* in pixels, or for text in columns; 0: the format's usual width */
    bool colour;         /* text only: use a terminal's colour codes */
    int threads;         /* GIF only: frames drawn at once; 0: the cores that the process may use */
    const char *gnuplot; /* the program; NULL: $FITLINE_GNUPLOT, or else gnuplot on the PATH */
    const char *plotly;  /* plotly.min.js; NULL: $FITLINE_PLOTLY, or else beside the program or library */
} fitline_draw_options;

/* The format that the end of a file's name asks for. */
FITLINE_API fitline_status fitline_picture_format_of(const char *path, fitline_picture_format *format,
                                                     fitline_error *error);
FITLINE_API fitline_status fitline_figure_write(const fitline_figure *figure, fitline_picture_format format,
                                                const fitline_draw_options *options,
                                                const fitline_writer *writer, fitline_error *error);
/* Takes the format from the name, and replaces `path` whole or not at all. */
FITLINE_API fitline_status fitline_figure_save(const fitline_figure *figure, const char *path,
                                               const fitline_draw_options *options, fitline_error *error);
FITLINE_API void fitline_figure_destroy(fitline_figure *figure);

#ifdef __cplusplus
}
#endif

#endif
