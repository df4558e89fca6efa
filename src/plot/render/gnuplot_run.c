#include "plot/render/gnuplot_run.h"

#include <errno.h>
#include <string.h>

#include "base/unicode.h"
#include "platform/files.h"
#include "platform/process.h"

void fl_drawing_progress_start(fl_progress *progress, const fitline_draw_options *options) {
    fitline_run run = {.progress = options->progress, .progress_context = options->progress_context};
    fl_progress_start(progress, &run);
}

static fitline_status fail_with_last_words(int complaints, fitline_error *error) {
    fl_text said = {0};
    fl_text_add_file(&said, complaints);
    while (said.size > 0 && said.bytes[said.size - 1] == '\n')
        said.size--;
    const char *words = fl_text_string(&said);
    const char *last_line = strrchr(words, '\n') ? strrchr(words, '\n') + 1 : words;
    fl_explain(error, "gnuplot could not draw the figure: %s; it must be version 5.4 or later, with cairo",
               *last_line ? fl_show_path(last_line).text : "it gave no reason");
    fl_text_free(&said);
    return FITLINE_IO;
}

static fitline_status check_outcome(const fl_process *gnuplot, fitline_error *error) {
    if (gnuplot->outcome == FL_PROCESS_NOT_FOUND)
        return fl_fail(error, FITLINE_IO,
                       "drawing needs gnuplot, and '%s' was not found; run 'make figures', or install it "
                       "('sudo apt-get install gnuplot-nox'), or set FITLINE_GNUPLOT to its path",
                       fl_show_path(gnuplot->arguments[0]).text);
    if (gnuplot->outcome == FL_PROCESS_WROTE_TOO_MUCH)
        return fl_fail_errno(error, EFBIG, "write", "the picture");
    if (gnuplot->outcome == FL_PROCESS_FAILED || !gnuplot->has_output)
        return fail_with_last_words(gnuplot->complaints, error);
    return FITLINE_OK;
}

/* Gives a descriptor, which the caller closes, of what gnuplot wrote; -1 on failure. */
static fitline_status run_gnuplot(const fl_gnuplot_job *job, int *picture, fitline_error *error) {
    fl_progress own_progress;
    fl_drawing_progress_start(&own_progress, job->options);
    /* Given as a file, the script ends at its first error, with a failing status. */
    char *arguments[] = {(char *)job->options->gnuplot, "--default-settings", "/dev/stdin", NULL};
    fl_process gnuplot = {.arguments = arguments,
                          .input = job->script,
                          .progress = job->shared_progress ? job->shared_progress : &own_progress};
    fitline_status status = fl_process_run(&gnuplot, error);
    if (status == FITLINE_OK)
        status = check_outcome(&gnuplot, error);
    fl_close(gnuplot.complaints);
    if (status != FITLINE_OK)
        fl_close(gnuplot.output);
    *picture = status == FITLINE_OK ? gnuplot.output : -1;
    return status;
}

fitline_status fl_gnuplot_draw(const fl_gnuplot_job *job, fl_text *out, fitline_error *error) {
    int picture = -1;
    FL_TRY(run_gnuplot(job, &picture, error));
    int code = fl_text_add_file(out, picture);
    fl_close(picture);
    return code == 0 ? FITLINE_OK : fl_fail_errno(error, code, "read", "what gnuplot drew");
}
