/* What a source keeps for a pass: a workspace for each worker and each slot, filled on first use. */
#ifndef FL_DATA_WORKERS_H
#define FL_DATA_WORKERS_H

#include "data/table.h"
#include "platform/parallel.h"
#include "platform/progress.h"

typedef struct {
    fl_arena arena;
    void *of_source, *of_consumer;
} fl_workspace;

typedef struct {
    fl_arena arena;
    const fl_pass *pass;
    fl_progress progress;
    size_t count, block_rows;
    size_t column_stride; /* for scratch columns: not a power of two, so that they spread over the cache */
    fl_workspace *per_worker, *per_slot;
} fl_workers;

/* `most_rows` is the most that a block could hold. Free the arena, even after a failure. */
fitline_status fl_workers_init(fl_workers *workers, const fl_pass *pass, int64_t tasks, int64_t most_rows,
                               fitline_error *error);

/* Creates the consumer's scratch and part for a task if need be, and resets the part. */
fitline_status fl_workers_begin(fl_workers *workers, const fl_task *task, fitline_error *error);
fitline_status fl_workers_add(fl_workers *workers, const fl_task *task, const fl_block *block,
                              fitline_error *error);
fitline_status fl_workers_commit(fl_workers *workers, const fl_task *task, fitline_error *error);
bool fl_workers_report(fl_workers *workers, int64_t done, int64_t total);

#endif
