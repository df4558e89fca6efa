#include "data/workers.h"

enum { BLOCK_CELLS = 8192, MOST_BLOCK_ROWS = 2048 };

static void free_workspaces(void *argument) {
    fl_workers *workers = argument;
    for (size_t i = 0; i < workers->count * (1 + FL_SLOTS_PER_WORKER); i++)
        fl_arena_free(&workers->per_worker[i].arena);
}

fitline_status fl_workers_init(fl_workers *workers, const fl_pass *pass, int64_t tasks, int64_t most_rows,
                               fitline_error *error) {
    *workers =
        (fl_workers){.pass = pass, .count = fl_worker_count(pass->run, pass->first_block_only ? 1 : tasks)};
    fl_progress_start(&workers->progress, pass->run);
    size_t columns = fl_max(fl_max(pass->field_count, pass->consumer.columns), 1);
    size_t rows = fl_max(BLOCK_CELLS / columns / FL_SUM_ROWS, 1) * FL_SUM_ROWS;
    workers->block_rows = fl_min(fl_min(rows, MOST_BLOCK_ROWS), fl_round_up((size_t)most_rows + 1, 64));
    workers->column_stride = workers->block_rows + FL_MAX_LANES;
    workers->per_worker = FL_NEW(&workers->arena, fl_workspace, workers->count * (1 + FL_SLOTS_PER_WORKER));
    if (!workers->per_worker)
        return fl_no_memory(error);
    workers->per_slot = workers->per_worker + workers->count;
    fl_arena_defer(&workers->arena, free_workspaces, workers);
    return fl_arena_status(&workers->arena, error);
}

fitline_status fl_workers_begin(fl_workers *workers, const fl_task *task, fitline_error *error) {
    const fl_consumer *consumer = &workers->pass->consumer;
    fl_workspace *worker = &workers->per_worker[task->worker];
    fl_workspace *slot = &workers->per_slot[task->slot];
    if (!worker->of_consumer)
        worker->of_consumer =
            consumer->create_scratch(consumer->context, &worker->arena, workers->block_rows);
    if (!slot->of_consumer)
        slot->of_consumer = consumer->create_part(consumer->context, &slot->arena);
    if (worker->arena.failed || slot->arena.failed)
        return fl_no_memory(error);
    consumer->reset(consumer->context, slot->of_consumer);
    return FITLINE_OK;
}

fitline_status fl_workers_add(fl_workers *workers, const fl_task *task, const fl_block *block,
                              fitline_error *error) {
    const fl_consumer *consumer = &workers->pass->consumer;
    FL_TRY(fl_progress_check(&workers->progress, error)); /* a task of a wide model can take seconds */
    return consumer->add(consumer->context, workers->per_worker[task->worker].of_consumer,
                         workers->per_slot[task->slot].of_consumer, block, error);
}

fitline_status fl_workers_commit(fl_workers *workers, const fl_task *task, fitline_error *error) {
    const fl_consumer *consumer = &workers->pass->consumer;
    return consumer->commit(consumer->context, workers->per_slot[task->slot].of_consumer, error);
}

bool fl_workers_report(fl_workers *workers, int64_t done, int64_t total) {
    return fl_progress_report(&workers->progress, done, total);
}
