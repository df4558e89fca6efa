/* Running gnuplot: directly, with no shell and no start-up file, on files that exist only in memory. */
#ifndef FL_PLOT_RENDER_GNUPLOT_RUN_H
#define FL_PLOT_RENDER_GNUPLOT_RUN_H

#include "base/text.h"

typedef struct {
    const char *program; /* looked up on the PATH */
    const fl_text *script;
    const int *inputs; /* descriptors that the script reads as /dev/fd/N */
    size_t input_count;
} fl_gnuplot_job;

/* Gives a descriptor, which the caller closes, of what gnuplot wrote; -1 on failure. */
fitline_status fl_gnuplot_run(const fl_gnuplot_job *job, int *picture, fitline_error *error);

/* The same, appending what gnuplot wrote to `out`. */
fitline_status fl_gnuplot_draw(const fl_gnuplot_job *job, fl_text *out, fitline_error *error);

/* Appends the whole of a file that can seek. Returns 0, or an errno value. */
int fl_text_add_file(fl_text *text, int descriptor);

#endif
