/* Asking the caller's progress function whether to go on, during long work and long waits. */
#ifndef FL_PLATFORM_PROGRESS_H
#define FL_PLATFORM_PROGRESS_H

#include <stdatomic.h>

#include "base/error.h"
#include "platform/lock.h"

/* The longest that a wait lasts before the caller is asked again. */
enum { FL_PROGRESS_MILLISECONDS = 50 };

/* Threads may share it. Only the one that started it calls the function, and the others learn its answer. */
typedef struct {
    bool (*report)(void *context, int64_t done, int64_t total); /* or NULL */
    void *context;
    pthread_t caller;
    int64_t done, total; /* as last reported */
    double next_report;  /* in seconds */
    atomic_bool is_cancelled;
} fl_progress;

/* `run` may be NULL. */
void fl_progress_start(fl_progress *progress, const fitline_run *run);

/* On the thread that started it. Returns whether to go on. */
bool fl_progress_report(fl_progress *progress, int64_t done, int64_t total);

/* On any thread, as often as is convenient: repeats the last report if one is due. Accepts NULL. */
fitline_status fl_progress_check(fl_progress *progress, fitline_error *error);

/* Asks at once, between two steps of long arithmetic that no other thread shares. `run` may be NULL. */
fitline_status fl_check_cancelled(const fitline_run *run, fitline_error *error);

/* As fl_condition_wait, but returns false if FL_PROGRESS_MILLISECONDS pass first. */
bool fl_condition_wait_briefly(fl_condition *condition, fl_lock *lock);

#endif
