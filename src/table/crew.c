#include "table/crew.h"

enum { BLOCK_CELLS = 8192, MOST_BLOCK_ROWS = 2048 };

static void free_seats(void *argument) {
    fl_crew *crew = argument;
    for (size_t i = 0; i < crew->workers * (1 + FL_SLOTS_PER_WORKER); i++)
        fl_arena_free(&crew->worker_seats[i].arena);
}

fitline_status fl_crew_init(fl_crew *crew, const fl_pass *pass, int64_t tasks, int64_t most_rows,
                            fitline_error *error) {
    *crew =
        (fl_crew){.pass = pass, .workers = fl_fold_workers(pass->run, pass->first_block_only ? 1 : tasks)};
    size_t columns = fl_max(fl_max(pass->field_count, pass->consumer.columns), 1);
    size_t rows = fl_max(BLOCK_CELLS / columns / FL_SUM_ROWS, 1) * FL_SUM_ROWS;
    crew->block_rows = fl_min(fl_min(rows, MOST_BLOCK_ROWS), fl_round_up((size_t)most_rows + 1, 64));
    crew->column_stride = crew->block_rows + FL_MAX_LANES;
    crew->worker_seats = FL_NEW(&crew->arena, fl_seat, crew->workers * (1 + FL_SLOTS_PER_WORKER));
    if (!crew->worker_seats)
        return fl_no_memory(error);
    crew->slot_seats = crew->worker_seats + crew->workers;
    fl_arena_defer(&crew->arena, free_seats, crew);
    return fl_arena_status(&crew->arena, error);
}

fitline_status fl_crew_begin(fl_crew *crew, const fl_task *task, fitline_error *error) {
    const fl_consumer *consumer = &crew->pass->consumer;
    fl_seat *worker = &crew->worker_seats[task->worker];
    fl_seat *slot = &crew->slot_seats[task->slot];
    if (!worker->of_consumer)
        worker->of_consumer = consumer->create_scratch(consumer->context, &worker->arena, crew->block_rows);
    if (!slot->of_consumer)
        slot->of_consumer = consumer->create_part(consumer->context, &slot->arena);
    if (worker->arena.failed || slot->arena.failed)
        return fl_no_memory(error);
    consumer->reset(consumer->context, slot->of_consumer);
    return FITLINE_OK;
}

fitline_status fl_crew_add(fl_crew *crew, const fl_task *task, const fl_block *block, fitline_error *error) {
    const fl_consumer *consumer = &crew->pass->consumer;
    return consumer->add(consumer->context, crew->worker_seats[task->worker].of_consumer,
                         crew->slot_seats[task->slot].of_consumer, block, error);
}

fitline_status fl_crew_commit(fl_crew *crew, const fl_task *task, fitline_error *error) {
    const fl_consumer *consumer = &crew->pass->consumer;
    return consumer->commit(consumer->context, crew->slot_seats[task->slot].of_consumer, error);
}

bool fl_crew_report(const fl_crew *crew, int64_t done, int64_t total) {
    const fitline_run *run = crew->pass->run;
    return !run || !run->progress || run->progress(run->progress_context, done, total);
}
