/* The parallel reduce, which is the one use of threads: numbered tasks are worked in parallel and committed
 * in order, so that a result never depends on the number of threads. */
#ifndef FL_PLATFORM_PARALLEL_H
#define FL_PLATFORM_PARALLEL_H

#include "base/error.h"

/* Slots outnumber workers, so that a worker need not wait for an earlier task to be committed. */
enum { FL_SLOTS_PER_WORKER = 2 };

typedef struct {
    int64_t index;
    size_t worker; /* indexes scratch space: no two calls use it at once */
    size_t slot;   /* indexes the task's result, from the start of its work to the end of its commit */
    fitline_status status; /* in a commit: what the work returned */
    bool is_last;          /* a commit sets it to end the reduce early */
} fl_task;

typedef struct {
    void *context;
    int64_t tasks;  /* at most */
    size_t workers; /* from fl_worker_count */
    fitline_status (*work)(void *context, const fl_task *task, fitline_error *error);
    /* Optional. Runs for one task at a time, in order, and only for work that succeeded, unless
     * `commits_failures` is set. */
    fitline_status (*commit)(void *context, fl_task *task, fitline_error *error);
    bool commits_failures;
    /* Optional. Runs on the calling thread between tasks and while it waits; false cancels the reduce. */
    bool (*keep_going)(void *context);
} fl_reduce;

/* How many workers to use for so many tasks. `run` may be NULL. */
size_t fl_worker_count(const fitline_run *run, int64_t tasks);

/* Returns the failure of the earliest task that failed. */
fitline_status fl_reduce_run(const fl_reduce *reduce, fitline_error *error);

#endif
