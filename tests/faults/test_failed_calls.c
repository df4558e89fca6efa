/* Each call to the system, in each job, fails in turn. The job must then give its usual result or the true
 * reason, and leave no file damaged and nothing open. `make sanitize` adds the check for leaks.
 *
 * Of the allocations and reports of progress that come from one place the first two are failed; under
 * FITLINE_EVERY_CALL, all. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "faults/failing.h"
#include "faults/job.h"
#include "formula/sections.h"
#include "support/check.h"

typedef struct {
    fault_kind kind;
    fitline_status status;
    const char *mention;
    int threads;
    bool by_site;
} fault;

static int count_descriptors(void) {
    int count = 0;
    DIR *listing = opendir("/proc/self/fd");
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

static const char *flaw_of(const job_outcome *got, const job_outcome *usual, const fault *f) {
    if (got->left_litter)
        return "it left a temporary file";
    if (got->status == FITLINE_OK)
        return got->digest == usual->digest && got->saved == usual->saved ? NULL : "its result is wrong";
    if (got->saved != 0 && got->saved != usual->saved)
        return "it damaged its file";
    return got->status == f->status && strstr(got->error.message, f->mention) ? NULL : got->error.message;
}

/* Returns how many times the job failed. */
static long fail_call(const job *which, const job_outcome *usual, const fault *f, long call) {
    long failures = 0;
    for (int lasts = 0; lasts <= 1; lasts++) {
        fault_plan(f->kind, call, lasts);
        job_outcome got = job_run(which, f->threads);
        fault_end();
        const char *flaw = flaw_of(&got, usual, f);
        if (flaw)
            fail_msg("%s, when call %ld fails%s: %s", which->name, call, lasts ? " and all after it" : "",
                     flaw);
        failures += got.status != FITLINE_OK;
    }
    return failures;
}

/* ThreadSanitizer is slow, and one failure of a job races much as the next does. */
static long step_between_calls(void) {
#ifdef __SANITIZE_THREAD__
    const char *step = getenv("FITLINE_CASE_STEP");
    return step ? strtol(step, NULL, 10) : 1;
#else
    return 1;
#endif
}

static void fail_each_call(fault f) {
    bool skips_known_sites = f.by_site && !getenv("FITLINE_EVERY_CALL");
    long all_calls = 0, failures = 0, step = step_between_calls();
    for (const job *which = jobs; which->name; which++) {
        int descriptors = count_descriptors();
        fault_survey(f.kind);
        job_outcome usual = job_run(which, f.threads);
        long calls = fault_end();
        if (usual.status != FITLINE_OK)
            fail_msg("%s: %s", which->name, usual.error.message);
        for (long call = all_calls % step; call < calls; call += step)
            if (!skips_known_sites || fault_is_new_site(call))
                failures += fail_call(which, &usual, &f, call);
        if (count_descriptors() != descriptors)
            fail_msg("%s left a file open", which->name);
        all_calls += calls;
    }
    assert_true(all_calls > 0);
    assert_true((failures > 0) == (f.status != FITLINE_OK));
}

TEST(a_failed_allocation_is_reported_as_one) {
#ifdef __SANITIZE_THREAD__
    skip(); /* it is long, and has one thread */
#endif
    fail_each_call((fault){FAULT_MEMORY, FITLINE_NO_MEMORY, "memory", .threads = 1, .by_site = true});
}

/* The outline chooses the estimator, and the jobs pass over most of the parser's allocations. */
TEST(a_formula_never_loses_its_sections_for_lack_of_memory) {
    for (long call = 0, calls = 1; call < calls; call++) {
        fl_formula_outline outline;
        fault_plan(FAULT_MEMORY, call, false);
        fitline_status status = fl_outline_formula("y ~ x | firm | d ~ z", &outline, NULL);
        calls = fault_end() + (status != FITLINE_OK);
        assert_true(status == FITLINE_NO_MEMORY || (outline.absorbs && outline.has_instruments));
    }
}

TEST(a_thread_that_cannot_start_changes_nothing) {
    fail_each_call((fault){FAULT_THREAD, FITLINE_OK, "", .threads = 3});
}

TEST(too_many_open_files_are_reported) {
    fail_each_call((fault){FAULT_DESCRIPTOR, FITLINE_IO, "Too many open files", .threads = 3});
}

TEST(a_failed_read_is_reported) {
    fail_each_call((fault){FAULT_READ, FITLINE_IO, "Input/output error", .threads = 3});
}

TEST(a_full_disk_is_reported_and_keeps_the_old_file) {
    fail_each_call((fault){FAULT_DISK, FITLINE_IO, "No space left", .threads = 3});
}

TEST(a_writer_that_fails_ends_the_call) {
    fail_each_call((fault){FAULT_WRITER, FITLINE_IO, "Broken pipe", .threads = 3});
}

TEST(a_call_can_be_cancelled_at_any_report_of_progress) {
    fail_each_call((fault){FAULT_CANCEL, FITLINE_CANCELLED, "cancelled", .threads = 3, .by_site = true});
}
