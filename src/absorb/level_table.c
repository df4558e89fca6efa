#include "absorb/level_table.h"

#include <string.h>

#include "absorb/graph.h"
#include "base/vectors.h"
#include "platform/parallel.h"
#include "platform/resources.h"

/* The columns of factors are quicker dense if they are few, or if they are not many and their table is small.
 */
enum { FEWEST_SPARSE_COLUMNS = 24, MOST_DENSE_COLUMNS = 128, FEWEST_SPARSE_SUMS = 1 << 20 };
enum { TASK_LEVELS = 64 * FL_SUM_ROWS };

static bool has_factor(const fl_schema *schema, const fl_term *term) {
    for (size_t place = 0; place < term->count; place++)
        if (fl_term_part(schema, term, place)->kind == FL_CONTRASTS)
            return true;
    return false;
}

fl_level_table fl_plain_level_table(fl_arena *arena, size_t column_count, size_t level_count) {
    size_t *slots = FL_NEW(arena, size_t, column_count);
    for (size_t j = 0; j < column_count && slots; j++)
        slots[j] = j;
    return (fl_level_table){.level_count = level_count,
                            .column_count = column_count,
                            .slots = slots,
                            .slot_count = column_count,
                            .stride = fl_round_up(column_count, FL_PANEL)};
}

fl_level_table fl_level_table_for(fl_arena *arena, const fl_design *design, size_t others, size_t level_count,
                                  bool may_be_sparse) {
    fl_level_table table = fl_plain_level_table(arena, design->column_count + others, level_count);
    size_t *slots = (size_t *)table.slots, used = 0;
    if (!slots)
        return table;
    for (size_t t = 0; t < design->schema->term_count; t++)
        for (size_t j = design->first_columns[t]; j < design->first_columns[t + 1]; j++)
            slots[j] = has_factor(design->schema, &design->schema->terms[t]) ? FL_NONE : used++;
    for (size_t j = design->column_count; j < table.column_count; j++)
        slots[j] = used++;
    size_t wide = table.column_count - used;
    bool is_small = wide <= MOST_DENSE_COLUMNS && wide * level_count < FEWEST_SPARSE_SUMS;
    if (!may_be_sparse || wide < FEWEST_SPARSE_COLUMNS || is_small)
        for (size_t j = 0; j < design->column_count; j++)
            slots[j] = slots[j] == FL_NONE ? used++ : slots[j];
    table.slot_count = used;
    table.stride = fl_round_up(used, FL_PANEL);
    return table;
}

fitline_status fl_level_table_allocate(fl_arena *arena, fl_level_table *table, fitline_error *error) {
    FL_TRY(fl_check_absorbing_memory((double)table->level_count * (double)(table->stride * sizeof(fl_dd)),
                                     error));
    table->records = fl_arena_allocate(arena, table->level_count, table->stride * sizeof(fl_dd));
    return fl_arena_status(arena, error);
}

fitline_status fl_level_table_set_entries(fl_arena *arena, fl_level_table *table,
                                          const fl_level_entry *entries, size_t count, fitline_error *error) {
    size_t *starts = table->starts = FL_NEW(arena, size_t, table->level_count + 2);
    table->entries = FL_NEW(arena, fl_level_entry, count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < count; i++)
        starts[entries[i].level + 2]++;
    for (size_t level = 0; level < table->level_count; level++)
        starts[level + 2] += starts[level + 1];
    for (size_t i = 0; i < count; i++)
        table->entries[starts[entries[i].level + 1]++] = entries[i];
    return FITLINE_OK;
}

void fl_level_block_load(const fl_kernels *kernels, const fl_level_table *table, size_t first, size_t count,
                         fl_dd_array block) {
    fl_dd_array records = fl_level_record(table, first);
    ptrdiff_t step = 2 * (ptrdiff_t)table->stride;
    kernels->gather_columns(records.hi, false, step, count, table->stride, block.hi, FL_SUM_ROWS);
    kernels->gather_columns(records.lo, false, step, count, table->stride, block.lo, FL_SUM_ROWS);
    for (size_t slot = 0; slot < table->slot_count; slot++)
        for (size_t level = count; level % FL_MAX_LANES; level++)
            fl_dd_set(block, slot * FL_SUM_ROWS + level, fl_dd_of(0));
}

typedef struct {
    const fl_level_table *table;
    const fl_level_combinations *wanted;
    const fl_kernels *kernels;
    fl_dd_array *blocks; /* for each worker */
} combining;

static void combine_block(const combining *c, size_t first, size_t count, fl_dd_array block) {
    const fl_level_table *table = c->table;
    const fl_level_combinations *wanted = c->wanted;
    fl_level_block_load(c->kernels, table, first, count, block);
    for (size_t i = 0; i < wanted->count; i++) {
        fl_dd_array row = fl_dd_from(wanted->coefficients, i * wanted->width);
        fl_dd_array out = fl_dd_from(wanted->out, i * wanted->out_stride);
        fl_clear(out.hi + first, fl_round_up(count, FL_MAX_LANES));
        fl_clear(out.lo + first, fl_round_up(count, FL_MAX_LANES));
        for (size_t j = 0; j < fl_min(wanted->width, table->column_count); j++)
            if (row.hi[j] != 0 && table->slots[j] != FL_NONE)
                c->kernels->add_multiple(fl_dd_get(row, j), fl_dd_from(block, table->slots[j] * FL_SUM_ROWS),
                                         fl_round_up(count, FL_MAX_LANES), fl_dd_from(out, first));
        for (size_t at = fl_first_entry(table, first); at < fl_first_entry(table, first + count); at++) {
            const fl_level_entry *entry = &table->entries[at];
            if (entry->column < wanted->width && row.hi[entry->column] != 0)
                fl_dd_set(out, entry->level,
                          fl_dd_add_product(fl_dd_get(out, entry->level), fl_dd_get(row, entry->column),
                                            entry->value));
        }
    }
}

static fitline_status combine_task(void *context, const fl_task *task, fitline_error *error) {
    const combining *c = context;
    (void)error;
    size_t first = (size_t)task->index * TASK_LEVELS,
           end = fl_min(first + TASK_LEVELS, c->table->level_count);
    for (; first < end; first += FL_SUM_ROWS)
        combine_block(c, first, fl_min(FL_SUM_ROWS, end - first), c->blocks[task->worker]);
    return FITLINE_OK;
}

fitline_status fl_combine_level_columns(const fl_level_table *table, const fl_level_combinations *wanted,
                                        const fitline_run *run, fitline_error *error) {
    combining c = {.table = table, .wanted = wanted};
    FL_TRY(fl_kernels_select(run, &c.kernels, error));
    fl_reduce reduce = {.context = &c,
                        .tasks = (int64_t)((table->level_count + TASK_LEVELS - 1) / TASK_LEVELS),
                        .work = combine_task};
    reduce.workers = fl_worker_count(run, reduce.tasks);
    fl_arena arena = {0};
    c.blocks = FL_NEW(&arena, fl_dd_array, reduce.workers);
    for (size_t i = 0; i < reduce.workers && c.blocks; i++)
        c.blocks[i] = fl_level_block_create(&arena, table);
    fitline_status status = arena.failed ? fl_no_memory(error) : fl_reduce_run(&reduce, error);
    fl_arena_free(&arena);
    return status;
}
