/* The library inside a program that sets a locale, or calls it from many threads. */
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

#include "faults/job.h"
#include "support/fits.h"

enum { HOST_THREADS = 6, PREDICTED_ROWS = 3 };

typedef struct {
    job_outcome of_job[MOST_JOBS];
} outcomes;

/* ReadStat calls mktime, whose lock is inside the C library, where ThreadSanitizer cannot see it. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void) {
    return "race:tzset_internal\n";
}

static void *run_all(void *results) {
    for (size_t j = 0; jobs[j].name; j++)
        ((outcomes *)results)->of_job[j] = job_run(&jobs[j], 2);
    return NULL;
}

static void expect_same(const outcomes *got, const outcomes *usual) {
    for (size_t j = 0; jobs[j].name; j++) {
        const job_outcome *a = &got->of_job[j], *b = &usual->of_job[j];
        if (a->status != FITLINE_OK || a->digest != b->digest || a->saved != b->saved)
            fail_msg("%s differs: %s", jobs[j].name, a->error.message);
    }
}

/* The build makes the locales, with localedef. */
static void expect_no_change_under(const char *locale, const char *decimal_mark) {
#ifdef __SANITIZE_THREAD__
    skip(); /* the test of many threads runs the same jobs */
#endif
    static outcomes usual, got;
    run_all(&usual);
    setenv("LOCPATH", TEST_LOCALES, 1);
    assert_non_null(setlocale(LC_ALL, locale));
    assert_string_equal(localeconv()->decimal_point, decimal_mark);
    run_all(&got);
    assert_string_equal(localeconv()->decimal_point, decimal_mark);
    setlocale(LC_ALL, "C");
    expect_same(&got, &usual);
}

/* Turkish also has an I whose lower case is not i. */
TEST(a_locale_with_a_decimal_comma_changes_no_byte) {
    expect_no_change_under("tr_TEST", ",");
}

TEST(a_locale_whose_decimal_mark_has_two_bytes_changes_no_byte) {
    expect_no_change_under("ps_TEST", "\u066b");
}

TEST(many_threads_at_once_get_what_one_does) {
    static outcomes usual, got[HOST_THREADS];
    pthread_t threads[HOST_THREADS];
    for (size_t t = 0; t < HOST_THREADS; t++)
        assert_int_equal(pthread_create(&threads[t], NULL, run_all, &got[t]), 0);
    for (size_t t = 0; t < HOST_THREADS; t++)
        pthread_join(threads[t], NULL);
    run_all(&usual);
    for (size_t t = 0; t < HOST_THREADS; t++)
        expect_same(&got[t], &usual);
}

typedef struct {
    const fitline_model *model;
    fitline_data *data;
    fitline_status status;
    double values[3 * PREDICTED_ROWS];
} prediction;

static void *predict_often(void *argument) {
    prediction *p = argument;
    fitline_predict_options options = {.interval = FITLINE_PREDICTION};
    for (int i = 0; i < 50 && p->status == FITLINE_OK; i++)
        p->status = fitline_predict(p->model, p->data, &options, p->values, PREDICTED_ROWS, NULL, NULL);
    return NULL;
}

TEST(threads_may_share_a_model) {
    fitline_model *model = fit_csv("y ~ x + g", "x,g,y\n1,a,2\n2,b,5\n3,a,5\n4,b,9\n5,a,8\n");
    prediction all[HOST_THREADS];
    pthread_t threads[HOST_THREADS];
    for (size_t t = 0; t < HOST_THREADS; t++) {
        all[t] = (prediction){.model = model, .data = csv_table("x,g\n3,a\n3,b\n9,a\n")};
        assert_int_equal(pthread_create(&threads[t], NULL, predict_often, &all[t]), 0);
    }
    for (size_t t = 0; t < HOST_THREADS; t++) {
        pthread_join(threads[t], NULL);
        assert_int_equal(all[t].status, FITLINE_OK);
        EXPECT_NEAR(all[t].values[0], 5, 1e-14); /* the mean of level a, at its mean of x */
        assert_memory_equal(all[t].values, all[0].values, sizeof all[0].values);
        fitline_data_destroy(all[t].data);
    }
    fitline_model_destroy(model);
}
