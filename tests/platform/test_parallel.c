#include "platform/parallel.h"
#include "support/check.h"

enum { WORKERS = 7 };

typedef struct {
    int64_t results[WORKERS * FL_SLOTS_PER_WORKER];
    int64_t committed, first_failure;
    bool was_out_of_order;
} record;

static fitline_status square(void *context, const fl_task *task, fitline_error *error) {
    record *r = context;
    r->results[task->slot] = task->index * task->index;
    return task->index < r->first_failure ? FITLINE_OK
                                          : fl_fail(error, FITLINE_IO, "task %d", (int)task->index);
}

static fitline_status count(void *context, fl_task *task, fitline_error *error) {
    record *r = context;
    (void)error;
    r->was_out_of_order |=
        task->index != r->committed++ || r->results[task->slot] != task->index * task->index;
    return FITLINE_OK;
}

TEST(tasks_are_committed_in_order_up_to_the_earliest_failure) {
    record r = {.first_failure = 5000};
    fl_reduce reduce = {
        .context = &r, .tasks = INT64_MAX, .workers = WORKERS, .work = square, .commit = count};
    EXPECT_FAILURE(fl_reduce_run(&reduce, &test_error), FITLINE_IO, "task 5000");
    assert_int_equal(r.committed, 5000);
    assert_false(r.was_out_of_order);
}

static bool refuse(void *context) {
    (void)context;
    return false;
}

TEST(an_endless_reduce_can_be_cancelled) {
    record r = {.first_failure = INT64_MAX};
    fl_reduce reduce = {
        .context = &r, .tasks = INT64_MAX, .workers = WORKERS, .work = square, .keep_going = refuse};
    EXPECT_FAILURE(fl_reduce_run(&reduce, &test_error), FITLINE_CANCELLED, "cancelled");
}
