/* An animated GIF, from PNGs of one size that are clear wherever nothing is drawn. */
#ifndef FL_PLOT_RENDER_GIF_H
#define FL_PLOT_RENDER_GIF_H

#include "base/text.h"

/* Files that lie end to end. Reading one takes it from the front. */
typedef struct {
    const unsigned char *bytes;
    size_t size;
} fl_pngs;

typedef struct fl_gif fl_gif;

/* It appends to `out` as it goes. NULL when memory runs out. */
fl_gif *fl_gif_create(fl_text *out);
/* Reads the background, and then a foreground that has the colours which the frames will need. */
fitline_status fl_gif_begin(fl_gif *gif, fl_pngs *pngs, fitline_error *error);
/* Reads a foreground, and shows it over the background for so many hundredths of a second. */
fitline_status fl_gif_add(fl_gif *gif, fl_pngs *pngs, int hundredths, fitline_error *error);
/* Ends the file and destroys the handle. Returns the first failure, which may be `status`. */
fitline_status fl_gif_close(fl_gif *gif, fitline_status status, fitline_error *error);

#endif
