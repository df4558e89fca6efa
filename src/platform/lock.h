/* Locks, and conditions to wait for under them. */
#ifndef FL_PLATFORM_LOCK_H
#define FL_PLATFORM_LOCK_H

#include <pthread.h>
#include <stdbool.h>

typedef pthread_mutex_t fl_lock;
typedef pthread_cond_t fl_condition;

/* Their initial values. */
#define FL_LOCK PTHREAD_MUTEX_INITIALIZER
#define FL_CONDITION PTHREAD_COND_INITIALIZER

static inline void fl_lock_acquire(fl_lock *lock) {
    pthread_mutex_lock(lock);
}

/* For a lock that is mostly held for less time than it takes to sleep and wake: some tens of microseconds.
 * The pauses leave its cache line to the holder. */
static inline void fl_lock_acquire_spinning(fl_lock *lock) {
    enum { TRIES = 100, PAUSE_TURNS = 1000 };
    for (int attempt = 0; attempt < TRIES; attempt++) {
        if (pthread_mutex_trylock(lock) == 0)
            return;
        for (int turn = 0; turn < PAUSE_TURNS; turn++)
            __asm__ volatile("");
    }
    pthread_mutex_lock(lock);
}

static inline void fl_lock_release(fl_lock *lock) {
    pthread_mutex_unlock(lock);
}

static inline void fl_lock_destroy(fl_lock *lock) {
    pthread_mutex_destroy(lock);
}

static inline void fl_condition_wait(fl_condition *condition, fl_lock *lock) {
    pthread_cond_wait(condition, lock);
}

static inline void fl_condition_broadcast(fl_condition *condition) {
    pthread_cond_broadcast(condition);
}

static inline void fl_condition_destroy(fl_condition *condition) {
    pthread_cond_destroy(condition);
}

#endif
