#include "platform/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "base/limits.h"
#include "base/memory.h"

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
    size_t *slot_of_task; /* a ring, for the tasks in hand */
    pthread_mutex_t lock; /* guards everything below, and `is_worked` */
    pthread_cond_t slot_freed;
    int64_t started, committed;
    size_t workers_joined;
    bool is_committing, is_over;
    fitline_status status;
    fitline_error *error;
    /* Linux often starts or wakes a thread on its partner's core, and leaves another idle for tens of ms. So
     * where each worker can have a core, a helper that finds itself sharing one steps aside. */
    bool is_steered;
    cpu_set_t allowed;
    int cores[FL_MAX_THREADS]; /* where each worker last began a task, plus one */
} shared_state;

size_t fl_worker_count(const fitline_run *run, int64_t tasks) {
    if (tasks <= 1)
        return 1;
    int threads = run ? run->threads : 0;
    if (threads <= 0) {
        cpu_set_t cores;
        threads = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    }
    return fl_min(fl_min((size_t)threads, FL_MAX_THREADS), (size_t)tasks);
}

static void end_reduce(shared_state *shared, fitline_status status, const fitline_error *error) {
    if (shared->is_over)
        return;
    shared->is_over = true;
    shared->status = status;
    if (status != FITLINE_OK && shared->error)
        *shared->error = *error;
    pthread_cond_broadcast(&shared->slot_freed);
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
        pthread_cond_broadcast(&shared->slot_freed);
        if (slot->status != FITLINE_OK || task.is_last)
            end_reduce(shared, slot->status, &slot->error);
    }
}

/* Called with the lock held. Returns whether the worker should move, to one of `vacant`. */
static bool shares_a_core(shared_state *shared, size_t worker, cpu_set_t *vacant) {
    int core = shared->cores[worker] = sched_getcpu() + 1;
    bool is_shared = false;
    *vacant = shared->allowed;
    for (size_t other = 0; other < shared->reduce->workers; other++) {
        is_shared |= other != worker && shared->cores[other] == core;
        if (shared->cores[other] > 0)
            CPU_CLR(shared->cores[other] - 1, vacant);
    }
    return is_shared && worker > 0;
}

static void work_tasks(shared_state *shared, size_t worker) {
    const fl_reduce *reduce = shared->reduce;
    pthread_mutex_lock(&shared->lock);
    while (!shared->is_over && shared->started < reduce->tasks) {
        if (!take_slot(shared, worker)) {
            pthread_cond_wait(&shared->slot_freed, &shared->lock);
            continue;
        }
        fl_task task = task_at(shared, shared->started++, worker);
        slot_state *slot = &shared->slots[task.slot];
        cpu_set_t vacant;
        bool moves = shared->is_steered && shares_a_core(shared, worker, &vacant);
        pthread_mutex_unlock(&shared->lock);
        if (moves && sched_setaffinity(0, sizeof vacant, &vacant) == 0)
            sched_setaffinity(0, sizeof shared->allowed, &shared->allowed);
        slot->status = reduce->work(reduce->context, &task, &slot->error);
        bool is_cancelled = worker == 0 && reduce->keep_going && !reduce->keep_going(reduce->context);
        pthread_mutex_lock(&shared->lock);
        slot->is_worked = true;
        if (is_cancelled)
            end_reduce(shared, FITLINE_CANCELLED, &(fitline_error){.message = "cancelled"});
        commit_worked_tasks(shared, worker);
    }
    pthread_mutex_unlock(&shared->lock);
}

static void *run_helper(void *argument) {
    shared_state *shared = argument;
    pthread_mutex_lock(&shared->lock);
    size_t worker = ++shared->workers_joined;
    pthread_mutex_unlock(&shared->lock);
    work_tasks(shared, worker);
    return NULL;
}

/* Returns how many started. Fewer threads give the same result, so a refusal is no failure. */
static size_t start_helpers(shared_state *shared, pthread_t *threads, size_t count) {
    pthread_attr_t attributes;
    if (count == 0 || pthread_attr_init(&attributes) != 0)
        return 0;
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    const cpu_set_t *allowed = &shared->allowed;
    shared->is_steered =
        sched_getaffinity(0, sizeof *allowed, &shared->allowed) == 0 && (size_t)CPU_COUNT(allowed) > count;
    if (shared->is_steered) {
        cpu_set_t vacant;
        shares_a_core(shared, 0, &vacant);
        pthread_attr_setaffinity_np(&attributes, sizeof vacant, &vacant);
    }
    size_t started = 0;
    for (; started < count && pthread_create(&threads[started], &attributes, run_helper, shared) == 0;
         started++)
        if (shared->is_steered)
            pthread_setaffinity_np(threads[started], sizeof *allowed, allowed);
    pthread_attr_destroy(&attributes);
    return started;
}

fitline_status fl_reduce_run(const fl_reduce *reduce, fitline_error *error) {
    fl_arena arena = {0};
    shared_state shared = {.reduce = reduce,
                           .slot_count = reduce->workers * FL_SLOTS_PER_WORKER,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .slot_freed = PTHREAD_COND_INITIALIZER,
                           .error = error};
    shared.slots = FL_NEW(&arena, slot_state, shared.slot_count);
    shared.slot_of_task = FL_NEW(&arena, size_t, shared.slot_count);
    if (arena.failed) {
        fl_arena_free(&arena);
        return fl_no_memory(error);
    }
    pthread_t threads[FL_MAX_THREADS];
    size_t helpers = start_helpers(&shared, threads, reduce->workers - 1);
    work_tasks(&shared, 0);
    for (size_t i = 0; i < helpers; i++)
        pthread_join(threads[i], NULL);
    pthread_cond_destroy(&shared.slot_freed);
    pthread_mutex_destroy(&shared.lock);
    fl_arena_free(&arena);
    return shared.status;
}
