/* A call that waits, on any of its threads, goes on asking the caller whether to cancel. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/files.h"
#include "platform/process.h"
#include "support/fits.h"

enum { PIPED_ROWS = 400000, PATIENCE = 3, TEST_SECONDS = 100 };

typedef struct {
    int ends[2];
    size_t rows;
    atomic_bool is_silent;
    int reports_in_silence;
    pthread_t caller;
} silent_pipe;

static void *write_rows(void *argument) {
    silent_pipe *p = argument;
    fl_text text = {0};
    fl_text_add(&text, "x,y\n");
    for (size_t row = 0; row < p->rows; row++)
        fl_text_format(&text, "%zu,%zu\n", row % 7, row % 11);
    fl_write_all(p->ends[1], text.bytes, text.size);
    fl_text_free(&text);
    p->is_silent = true;
    return NULL;
}

static bool has_patience(void *context, int64_t done, int64_t total) {
    (void)done, (void)total;
    silent_pipe *p = context;
    assert_true(pthread_equal(p->caller, pthread_self()));
    return !p->is_silent || ++p->reports_in_silence < 3 * PATIENCE;
}

static void expect_cancellation(size_t rows, int threads) {
    silent_pipe p = {.rows = rows, .caller = pthread_self()};
    assert_int_equal(pipe(p.ends), 0);
    pthread_t writer;
    assert_int_equal(pthread_create(&writer, NULL, write_rows, &p), 0);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", p.ends[0]);
    fitline_run run = {.threads = threads, .progress = has_patience, .progress_context = &p};
    fitline_data *data;
    fitline_model *model;
    fitline_status status = fitline_data_from_files((const char *[]){path}, 1,
                                                    &(fitline_csv_options){.run = run}, &data, &test_error);
    if (status == FITLINE_OK)
        status = fitline_fit("y ~ x", data, &(fitline_fit_options){.run = run}, &model, &test_error);
    EXPECT_FAILURE(status, FITLINE_CANCELLED, "cancelled");
    pthread_join(writer, NULL);
    fitline_data_destroy(data);
    close(p.ends[0]);
    close(p.ends[1]);
}

TEST(a_pipe_that_falls_silent_can_be_cancelled_early_or_late) {
    alarm(TEST_SECONDS);
    expect_cancellation(3, 1);
    for (int threads = 1; threads <= 4; threads++)
        expect_cancellation(PIPED_ROWS, threads);
}

static bool counts_down(void *context, int64_t done, int64_t total) {
    (void)done, (void)total;
    return --*(int *)context > 0;
}

TEST(a_cancelled_child_is_ended_and_reaped) {
    alarm(TEST_SECONDS);
    int patience = PATIENCE;
    fl_progress progress;
    fl_progress_start(&progress, &(fitline_run){.progress = counts_down, .progress_context = &patience});
    fl_process child = {
        .arguments = (char *[]){"sleep", "1000", NULL}, .input = &(fl_text){0}, .progress = &progress};
    EXPECT_FAILURE(fl_process_run(&child, &test_error), FITLINE_CANCELLED, "cancelled");
    fl_close(child.output);
    fl_close(child.complaints);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}
