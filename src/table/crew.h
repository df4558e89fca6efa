/* The state that a source keeps for a pass: a seat for each worker and each slot, filled on first use. */
#ifndef FL_CREW_H
#define FL_CREW_H

#include "base/fold.h"
#include "table/table.h"

typedef struct {
    fl_arena arena;
    void *of_source, *of_consumer;
} fl_seat;

typedef struct {
    fl_arena arena;
    const fl_pass *pass;
    size_t workers, block_rows;
    size_t column_stride; /* for scratch columns: not a power of two, so that they spread over the cache */
    fl_seat *worker_seats, *slot_seats;
} fl_crew;

/* `most_rows` is the most that a block could hold. Free the crew's arena, even after a failure. */
fitline_status fl_crew_init(fl_crew *crew, const fl_pass *pass, int64_t tasks, int64_t most_rows,
                            fitline_error *error);

/* Creates the consumer's scratch and part for a task if need be, and resets the part. */
fitline_status fl_crew_begin(fl_crew *crew, const fl_task *task, fitline_error *error);
fitline_status fl_crew_add(fl_crew *crew, const fl_task *task, const fl_block *block, fitline_error *error);
fitline_status fl_crew_commit(fl_crew *crew, const fl_task *task, fitline_error *error);
bool fl_crew_report(const fl_crew *crew, int64_t done, int64_t total);

#endif
