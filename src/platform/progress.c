#include "platform/progress.h"

#include <time.h>

enum { MILLISECOND = 1000 * 1000, SECOND = 1000 * MILLISECOND }; /* in nanoseconds */

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / SECOND;
}

static double next_report(void) {
    return now() + (double)FL_PROGRESS_MILLISECONDS * MILLISECOND / SECOND;
}

void fl_progress_start(fl_progress *progress, const fitline_run *run) {
    *progress = (fl_progress){0};
    if (!run || !run->progress)
        return;
    progress->report = run->progress;
    progress->context = run->progress_context;
    progress->caller = pthread_self();
    progress->next_report = next_report();
}

bool fl_progress_report(fl_progress *progress, int64_t done, int64_t total) {
    if (!progress->report)
        return true;
    progress->done = done;
    progress->total = total;
    if (!progress->is_cancelled && !progress->report(progress->context, done, total))
        progress->is_cancelled = true;
    progress->next_report = next_report();
    return !progress->is_cancelled;
}

fitline_status fl_progress_check(fl_progress *progress, fitline_error *error) {
    if (!progress || !progress->report)
        return FITLINE_OK;
    if (pthread_equal(progress->caller, pthread_self()) && now() >= progress->next_report)
        fl_progress_report(progress, progress->done, progress->total);
    return progress->is_cancelled ? fl_fail(error, FITLINE_CANCELLED, "cancelled") : FITLINE_OK;
}

fitline_status fl_check_cancelled(const fitline_run *run, fitline_error *error) {
    bool goes_on = !run || !run->progress || run->progress(run->progress_context, 0, 0);
    return goes_on ? FITLINE_OK : fl_fail(error, FITLINE_CANCELLED, "cancelled");
}

bool fl_condition_wait_briefly(fl_condition *condition, fl_lock *lock) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += (long)FL_PROGRESS_MILLISECONDS * MILLISECOND;
    limit.tv_sec += limit.tv_nsec / SECOND;
    limit.tv_nsec %= SECOND;
    return pthread_cond_timedwait(condition, lock, &limit) == 0;
}
