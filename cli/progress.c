#include "progress.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
static const double FIRST_DRAW_SECONDS = 0.5, REDRAW_SECONDS = 0.1;

/* Ctrl-C may be handled on any thread. If a line is being drawn just then, the drawing thread finishes it. */
static atomic_bool is_showing, is_drawing, is_interrupted;
static double next_draw;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void cli_progress_clear(void) {
    static const char wipe_line[] = "\r\033[K";
    if (atomic_exchange(&is_showing, false))
        (void)!write(STDERR_FILENO, wipe_line, sizeof wipe_line - 1);
}

static void clear_and_die(void) {
    cli_progress_clear();
    raise(SIGINT);
}

static void interrupt(int signal_number) {
    (void)signal_number;
    is_interrupted = true;
    if (!is_drawing)
        clear_and_die();
}

static void write_line(int64_t done, int64_t total) {
    double megabytes = (double)done / 1e6;
    is_showing = true;
    if (total <= 0) {
        fprintf(stderr, "\rreading  %.0f MB\033[K", megabytes);
        return;
    }
    double share = done < total ? (double)done / (double)total : 1;
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < share * BAR_WIDTH ? '#' : '-';
    fprintf(stderr, "\rreading [%s] %3.0f%%  %.0f MB\033[K", bar, 100 * share, megabytes);
}

static bool draw(void *context, int64_t done, int64_t total) {
    (void)context;
    if (now() < next_draw || done == 0 || is_interrupted)
        return true;
    next_draw = now() + REDRAW_SECONDS;
    is_drawing = true;
    if (!is_interrupted)
        write_line(done, total);
    is_drawing = false;
    if (is_interrupted)
        clear_and_die();
    return true;
}

void cli_progress_attach(fitline_run *run) {
    if (!isatty(STDERR_FILENO))
        return;
    next_draw = now() + FIRST_DRAW_SECONDS;
    run->progress = draw;
    struct sigaction before;
    struct sigaction once = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(SIGINT, &once, NULL);
}
