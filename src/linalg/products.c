#include "linalg/products.h"

#include "linalg/cholesky.h"
#include "platform/parallel.h"
#include "platform/resources.h"

enum { SLAB_CELLS = 8192, TASK_CELLS = 1 << 17, FEWEST_TASK_ROWS = 1024, MOST_TASK_ROWS = 4096 };

/* One side of the products, from some row of a slab on. */
typedef struct {
    const double **hi, **lo;
    double *norms;
} side;

typedef struct {
    fl_slab slab;
    fl_dd_array weighted;
    side left, right;
} worker;

typedef struct {
    const fl_engine *engine;
    const fl_product_pass *pass;
    size_t slab_rows, task_rows, stride;
    worker *workers;
    fl_dd_array sums, *slots; /* a lone task needs no slot */
} summing;

static const double zeros[FL_SUM_ROWS];

static size_t square_size(size_t size) {
    return size * fl_matrix_stride(size) + FL_MAX_LANES;
}

fl_dd_array fl_square_create(fl_arena *arena, size_t size) {
    return fl_dd_array_create(arena, square_size(size));
}

void fl_square_mirror(double *square, size_t size, size_t stride) {
    for (size_t first = 0; first < size; first += FL_MAX_LANES) {
        size_t end = fl_min(first + FL_MAX_LANES, size);
        for (size_t j = 0; j < end; j++)
            for (size_t i = fl_max(first, j + 1); i < end; i++)
                square[i * stride + j] = square[j * stride + i];
    }
}

static fl_dd_array create_cells(fl_arena *arena, size_t count, bool has_lows) {
    return (fl_dd_array){fl_arena_scratch(arena, count, sizeof(double)),
                         has_lows ? fl_arena_scratch(arena, count, sizeof(double)) : NULL};
}

static side create_side(fl_arena *arena, size_t columns) {
    return (side){FL_NEW(arena, const double *, columns), FL_NEW(arena, const double *, columns),
                  fl_vector(arena, columns)};
}

static worker create_worker(fl_arena *arena, const summing *s) {
    const fl_product_pass *pass = s->pass;
    size_t stride = fl_matrix_stride(s->slab_rows), cells = pass->columns * stride;
    return (worker){.slab = {.stride = stride,
                             .cells = create_cells(arena, cells, pass->is_exact),
                             .hi = FL_NEW(arena, const double *, pass->columns),
                             .lo = FL_NEW(arena, const double *, pass->columns),
                             .weights = fl_arena_scratch(arena, stride, sizeof(double)),
                             .next = FL_NEW(arena, const char *, pass->columns)},
                    .weighted = create_cells(arena, pass->is_weighted ? cells : 0, pass->is_exact),
                    .left = create_side(arena, pass->columns),
                    .right = create_side(arena, pass->columns)};
}

static void weigh(const summing *s, const worker *w, size_t j, size_t first, size_t rows) {
    double *hi = w->weighted.hi + j * w->slab.stride, *weights = w->slab.weights + first;
    w->left.hi[j] = hi;
    if (!s->pass->is_exact) {
        s->engine->dense->multiply(w->right.hi[j], weights, rows, hi);
        return;
    }
    double *lo = w->weighted.lo + j * w->slab.stride;
    w->left.lo[j] = lo;
    s->engine->kernels->multiply((fl_dd_array){weights, NULL},
                                 (fl_dd_array){(double *)w->right.hi[j], (double *)w->right.lo[j]}, rows,
                                 (fl_dd_array){hi, lo});
    w->left.norms[j] = s->engine->kernels->norm(hi, rows);
}

static void add_rows(const summing *s, worker *w, size_t first, fl_dd_array sums) {
    const fl_product_pass *pass = s->pass;
    const fl_slab *slab = &w->slab;
    size_t rows = fl_min(FL_SUM_ROWS, slab->padded - first);
    bool has_lows = pass->is_weighted;
    for (size_t j = 0; j < pass->columns; j++) {
        w->right.hi[j] = slab->hi[j] + first;
        if (pass->is_exact) {
            has_lows |= slab->lo[j] != NULL;
            w->right.lo[j] = slab->lo[j] ? slab->lo[j] + first : zeros;
            w->right.norms[j] = s->engine->kernels->norm(w->right.hi[j], rows);
        }
        if (pass->is_weighted)
            weigh(s, w, j, first, rows);
    }
    const side *left = pass->is_weighted ? &w->left : &w->right;
    s->engine->kernels->add_products(
        &(fl_products){.left = {pass->columns, left->hi, has_lows ? left->lo : NULL, left->norms},
                       .right = {pass->columns, w->right.hi, has_lows ? w->right.lo : NULL, w->right.norms},
                       .rows = rows,
                       .is_exact = pass->is_exact,
                       .sums = sums,
                       .stride = s->stride,
                       .prefetch = &w->slab.prefetch});
}

static fitline_status sum_task(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const summing *s = context;
    worker w = s->workers[task->worker]; /* a copy, as the workers share cache lines */
    fl_slab *slab = &w.slab;
    fl_dd_array sums = s->slots ? s->slots[task->slot] : s->sums;
    if (s->slots)
        fl_clear(sums.hi, square_size(s->pass->columns));
    if (s->slots && sums.lo)
        fl_clear(sums.lo, square_size(s->pass->columns));
    size_t start = (size_t)task->index * s->task_rows, end = fl_min(start + s->task_rows, s->pass->rows);
    for (slab->first = start; slab->first < end; slab->first += s->slab_rows) {
        slab->count = fl_min(s->slab_rows, end - slab->first);
        slab->padded = fl_round_up(slab->count, FL_MAX_LANES);
        s->pass->fill(s->pass->context, slab);
        for (size_t first = 0; first < slab->padded; first += FL_SUM_ROWS)
            add_rows(s, &w, first, sums);
    }
    return FITLINE_OK;
}

static fitline_status commit_task(void *context, fl_task *task, fitline_error *error) {
    (void)error;
    const summing *s = context;
    for (size_t i = 0; s->slots && i < s->pass->columns; i++) {
        fl_dd_array from = s->slots[task->slot];
        size_t skipped = i / FL_MAX_LANES * FL_MAX_LANES, at = i * s->stride + skipped;
        s->engine->kernels->add_multiple(fl_dd_of(1),
                                         (fl_dd_array){from.hi + at, from.lo ? from.lo + at : NULL},
                                         s->stride - skipped, fl_dd_from(s->sums, at));
    }
    return FITLINE_OK;
}

static bool keep_going(void *context) {
    return fl_engine_poll(((const summing *)context)->engine, NULL) == FITLINE_OK;
}

/* Tasks come in fours, so that threads end together, and are long enough to pay for their commits. */
static size_t rows_per_task(const fl_product_pass *pass) {
    size_t wanted = fl_min(fl_max(pass->rows / 16, FEWEST_TASK_ROWS), MOST_TASK_ROWS);
    wanted = fl_max(wanted, TASK_CELLS / pass->columns);
    size_t tasks = pass->rows <= wanted ? 1 : fl_round_up(pass->rows / wanted, 4);
    return fl_round_up(pass->rows / tasks + 1, 64);
}

static fitline_status sum_in(fl_arena *arena, summing *s, fitline_error *error) {
    size_t columns = s->pass->columns;
    int64_t tasks = (int64_t)((s->pass->rows + s->task_rows - 1) / s->task_rows);
    size_t workers = fl_worker_count(&s->engine->run, tasks), slots = workers * FL_SLOTS_PER_WORKER;
    FL_TRY(
        fl_check_memory((double)((slots + 1) * square_size(columns) * sizeof(fl_dd)), "this model", error));
    s->workers = FL_NEW(arena, worker, workers);
    s->slots = tasks > 1 ? FL_NEW(arena, fl_dd_array, slots) : NULL;
    for (size_t i = 0; s->workers && i < workers; i++)
        s->workers[i] = create_worker(arena, s);
    for (size_t i = 0; s->slots && i < slots; i++)
        s->slots[i] = create_cells(arena, square_size(columns), s->pass->is_exact);
    FL_TRY(fl_arena_status(arena, error));
    fl_reduce reduce = {.context = s,
                        .tasks = tasks,
                        .workers = workers,
                        .work = sum_task,
                        .commit = commit_task,
                        .keep_going = keep_going};
    return fl_reduce_run(&reduce, error);
}

fitline_status fl_sum_products(const fl_engine *engine, const fl_product_pass *pass, fl_dd_array sums,
                               fitline_error *error) {
    size_t strips = fl_min(fl_max(SLAB_CELLS / pass->columns / FL_SUM_ROWS, 1), FL_SLAB_ROWS / FL_SUM_ROWS);
    summing s = {.engine = engine,
                 .pass = pass,
                 .slab_rows = fl_min(strips * FL_SUM_ROWS, fl_round_up(pass->rows, FL_MAX_LANES)),
                 .task_rows = rows_per_task(pass),
                 .stride = fl_matrix_stride(pass->columns),
                 .sums = sums};
    fl_arena arena = {0};
    fitline_status status = sum_in(&arena, &s, error);
    fl_arena_free(&arena);
    return status;
}
