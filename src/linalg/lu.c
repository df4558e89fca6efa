/* The work is done on a strip of columns at a time, which is held row by row so that vectors run across it.
 */
#include "linalg/lu.h"

enum { STRIP_COLUMNS = 32, OPERATIONS_PER_TASK = 1 << 23 };

typedef struct {
    const fl_engine *engine;
    const fl_matrix *factors, *sides;
    size_t *pivots; /* for each row, the one that it was swapped with */
    size_t task_columns;
} lu_system;

static double *create_strip(fl_arena *arena, size_t rows) {
    return fl_vector(arena, fl_round_up(rows, FL_ELIMINATION_ROWS) * STRIP_COLUMNS);
}

static void swap(double *a, double *b) {
    double former = *a;
    *a = *b;
    *b = former;
}

/* Subtracts from `height` rows of the strip their multiples of the rows from `first` up to `end`. */
static void reduce(const lu_system *s, double *strip, size_t row, size_t height, size_t first, size_t end) {
    if (first < end)
        s->engine->kernels->eliminate(
            &(fl_elimination){.target_count = height,
                              .source_count = end - first,
                              .width = STRIP_COLUMNS,
                              .stride = STRIP_COLUMNS,
                              .factor_stride = s->factors->stride,
                              .targets.hi = strip + row * STRIP_COLUMNS,
                              .sources.hi = strip + first * STRIP_COLUMNS,
                              .factors.hi = fl_matrix_column(s->factors, first) + row});
}

/* Takes the columns into the strip, and applies the first `steps` steps of the elimination to them. */
static void substitute_forward(const lu_system *s, const fl_matrix *columns, size_t steps, double *strip) {
    size_t size = columns->rows;
    s->engine->kernels->gather_columns(columns->cells, false, (ptrdiff_t)columns->stride, columns->columns,
                                       size, strip, STRIP_COLUMNS);
    for (size_t row = 0; row < steps; row++)
        for (size_t j = 0; j < STRIP_COLUMNS; j++)
            swap(strip + row * STRIP_COLUMNS + j, strip + s->pivots[row] * STRIP_COLUMNS + j);
    for (size_t first = 0; first < size; first += FL_ELIMINATION_ROWS) {
        reduce(s, strip, first, FL_ELIMINATION_ROWS, 0, fl_min(first, steps));
        for (size_t row = first + 1; row < fl_min(first + FL_ELIMINATION_ROWS, steps); row++)
            reduce(s, strip, row, 1, first, row);
    }
}

static void substitute_back(const lu_system *s, double *strip) {
    size_t size = s->factors->rows;
    for (size_t end = size; end > 0;) {
        size_t first = (end - 1) / FL_ELIMINATION_ROWS * FL_ELIMINATION_ROWS;
        reduce(s, strip, first, FL_ELIMINATION_ROWS, end, size);
        for (size_t row = end; row-- > first;) {
            reduce(s, strip, row, 1, row + 1, end);
            fl_scale(strip + row * STRIP_COLUMNS, 1 / fl_matrix_column(s->factors, row)[row], STRIP_COLUMNS);
        }
        end = first;
    }
}

static void store_strip(const lu_system *s, const double *strip, const fl_matrix *columns) {
    s->engine->kernels->gather_columns(strip, false, STRIP_COLUMNS, columns->rows, columns->columns,
                                       columns->cells, columns->stride);
}

/* One step, applied to the columns up to `end`. */
static void eliminate_column(const lu_system *s, size_t j, size_t end) {
    double *column = fl_matrix_column(s->factors, j);
    size_t below = s->factors->rows - j - 1, pivot = j;
    double largest = s->engine->kernels->largest(column + j, below + 1);
    while (fabs(column[pivot]) < largest && pivot < j + below)
        pivot++;
    s->pivots[j] = pivot;
    for (size_t k = 0; k < end; k++)
        swap(fl_matrix_column(s->factors, k) + j, fl_matrix_column(s->factors, k) + pivot);
    fl_scale(column + j + 1, 1 / column[j], below);
    for (size_t k = j + 1; k < end; k++) {
        double *later = fl_matrix_column(s->factors, k);
        s->engine->dense->add_scaled(later + j + 1, -later[j], column + j + 1, below);
    }
}

static fitline_status factor(const lu_system *s, double *strip, fitline_error *error) {
    for (size_t first = 0; first < s->factors->columns; first += STRIP_COLUMNS) {
        size_t end = fl_min(first + STRIP_COLUMNS, s->factors->columns);
        fl_matrix columns = fl_matrix_part(s->factors, first, end - first);
        substitute_forward(s, &columns, first, strip);
        store_strip(s, strip, &columns);
        for (size_t j = first; j < end; j++)
            eliminate_column(s, j, end);
        FL_TRY(fl_engine_poll(s->engine, error));
    }
    return FITLINE_OK;
}

static fitline_status solve_some(void *context, const fl_task *task, fitline_error *error) {
    const lu_system *s = context;
    size_t first = (size_t)task->index * s->task_columns,
           end = fl_min(first + s->task_columns, s->sides->columns);
    fl_arena arena = {0};
    double *strip = create_strip(&arena, s->factors->rows);
    FL_TRY(fl_arena_status(&arena, error));
    for (; first < end; first += STRIP_COLUMNS) {
        fl_matrix columns = fl_matrix_part(s->sides, first, fl_min(STRIP_COLUMNS, end - first));
        substitute_forward(s, &columns, columns.rows, strip);
        substitute_back(s, strip);
        store_strip(s, strip, &columns);
    }
    fl_arena_free(&arena);
    return task->worker == 0 ? fl_engine_poll(s->engine, error) : FITLINE_OK;
}

fitline_status fl_lu_solve(const fl_engine *engine, const fl_matrix *square, const fl_matrix *sides,
                           fitline_error *error) {
    size_t size = square->rows;
    fl_arena arena = {0};
    lu_system s = {.engine = engine,
                   .factors = square,
                   .sides = sides,
                   .pivots = FL_NEW(&arena, size_t, size),
                   .task_columns = fl_round_up(OPERATIONS_PER_TASK / (size * size) + 1, STRIP_COLUMNS)};
    double *strip = create_strip(&arena, size);
    fitline_status status = arena.failed ? fl_no_memory(error) : factor(&s, strip, error);
    if (status == FITLINE_OK)
        status = fl_engine_share(engine, solve_some, &s, sides->columns, s.task_columns, error);
    fl_arena_free(&arena);
    return status;
}
