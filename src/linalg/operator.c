#include "linalg/operator.h"

/* A task clears and commits a sum for each column, and so needs several entries for each to be worth it. */
enum { TASK_ENTRIES = 1 << 16, ENTRIES_PER_SUM = 8, MOST_TASKS = 64 };
enum { BLOCK_CELLS = 1 << 15, FEWEST_BLOCK_ROWS = 8, FEWEST_ROW_WISE_COLUMNS = 16 };

struct fl_operator_room {
    double *values;
    fl_array_block cells; /* of a dense matrix that is read as columns */
};

typedef struct {
    const fl_operator *op;
    fl_operator_pass *pass;
    size_t count; /* of the sums that a task commits */
} operation;

static bool is_by_sparse_columns(const fitline_array *x) {
    return fl_is_sparse(x) && x->sparse.is_by_columns;
}

static bool is_row_wise(const fitline_array *x) {
    return fl_array_is_by_rows(x) && x->columns >= FEWEST_ROW_WISE_COLUMNS;
}

/* The totals come first. Then, for each vector, a sum for each column and the ones; or for each row. */
static size_t sum_count(const fl_operator *op) {
    return FL_OPERATOR_TOTALS + op->width * (is_by_sparse_columns(&op->x) ? op->x.rows : op->x.columns + 1);
}

static void plan_tasks(fl_operator *op) {
    const fitline_array *x = &op->x;
    size_t entries = fl_is_sparse(x) ? fl_entry_count(x) + x->rows : x->rows * x->columns;
    size_t each = fl_max(TASK_ENTRIES, ENTRIES_PER_SUM * (fl_is_sparse(x) ? fl_line_length(x) : x->columns));
    op->tasks = entries < 2 * each ? 1 : fl_min(fl_round_up(entries / each, 2), MOST_TASKS);
    op->workers = fl_worker_count(&op->engine->run, (int64_t)op->tasks);
    size_t cached = fl_round_up(fl_max(BLOCK_CELLS / x->columns, FEWEST_BLOCK_ROWS), FL_MAX_LANES);
    bool has_short_runs = !fl_is_sparse(x) && (x->row_stride != 1 || x->type == FITLINE_FLOAT);
    op->block_rows = has_short_runs ? fl_min(cached, FL_OPERATOR_ROWS) : FL_OPERATOR_ROWS;
}

fitline_status fl_operator_create(fl_arena *arena, const fl_engine *engine, const fitline_array *x,
                                  size_t width, fl_operator *op, fitline_error *error) {
    *op = (fl_operator){.engine = engine, .x = *x, .width = width, .offsets = fl_vector(arena, width)};
    plan_tasks(op);
    size_t slots = op->tasks > 1 ? op->workers * FL_SLOTS_PER_WORKER : 0;
    op->rooms = FL_NEW(arena, struct fl_operator_room, op->workers);
    op->slots = FL_NEW(arena, double *, slots);
    op->sums = fl_vector(arena, sum_count(op));
    op->row_values = is_by_sparse_columns(x) ? op->sums + FL_OPERATOR_TOTALS : NULL;
    for (size_t i = 0; i < slots && !arena->failed; i++)
        op->slots[i] = fl_arena_scratch(arena, sum_count(op) + FL_MAX_LANES, sizeof(double));
    for (size_t i = 0; i < op->workers && !arena->failed; i++) {
        size_t columns = fl_is_sparse(x) || is_row_wise(x) ? 0 : x->columns,
               stride = op->block_rows + FL_MAX_LANES;
        op->rooms[i].values = fl_vector(arena, 2 * width * FL_OPERATOR_STRIDE);
        op->rooms[i].cells = (fl_array_block){fl_arena_scratch(arena, columns * stride + 1, sizeof(double)),
                                              stride, FL_NEW(arena, const double *, columns)};
    }
    return fl_arena_status(arena, error);
}

/* The first line of a task. Tasks have about as many entries each. */
static size_t task_start(const fl_operator *op, size_t task) {
    const fitline_array *x = &op->x;
    if (!fl_is_sparse(x))
        return task >= op->tasks ? x->rows : x->rows * task / op->tasks / FL_MAX_LANES * FL_MAX_LANES;
    size_t low = 0, high = fl_line_count(x);
    if (task >= op->tasks)
        return high;
    size_t wanted = fl_line_start(x, 0) + (fl_entry_count(x) + high) * task / op->tasks;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fl_line_start(x, middle) + middle < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void multiply_block(const fl_operator *op, const struct fl_operator_room *room,
                           const fl_operator_block *block, const double *vector, double *values) {
    const fitline_array *x = &op->x;
    if (fl_is_sparse(x))
        fl_sparse_add_dots(x, block->first, block->count, vector, values);
    else if (is_row_wise(x))
        op->engine->dense->add_row_dots(values, fl_array_at(x, block->first, 0), x->type == FITLINE_FLOAT,
                                        (size_t)x->row_stride, block->count, vector, x->columns);
    for (size_t j = 0; !fl_is_sparse(x) && !is_row_wise(x) && j < x->columns; j += FL_MAX_LANES)
        op->engine->dense->add_columns(values, vector + j, room->cells.columns + j,
                                       fl_min(FL_MAX_LANES, x->columns - j), block->count);
}

static void add_block_products(const fl_operator *op, const struct fl_operator_room *room,
                               const fl_operator_block *block, const double *values, double *sums) {
    const fitline_array *x = &op->x;
    const fl_dense_kernels *dense = op->engine->dense;
    if (fl_is_sparse(x))
        fl_sparse_add_lines(x, block->first, block->count, values, NULL, sums);
    else if (is_row_wise(x))
        dense->add_rows(sums, fl_array_at(x, block->first, 0), x->type == FITLINE_FLOAT,
                        (size_t)x->row_stride, block->count, values, x->columns);
    else
        for (size_t j = 0; j < x->columns; j++)
            sums[j] += dense->dot(room->cells.columns[j], values, block->count);
    sums[x->columns] += op->engine->kernels->sum_present(values, block->count);
}

static fl_operator_block begin_block(const fl_operator *op, size_t worker, size_t first, size_t end,
                                     double *totals) {
    double *values = op->rooms[worker].values;
    fl_operator_block block = {first, fl_min(op->block_rows, end - first), values,
                               values + op->width * FL_OPERATOR_STRIDE, totals};
    for (size_t k = 0; k < op->width; k++)
        for (size_t i = 0; i < block.count; i++)
            values[k * FL_OPERATOR_STRIDE + i] = op->offsets[k];
    return block;
}

/* A lone task adds straight to the result. */
static double *begin_sums(const operation *o, const fl_task *task) {
    double *sums = o->op->tasks > 1 ? o->op->slots[task->slot] : o->op->sums;
    fl_clear(sums, o->count);
    return sums;
}

static fitline_status work_rows(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const operation *o = context;
    const fl_operator *op = o->op;
    const fl_operator_pass *pass = o->pass;
    const struct fl_operator_room *room = &op->rooms[task->worker];
    size_t terms = op->x.columns + 1, end = task_start(op, (size_t)task->index + 1);
    double *sums = begin_sums(o, task);
    for (size_t first = task_start(op, (size_t)task->index); first < end; first += op->block_rows) {
        fl_operator_block block = begin_block(op, task->worker, first, end, sums);
        if (!fl_is_sparse(&op->x) && !is_row_wise(&op->x))
            fl_array_read(op->engine->kernels, &op->x, (fitline_rows){NULL, first, block.count}, room->cells);
        for (size_t k = 0; pass->vectors && k < op->width; k++)
            multiply_block(op, room, &block, pass->vectors + k * terms,
                           block.values + k * FL_OPERATOR_STRIDE);
        pass->work(pass->context, &block);
        for (size_t k = 0; pass->products && k < op->width; k++)
            add_block_products(op, room, &block, block.values + k * FL_OPERATOR_STRIDE,
                               sums + FL_OPERATOR_TOTALS + k * terms);
    }
    return FITLINE_OK;
}

static fitline_status commit_sums(void *context, fl_task *task, fitline_error *error) {
    (void)error;
    const operation *o = context;
    o->op->engine->dense->add_scaled(o->op->sums, 1, o->op->slots[task->slot], o->count);
    return FITLINE_OK;
}

static fitline_status run_tasks(operation *o,
                                fitline_status (*work)(void *, const fl_task *, fitline_error *),
                                fitline_error *error) {
    const fl_operator *op = o->op;
    fl_clear(op->sums, o->count);
    fl_reduce reduce = {.context = o,
                        .tasks = (int64_t)op->tasks,
                        .workers = op->workers,
                        .work = work,
                        .commit = o->count ? commit_sums : NULL};
    return op->tasks > 1 ? fl_reduce_run(&reduce, error) : work(o, &(fl_task){0}, error);
}

static fitline_status run_by_rows(const fl_operator *op, fl_operator_pass *pass, fitline_error *error) {
    operation o = {op, pass, pass->products ? sum_count(op) : FL_OPERATOR_TOTALS};
    FL_TRY(run_tasks(&o, work_rows, error));
    fl_copy(pass->totals, op->sums, FL_OPERATOR_TOTALS);
    if (pass->products)
        fl_copy(pass->products, op->sums + FL_OPERATOR_TOTALS, o.count - FL_OPERATOR_TOTALS);
    return FITLINE_OK;
}

static fitline_status add_columns(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const operation *o = context;
    const fitline_array *x = &o->op->x;
    size_t first = task_start(o->op, (size_t)task->index), end = task_start(o->op, (size_t)task->index + 1);
    double *sums = begin_sums(o, task) + FL_OPERATOR_TOTALS;
    for (size_t k = 0; o->pass->vectors && k < o->op->width; k++)
        fl_sparse_add_lines(x, first, end - first, o->pass->vectors + k * (x->columns + 1) + first, NULL,
                            sums + k * x->rows);
    return FITLINE_OK;
}

static fitline_status dot_columns(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const operation *o = context;
    const fitline_array *x = &o->op->x;
    size_t first = task_start(o->op, (size_t)task->index), end = task_start(o->op, (size_t)task->index + 1);
    for (size_t k = 0; k < o->op->width; k++)
        fl_sparse_add_dots(x, first, end - first, o->op->row_values + k * x->rows,
                           o->pass->products + k * (x->columns + 1) + first);
    return FITLINE_OK;
}

static fitline_status run_by_columns(const fl_operator *op, fl_operator_pass *pass, fitline_error *error) {
    size_t rows = op->x.rows, terms = op->x.columns + 1;
    FL_TRY(run_tasks(&(operation){op, pass, sum_count(op)}, add_columns, error));
    fl_clear(pass->totals, FL_OPERATOR_TOTALS);
    for (size_t first = 0; first < rows; first += op->block_rows) {
        fl_operator_block block = begin_block(op, 0, first, rows, pass->totals);
        for (size_t k = 0; k < op->width; k++)
            op->engine->dense->add_scaled(block.values + k * FL_OPERATOR_STRIDE, 1,
                                          op->row_values + k * rows + first, block.count);
        pass->work(pass->context, &block);
        for (size_t k = 0; k < op->width; k++)
            fl_copy(op->row_values + k * rows + first, block.values + k * FL_OPERATOR_STRIDE, block.count);
    }
    if (!pass->products)
        return FITLINE_OK;
    fl_clear(pass->products, op->width * terms);
    for (size_t k = 0; k < op->width; k++)
        pass->products[(k + 1) * terms - 1] =
            op->engine->kernels->sum_present(op->row_values + k * rows, rows);
    return run_tasks(&(operation){op, pass, 0}, dot_columns, error);
}

fitline_status fl_operator_run(const fl_operator *op, fl_operator_pass *pass, fitline_error *error) {
    const fl_dense_kernels *dense = op->engine->dense;
    size_t columns = op->x.columns;
    fl_clear(op->offsets, op->width);
    for (size_t k = 0; pass->vectors && k < op->width; k++) {
        const double *vector = pass->vectors + k * (columns + 1);
        op->offsets[k] = vector[columns] - (op->centres ? dense->dot(op->centres, vector, columns) : 0);
    }
    FL_TRY((is_by_sparse_columns(&op->x) ? run_by_columns : run_by_rows)(op, pass, error));
    for (size_t k = 0; pass->products && op->centres && k < op->width; k++) {
        double *products = pass->products + k * (columns + 1);
        dense->add_scaled(products, -products[columns], op->centres, columns);
    }
    return fl_engine_poll(op->engine, error);
}
