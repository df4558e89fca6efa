/* A file changes at each moment of a fit that reads it twice. The fit is of the old rows, or is refused. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "faults/job.h"
#include "platform/files.h"
#include "support/fits.h"

enum { ROWS = 100000, ROW_BYTES = 16, TABLE_BYTES = (ROWS + 1) * ROW_BYTES };

static char table[TABLE_BYTES + 1];

typedef struct {
    job_path path;
    void (*change)(const char *path);
    int moments_left;
} editor;

/* An old file, since the clock that stamps files may not tick between two writes. */
static void write_table(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(fl_write_all(file, table, TABLE_BYTES), 0);
    assert_int_equal(futimens(file, (const struct timespec[]){{1, 0}, {1, 0}}), 0);
    close(file);
}

static void write_at(const char *path, off_t offset, const char *text) {
    int file = open(path, O_WRONLY, 0);
    assert_int_equal(pwrite(file, text, strlen(text), offset), strlen(text));
    close(file);
}

static void overwrite_a_digit(const char *path) {
    write_at(path, TABLE_BYTES - ROW_BYTES, "9");
}

static void append_a_row(const char *path) {
    write_at(path, TABLE_BYTES, "1,9\n");
}

static void cut_in_half(const char *path) {
    assert_int_equal(truncate(path, TABLE_BYTES / 2), 0);
}

static void put_another_in_its_place(const char *path) {
    job_path other = job_input("other.csv");
    write_table(other.text);
    overwrite_a_digit(other.text);
    assert_int_equal(rename(other.text, path), 0);
}

static bool edit_on_cue(void *context, int64_t done, int64_t total) {
    (void)done, (void)total;
    editor *e = context;
    if (e->moments_left-- == 0)
        e->change(e->path.text);
    return true;
}

static fitline_status fit_while_editing(editor *e, double *std_error) {
    write_table(e->path.text);
    fitline_data *data;
    EXPECT_OK(fitline_data_from_files(&(const char *){e->path.text}, 1, NULL, &data, &test_error));
    fitline_fit_options options = {.run = {.threads = 1, .progress = edit_on_cue, .progress_context = e},
                                   .inference.errors = FITLINE_HC0};
    fitline_model *model;
    fitline_status status = fitline_fit("y ~ x", data, &options, &model, &test_error);
    *std_error = model ? coefficient(model, "x")->std_error : 0;
    fitline_model_destroy(model);
    fitline_data_destroy(data);
    return status;
}

static void change_at_each_moment(void (*change)(const char *path)) {
    uint64_t seed = 1;
    sprintf(table, "%7s,%7s\n", "x", "y");
    for (size_t row = 1; row <= ROWS; row++)
        sprintf(table + row * ROW_BYTES, "0.%05zu,0.%05zu\n", test_below(&seed, 99999),
                test_below(&seed, 99999));
    editor untouched = {.path = job_input("changing.csv"), .moments_left = -1};
    double usual, got;
    EXPECT_OK(fit_while_editing(&untouched, &usual));
    int refusals = 0;
    for (int moment = 0; moment < -untouched.moments_left - 1; moment++) {
        fitline_status status = fit_while_editing(&(editor){untouched.path, change, moment}, &got);
        if (status == FITLINE_OK)
            EXPECT_NEAR(got, usual, 0);
        else
            EXPECT_FAILURE(status, FITLINE_IO, "changing.csv changed while it was being read");
        refusals += status != FITLINE_OK;
    }
    assert_true(refusals > 0);
}

TEST(a_file_that_is_overwritten_at_the_same_size_gives_no_mixed_result) {
    change_at_each_moment(overwrite_a_digit);
}

TEST(a_file_that_grows_gives_no_mixed_result) {
    change_at_each_moment(append_a_row);
}

TEST(a_file_that_is_cut_gives_no_mixed_result) {
    change_at_each_moment(cut_in_half);
}

TEST(a_file_that_is_replaced_gives_no_mixed_result) {
    change_at_each_moment(put_another_in_its_place);
}
