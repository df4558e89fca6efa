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

/* The same for a lock that is held for less time than it takes to sleep, so that a thread first spins. */
fl_lock fl_brief_lock(void);

static inline void fl_lock_acquire(fl_lock *lock) {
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
