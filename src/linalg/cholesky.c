#include "linalg/cholesky.h"

#include <string.h>

#include "platform/parallel.h"
#include "platform/progress.h"
#include "platform/resources.h"

/* A panel of rows is first reduced by all earlier rows, in parallel strips of columns, and then by its own.
 */
enum { PANEL_ROWS = 32, STRIP_COLUMNS = 32, OPERATIONS_PER_WORKER = 1 << 20 };

typedef struct {
    const fl_cholesky *c;
    size_t first, end;
    size_t kept_end; /* the rows from here on are zeros so far, as most are with more columns than rows */
} panel;

/* The low words of a rounded factor are mostly never touched. */
static fl_dd_array create_matrix(fl_arena *arena, size_t count, bool is_exact) {
    return (fl_dd_array){fl_arena_written(arena, count, sizeof(double)),
                         (is_exact ? fl_arena_written : fl_arena_allocate)(arena, count, sizeof(double))};
}

fitline_status fl_cholesky_init(fl_cholesky *cholesky, size_t size, fl_arena *gram_arena,
                                fl_arena *inverse_arena, fitline_error *error) {
    size_t stride = fl_matrix_stride(size), count = fl_round_up(size, FL_ELIMINATION_ROWS) * stride;
    FL_TRY(fl_check_memory(2 * (double)count * sizeof(fl_dd), "this model", error));
    cholesky->size = size;
    cholesky->stride = stride;
    cholesky->gram = create_matrix(gram_arena, count, cholesky->is_exact);
    cholesky->inverse = create_matrix(inverse_arena, count, cholesky->is_exact);
    return gram_arena->failed || inverse_arena->failed ? fl_no_memory(error) : FITLINE_OK;
}

typedef struct {
    size_t from, to;
} range;

/* Subtracts from `height` rows, starting at `row`, their parts along the source rows. */
static void reduce(const fl_cholesky *c, fl_dd_array matrix, size_t row, size_t height, range sources,
                   range columns) {
    if (sources.to <= sources.from)
        return;
    c->kernels->eliminate(
        &(fl_elimination){.target_count = height,
                          .source_count = sources.to - sources.from,
                          .width = fl_round_up(columns.to - columns.from, FL_MAX_LANES),
                          .stride = c->stride,
                          .factor_stride = c->stride,
                          .targets = fl_dd_from(matrix, row * c->stride + columns.from),
                          .sources = fl_dd_from(matrix, sources.from * c->stride + columns.from),
                          .factors = fl_dd_from(c->gram, sources.from * c->stride + row),
                          .is_exact = c->is_exact});
}

/* Left of the panel a strip belongs to the inverse, which is zero above its diagonal. */
static fitline_status reduce_strip(void *context, const fl_task *task, fitline_error *error) {
    const panel *p = context;
    (void)error;
    size_t column = (size_t)task->index * STRIP_COLUMNS;
    range columns = {column, fl_min(column + STRIP_COLUMNS, p->c->size)};
    bool is_inverse = column < p->first;
    for (size_t row = p->first; row < p->end; row += FL_ELIMINATION_ROWS)
        reduce(p->c, is_inverse ? p->c->inverse : p->c->gram, row, FL_ELIMINATION_ROWS,
               (range){is_inverse ? column : 0, p->kept_end}, columns);
    return FITLINE_OK;
}

static void scale(const fl_cholesky *c, fl_dd_array row, range columns, fl_dd factor) {
    row = fl_dd_from(row, columns.from);
    size_t count = fl_round_up(columns.to - columns.from, FL_MAX_LANES);
    if (factor.hi == 0) {
        memset(row.hi, 0, count * sizeof(double));
        memset(row.lo, 0, count * sizeof(double));
    } else if (c->is_exact) {
        c->kernels->scale(factor, row, count);
    } else {
        for (size_t i = 0; i < count; i++)
            row.hi[i] *= factor.hi;
    }
}

static void finish_row(panel *p, size_t j) {
    const fl_cholesky *c = p->c;
    fl_dd_array gram = fl_dd_from(c->gram, j * c->stride), inverse = fl_dd_from(c->inverse, j * c->stride);
    range right = {j / FL_MAX_LANES * FL_MAX_LANES, c->size}, left = {0, j + 1};
    inverse.hi[j] = 1;
    reduce(c, c->gram, j, 1, (range){p->first, p->kept_end}, right);
    reduce(c, c->inverse, j, 1, (range){p->first, p->kept_end}, left);
    fl_dd left_over = c->is_exact ? fl_dd_get(gram, j) : fl_dd_of(gram.hi[j]);
    fl_dd factor = fl_dd_of(0);
    if (c->keeps(c->context, j, left_over, inverse))
        factor = fl_dd_divide(fl_dd_of(1), fl_dd_sqrt(left_over));
    if (factor.hi != 0)
        p->kept_end = j + 1;
    for (size_t column = right.from; column < j; column++)
        fl_dd_set(gram, column, fl_dd_of(0));
    scale(c, gram, right, factor);
    scale(c, inverse, left, factor);
}

fitline_status fl_cholesky_run(fl_cholesky *c, fitline_error *error) {
    const fitline_run *run = c->run;
    panel p = {.c = c};
    for (size_t first = 0; first < c->size; first += PANEL_ROWS) {
        p.first = first;
        p.end = fl_min(first + PANEL_ROWS, c->size);
        size_t operations = PANEL_ROWS * p.kept_end * (c->size - first / 2) * (c->is_exact ? 8 : 1);
        fl_reduce reduce = {.context = &p,
                            .tasks = (int64_t)((c->size + STRIP_COLUMNS - 1) / STRIP_COLUMNS),
                            .workers = fl_worker_count(run, (int64_t)(operations / OPERATIONS_PER_WORKER)),
                            .work = reduce_strip};
        if (first > 0)
            FL_TRY(fl_reduce_run(&reduce, error));
        for (size_t j = first; j < p.end; j++)
            finish_row(&p, j);
        if (first > 0)
            FL_TRY(fl_check_cancelled(run, error));
    }
    return FITLINE_OK;
}
