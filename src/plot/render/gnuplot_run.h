/* Running gnuplot: directly, with no shell and no start-up file. */
#ifndef FL_PLOT_RENDER_GNUPLOT_RUN_H
#define FL_PLOT_RENDER_GNUPLOT_RUN_H

#include "base/text.h"
#include "platform/progress.h"

typedef struct {
    const fitline_draw_options *options;
    const fl_text *script;
    fl_progress *shared_progress; /* for a job that may not be on the calling thread; else NULL */
} fl_gnuplot_job;

void fl_drawing_progress_start(fl_progress *progress, const fitline_draw_options *options);

/* Appends what gnuplot wrote to `out`. */
fitline_status fl_gnuplot_draw(const fl_gnuplot_job *job, fl_text *out, fitline_error *error);

#endif
