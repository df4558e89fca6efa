#include "estimators/descent/samples.h"

#include "base/random.h"
#include "base/vectors.h"
#include "platform/lock.h"
#include "platform/parallel.h"

enum { BLOCK_CELLS = 1 << 15, LEAST_BLOCK_ROWS = 16, BLOCKS_PER_SUM = 8 };
enum { CACHED_CELLS = 1 << 21, ROWS_AHEAD = 24, MOST_GATHERERS = 8, SPINS = 1 << 17 };

static fl_row_loss loss_of(fitline_cost cost) {
    if (fl_is_squared(cost))
        return FL_SQUARED_ERROR;
    return cost == FITLINE_MAE ? FL_ABSOLUTE_ERROR : FL_CROSS_ENTROPY;
}

fl_samples fl_samples_create(const fl_descent_kernels *kernels, size_t count, size_t columns,
                             size_t responses, bool has_intercept, fitline_cost cost) {
    return (fl_samples){.kernels = kernels,
                        .all = {.columns = columns,
                                .responses = responses,
                                .stride = fl_row_stride(columns),
                                .has_intercept = has_intercept,
                                .loss = loss_of(cost),
                                .count = count}};
}

static bool are_side_by_side(const fitline_column *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (columns[i].type != FITLINE_DOUBLE || columns[i].stride != columns[0].stride ||
            columns[i].stride < 0 ||
            (uintptr_t)columns[i].values != (uintptr_t)columns[0].values + i * sizeof(double))
            return false;
    return true;
}

void fl_samples_borrow(fl_samples *rows, const fitline_column *arrays) {
    fl_row_block *all = &rows->all;
    const fitline_column *responses = arrays + all->columns;
    if (!are_side_by_side(arrays, all->columns) || !are_side_by_side(responses, all->responses)) {
        rows->columns = arrays;
        return;
    }
    all->x = arrays->values;
    all->x_stride = (size_t)arrays->stride;
    all->y = responses->values;
    all->y_stride = (size_t)responses->stride;
}

double fl_loss_weight(fitline_cost cost, double residuals) {
    if (cost == FITLINE_SSE)
        return 1;
    return (cost == FITLINE_HALF_MSE ? 0.5 : 1) / residuals;
}

fl_batches fl_batches_for(fitline_cost cost, size_t responses, int64_t batch, bool maximize) {
    double factor = fl_slope_factor(cost) * fl_loss_weight(cost, (double)responses);
    return (fl_batches){
        .batch = (size_t)batch, .factor = maximize ? -factor : factor, .is_mean = cost != FITLINE_SSE};
}

/* Fisher and Yates' shuffle, built from the front. */
void fl_shuffle(uint32_t *order, size_t count, uint64_t seed, uint64_t epoch) {
    fl_random random = {.seed = seed, .purpose = FL_FOR_SHUFFLES, .stream = epoch};
    for (size_t row = 0; row < count; row++) {
        size_t place = fl_random_below(&random, row + 1);
        order[row] = order[place];
        order[place] = (uint32_t)row;
    }
}

fitline_status fl_check_shuffle(int64_t rows, fitline_error *error) {
    if (rows > UINT32_MAX)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "at most 4,294,967,295 rows can be shuffled; take them in order");
    return FITLINE_OK;
}

static size_t rows_per_block(const fl_samples *rows) {
    return fl_min(fl_max(BLOCK_CELLS / fl_row_width(rows), LEAST_BLOCK_ROWS), rows->all.count);
}

size_t fl_block_buffer_size(const fl_samples *rows) {
    return rows_per_block(rows) * fl_row_width(rows);
}

FL_INLINE void prefetch_row(const fl_row_block *all, size_t row) {
    for (size_t c = 0; c < all->columns + FL_MAX_LANES; c += FL_MAX_LANES)
        __builtin_prefetch(all->x + row * all->x_stride + fl_min(c, all->columns));
    __builtin_prefetch(all->y + row * all->y_stride);
}

static void gather(const fl_samples *rows, const uint32_t *order, size_t first, size_t count,
                   double *buffer) {
    const fl_row_block *all = &rows->all;
    size_t width = fl_row_width(rows);
    if (rows->columns)
        rows->kernels->copy_rows(&(fl_array_rows){rows->columns, width, order, first, count}, buffer);
    for (size_t i = 0; !rows->columns && i < count; i++) {
        size_t row = order ? order[first + i] : first + i;
        if (order && i + ROWS_AHEAD < count)
            prefetch_row(all, order[first + i + ROWS_AHEAD]);
        fl_copy(buffer + i * width, all->x + row * all->x_stride, all->columns);
        fl_copy(buffer + i * width + all->columns, all->y + row * all->y_stride, width - all->columns);
    }
}

/* Rows taken at random from beyond the cache are slow to reach, and other threads can do the waiting. */
static bool needs_buffer(const fl_samples *rows, const fl_row_view *view) {
    bool is_large = rows->all.count * fl_row_width(rows) > CACHED_CELLS;
    return rows->columns || (view && (view->means || (view->order && is_large)));
}

fl_row_block fl_samples_block(const fl_samples *rows, const fl_row_view *view, size_t first, size_t count,
                              double *buffer) {
    fl_row_block block = rows->all;
    const uint32_t *order = view ? view->order : NULL;
    block.count = fl_min(count, block.count - first);
    if (!needs_buffer(rows, view)) {
        block.order = order ? order + first : NULL;
        block.x += order ? 0 : first * block.x_stride;
        block.y += order ? 0 : first * block.y_stride;
        return block;
    }
    gather(rows, order, first, block.count, buffer);
    block.x = buffer;
    block.y = buffer + block.columns;
    block.x_stride = block.y_stride = fl_row_width(rows);
    for (size_t i = 0; view && view->means && i < block.count; i++, buffer += block.x_stride)
        for (size_t c = 0; c < block.columns; c++)
            buffer[c] = (buffer[c] - view->means[c]) / view->deviations[c];
    return block;
}

static int64_t task_count(const fl_samples *rows, size_t rows_per_task) {
    return (int64_t)((rows->all.count + rows_per_task - 1) / rows_per_task);
}

typedef struct {
    const fl_samples *rows;
    const double *point;
    size_t width;
    double *buffers;       /* for each worker */
    double *losses, *sums; /* for each slot */
    double *total_loss, *total_sums;
} summation;

static fitline_status sum_blocks(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    summation *s = context;
    size_t block_rows = rows_per_block(s->rows);
    size_t first = (size_t)task->index * BLOCKS_PER_SUM * block_rows;
    size_t end = fl_min(first + BLOCKS_PER_SUM * block_rows, s->rows->all.count);
    double *buffer = s->buffers ? s->buffers + task->worker * fl_block_buffer_size(s->rows) : NULL;
    double *sums = s->sums + task->slot * s->width;
    double loss = 0;
    fl_clear(sums, s->width);
    for (; first < end; first += block_rows) {
        fl_row_block block = fl_samples_block(s->rows, NULL, first, block_rows, buffer);
        loss += s->rows->kernels->row_sums(&block, s->point, s->total_sums ? sums : NULL);
    }
    s->losses[task->slot] = loss;
    return FITLINE_OK;
}

static fitline_status add_to_total(void *context, fl_task *task, fitline_error *error) {
    (void)error;
    summation *s = context;
    *s->total_loss += s->losses[task->slot];
    if (s->total_sums)
        fl_add_scaled(s->total_sums, s->total_sums, 1, s->sums + task->slot * s->width, s->width);
    return FITLINE_OK;
}

fitline_status fl_samples_sum(const fl_samples *rows, int threads, const double *point, double *loss,
                              double *sums) {
    size_t width = rows->all.responses * rows->all.stride;
    *loss = 0;
    if (sums)
        fl_clear(sums, width);
    if (!rows->columns && rows->all.count == rows_per_block(rows)) {
        *loss = rows->kernels->row_sums(&rows->all, point, sums);
        return FITLINE_OK;
    }
    fl_arena arena = {0};
    summation s = {.rows = rows, .point = point, .width = width, .total_loss = loss, .total_sums = sums};
    fl_reduce reduce = {.context = &s, .work = sum_blocks, .commit = add_to_total};
    reduce.tasks = task_count(rows, BLOCKS_PER_SUM * rows_per_block(rows));
    reduce.workers = fl_worker_count(&(fitline_run){.threads = threads}, reduce.tasks);
    s.buffers = rows->columns ? fl_vector(&arena, reduce.workers * fl_block_buffer_size(rows)) : NULL;
    s.losses = fl_vector(&arena, reduce.workers * FL_SLOTS_PER_WORKER);
    s.sums = fl_vector(&arena, reduce.workers * FL_SLOTS_PER_WORKER * width);
    fitline_status status = arena.failed ? FITLINE_NO_MEMORY : fl_reduce_run(&reduce, NULL);
    fl_arena_free(&arena);
    return status;
}

/* The steps must follow one another, but the blocks that they read can be gathered in parallel. */
typedef struct {
    const fl_samples *rows;
    const fl_row_view *view;
    fl_batches *batches;
    double *buffers;      /* for each worker */
    _Atomic int64_t turn; /* the block whose steps come next */
    fl_lock lock;
    fl_condition turn_passed;
} pass;

static void sleep_until(pass *p, int64_t turn) {
    if (p->turn >= turn)
        return;
    fl_lock_acquire(&p->lock);
    while (p->turn < turn)
        fl_condition_wait(&p->turn_passed, &p->lock);
    fl_lock_release(&p->lock);
}

/* A block's steps take less time than waking does, so the next in line stays awake for a while. */
static void await_turn(pass *p, int64_t turn) {
    sleep_until(p, turn - 1);
    for (int spins = 0; spins < SPINS && p->turn < turn; spins++)
        continue;
    sleep_until(p, turn);
}

static void pass_turn(pass *p) {
    fl_lock_acquire(&p->lock);
    p->turn++;
    fl_lock_release(&p->lock);
    fl_condition_broadcast(&p->turn_passed);
}

/* The thread that gathered a block takes its steps, as moving it to another core costs more than they do. */
static fitline_status step_through_block(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    pass *p = context;
    size_t count = rows_per_block(p->rows);
    double *buffer = p->buffers + task->worker * fl_block_buffer_size(p->rows);
    fl_row_block block = fl_samples_block(p->rows, p->view, (size_t)task->index * count, count, buffer);
    await_turn(p, task->index);
    p->rows->kernels->batch_steps(&block, p->batches);
    pass_turn(p);
    return FITLINE_OK;
}

fitline_status fl_samples_pass(const fl_samples *rows, const fl_row_view *view, const fitline_run *run,
                               fl_batches *batches, fitline_error *error) {
    batches->rows_left = rows->all.count;
    if (!needs_buffer(rows, view)) {
        fl_row_block all = fl_samples_block(rows, view, 0, rows->all.count, NULL);
        rows->kernels->batch_steps(&all, batches);
        return FITLINE_OK;
    }
    fl_arena arena = {0};
    pass p = {.rows = rows, .view = view, .batches = batches, .lock = FL_LOCK, .turn_passed = FL_CONDITION};
    fl_reduce reduce = {.context = &p, .work = step_through_block};
    reduce.tasks = task_count(rows, rows_per_block(rows));
    reduce.workers = fl_min(fl_worker_count(run, reduce.tasks), MOST_GATHERERS);
    p.buffers = fl_vector(&arena, reduce.workers * fl_block_buffer_size(rows));
    fitline_status status = arena.failed ? fl_no_memory(error) : fl_reduce_run(&reduce, error);
    fl_condition_destroy(&p.turn_passed);
    fl_lock_destroy(&p.lock);
    fl_arena_free(&arena);
    return status;
}
