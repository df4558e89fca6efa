#include "platform/parallel.h"

#include <pthread.h>

#include "base/limits.h"
#include "base/memory.h"
#include "platform/extras.h"
#include "platform/progress.h"
#include "platform/resources.h"

enum { WORKER_STACK_BYTES = 1 << 20 };

typedef struct {
    bool is_taken, is_worked;
    fitline_status status;
    fitline_error error;
} slot_state;

typedef struct {
    const fl_reduce *reduce;
    slot_state *slots;
    size_t slot_count;
    size_t *slot_of_task;   /* a ring, for the tasks in hand */
    pthread_mutex_t lock;   /* guards everything below, and `is_worked` */
    pthread_cond_t changed; /* a slot is free, or a worker has finished */
    int64_t started, committed;
    size_t workers_joined, workers_finished; /* besides the calling thread */
    bool is_committing, is_over, is_cancelled;
    fitline_status status;
    fitline_error *error;
    fl_placement *placement;
} shared_state;

size_t fl_worker_count(const fitline_run *run, int64_t tasks) {
    if (tasks <= 1)
        return 1;
    size_t threads = run && run->threads > 0 ? (size_t)run->threads : fl_usable_cores();
    return fl_min(fl_min(threads, FL_MAX_THREADS), (size_t)tasks);
}

static void end_reduce(shared_state *shared, fitline_status status, const fitline_error *error) {
    if (shared->is_over)
        return;
    shared->is_over = true;
    shared->status = status;
    if (status != FITLINE_OK && shared->error)
        *shared->error = *error;
    pthread_cond_broadcast(&shared->changed);
}

static fl_task task_at(const shared_state *shared, int64_t index, size_t worker) {
    return (fl_task){
        .index = index, .worker = worker, .slot = shared->slot_of_task[(size_t)index % shared->slot_count]};
}

/* A worker keeps to its own slots, whose memory is in its cache, and mostly to the first of them. */
static bool take_slot(shared_state *shared, size_t worker) {
    for (size_t slot = worker * FL_SLOTS_PER_WORKER; slot < (worker + 1) * FL_SLOTS_PER_WORKER; slot++)
        if (!shared->slots[slot].is_taken) {
            shared->slots[slot].is_taken = true;
            shared->slot_of_task[(size_t)shared->started % shared->slot_count] = slot;
            return true;
        }
    return false;
}

/* Called with the lock held. Whoever finds the oldest task worked commits it, and those after it. */
static void commit_worked_tasks(shared_state *shared, size_t worker) {
    const fl_reduce *reduce = shared->reduce;
    while (!shared->is_committing && !shared->is_over && shared->committed < shared->started) {
        fl_task task = task_at(shared, shared->committed, worker);
        slot_state *slot = &shared->slots[task.slot];
        if (!slot->is_worked)
            return;
        task.status = slot->status;
        if (reduce->commit && (slot->status == FITLINE_OK || reduce->commits_failures)) {
            shared->is_committing = true;
            pthread_mutex_unlock(&shared->lock);
            slot->status = reduce->commit(reduce->context, &task, &slot->error);
            pthread_mutex_lock(&shared->lock);
            shared->is_committing = false;
        }
        slot->is_taken = slot->is_worked = false;
        shared->committed++;
        pthread_cond_broadcast(&shared->changed);
        if (slot->status != FITLINE_OK || task.is_last)
            end_reduce(shared, slot->status, &slot->error);
    }
}

/* Called with the lock held. A cancellation outranks a success, which a worker may still be waiting behind.
 */
static void cancel(shared_state *shared) {
    shared->is_cancelled = true;
    shared->is_over &= shared->status != FITLINE_OK;
    end_reduce(shared, FITLINE_CANCELLED, &(fitline_error){.message = "cancelled"});
}

/* Called with the lock held. The calling thread goes on asking whether to cancel, however long it waits. */
static void await_change(shared_state *shared, size_t worker) {
    const fl_reduce *reduce = shared->reduce;
    if (worker > 0 || !reduce->keep_going || shared->is_cancelled) {
        pthread_cond_wait(&shared->changed, &shared->lock);
    } else if (!fl_condition_wait_briefly(&shared->changed, &shared->lock)) {
        pthread_mutex_unlock(&shared->lock);
        bool goes_on = reduce->keep_going(reduce->context);
        pthread_mutex_lock(&shared->lock);
        if (!goes_on)
            cancel(shared);
    }
}

static void work_tasks(shared_state *shared, size_t worker) {
    const fl_reduce *reduce = shared->reduce;
    pthread_mutex_lock(&shared->lock);
    while (!shared->is_over && shared->started < reduce->tasks) {
        if (!take_slot(shared, worker)) {
            await_change(shared, worker);
            continue;
        }
        fl_task task = task_at(shared, shared->started++, worker);
        slot_state *slot = &shared->slots[task.slot];
        pthread_mutex_unlock(&shared->lock);
        fl_extra_place_worker(shared->placement, worker);
        slot->status = reduce->work(reduce->context, &task, &slot->error);
        bool is_cancelled = worker == 0 && reduce->keep_going && !reduce->keep_going(reduce->context);
        pthread_mutex_lock(&shared->lock);
        slot->is_worked = true;
        if (is_cancelled)
            cancel(shared);
        commit_worked_tasks(shared, worker);
    }
    shared->workers_finished += worker > 0;
    pthread_cond_broadcast(&shared->changed);
    pthread_mutex_unlock(&shared->lock);
}

static void *run_worker(void *argument) {
    shared_state *shared = argument;
    pthread_mutex_lock(&shared->lock);
    size_t worker = ++shared->workers_joined;
    pthread_mutex_unlock(&shared->lock);
    work_tasks(shared, worker);
    return NULL;
}

/* Returns how many started. Fewer threads give the same result, so a refusal is no failure. */
static size_t start_workers(shared_state *shared, pthread_t *threads, size_t count) {
    pthread_attr_t attributes;
    if (count == 0 || pthread_attr_init(&attributes) != 0)
        return 0;
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    size_t started = 0;
    while (started < count &&
           fl_extra_start_worker(shared->placement, &threads[started], &attributes, run_worker, shared) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    return started;
}

static void join_workers(shared_state *shared, const pthread_t *threads, size_t count) {
    pthread_mutex_lock(&shared->lock);
    while (shared->reduce->keep_going && shared->workers_finished < count)
        await_change(shared, 0);
    pthread_mutex_unlock(&shared->lock);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

fitline_status fl_reduce_run(const fl_reduce *reduce, fitline_error *error) {
    fl_arena arena = {0};
    shared_state shared = {.reduce = reduce,
                           .slot_count = reduce->workers * FL_SLOTS_PER_WORKER,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .error = error};
    shared.slots = FL_NEW(&arena, slot_state, shared.slot_count);
    shared.slot_of_task = FL_NEW(&arena, size_t, shared.slot_count);
    shared.placement = fl_extra_placement(&arena, reduce->workers);
    if (arena.failed) {
        fl_arena_free(&arena);
        return fl_no_memory(error);
    }
    pthread_t threads[FL_MAX_THREADS];
    size_t started = start_workers(&shared, threads, reduce->workers - 1);
    work_tasks(&shared, 0);
    join_workers(&shared, threads, started);
    pthread_cond_destroy(&shared.changed);
    pthread_mutex_destroy(&shared.lock);
    fl_arena_free(&arena);
    return shared.status;
}
