/* Predictions. A value of x that is not finite makes its row's so, which spares a pass to look for one. */
#include "linalg/operator.h"

enum { TASK_CELLS = 1 << 18, TILE_ROWS = 512, STRIDE = TILE_ROWS + FL_MAX_LANES };
enum { FEWEST_JOINT_SOLUTIONS = 8, JOINT_ROWS = 32 };

typedef struct {
    fl_engine engine;
    const fitline_linear *linear;
    const fitline_array *x;
    bool gives_floats;
    void *values;
    size_t task_rows;
    double *joint; /* of many solutions: a row of their negated coefficients for each column of x */
    size_t stride;
} prediction;

static void add_columns(const prediction *p, fitline_rows rows, const double *coefficients, double *sums) {
    enum { TOGETHER = 8 };
    double cells[TOGETHER * STRIDE];
    const double *columns[TOGETHER];
    for (size_t first = 0; first < p->x->columns; first += TOGETHER) {
        fitline_array part = fl_array_part(p->x, first, fl_min(TOGETHER, p->x->columns - first));
        fl_array_read(p->engine.kernels, &part, rows, (fl_array_block){cells, STRIDE, columns});
        p->engine.dense->add_columns(sums, coefficients + first, columns, part.columns, rows.count);
    }
}

/* Stores sums `step` apart, and returns whether all are finite. */
static bool store(const prediction *p, const double *sums, size_t count, size_t at, size_t step) {
    for (size_t i = 0; p->gives_floats && i < count; i++)
        ((float *)p->values)[at + i * step] = (float)sums[i];
    for (size_t i = 0; !p->gives_floats && i < count; i++)
        ((double *)p->values)[at + i * step] = sums[i];
    return isfinite(p->engine.kernels->largest(sums, count));
}

static bool predict_tile(const prediction *p, fitline_rows rows, size_t solution) {
    const fitline_array *x = p->x;
    const double *coefficients = p->linear->coefficients + solution * x->columns;
    double sums[TILE_ROWS];
    for (size_t i = 0; i < rows.count; i++)
        sums[i] = p->linear->intercepts[solution];
    if (fl_array_is_by_rows(x) && x->columns >= FL_MAX_LANES)
        p->engine.dense->add_row_dots(sums, fl_array_at(x, rows.first, 0), x->type == FITLINE_FLOAT,
                                      (size_t)x->row_stride, rows.count, coefficients, x->columns);
    else
        add_columns(p, rows, coefficients, sums);
    return store(p, sums, rows.count, rows.first * p->linear->count + solution, p->linear->count);
}

/* `cells` has room for the tile's columns, and `sums` for the solutions of the rows that go together. */
static bool predict_jointly(const prediction *p, fitline_rows rows, double *cells, double *sums) {
    size_t count = p->linear->count;
    bool is_finite = true;
    fl_array_read(p->engine.kernels, p->x, rows, (fl_array_block){cells, JOINT_ROWS, NULL});
    for (size_t first = 0; first < rows.count; first += FL_ELIMINATION_ROWS) {
        for (size_t i = 0; i < FL_ELIMINATION_ROWS; i++)
            fl_copy(sums + i * p->stride, p->linear->intercepts, count);
        p->engine.kernels->eliminate(&(fl_elimination){.target_count = FL_ELIMINATION_ROWS,
                                                       .source_count = p->x->columns,
                                                       .width = p->stride,
                                                       .stride = p->stride,
                                                       .factor_stride = JOINT_ROWS,
                                                       .targets = {sums, NULL},
                                                       .sources = {p->joint, NULL},
                                                       .factors = {cells + first, NULL}});
        for (size_t i = 0; i < fl_min(FL_ELIMINATION_ROWS, rows.count - first); i++)
            is_finite &= store(p, sums + i * p->stride, count, (rows.first + first + i) * count, 1);
    }
    return is_finite;
}

static fitline_status refuse_prediction(fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA, "a prediction is NaN, or too large for a double");
}

static fitline_status predict_some(void *context, const fl_task *task, fitline_error *error) {
    const prediction *p = context;
    size_t first = (size_t)task->index * p->task_rows, end = fl_min(first + p->task_rows, p->x->rows);
    size_t tile_rows = p->joint ? JOINT_ROWS : TILE_ROWS;
    fl_arena arena = {0};
    double *cells = p->joint ? fl_vector(&arena, JOINT_ROWS * p->x->columns) : NULL;
    double *sums = p->joint ? fl_vector(&arena, FL_ELIMINATION_ROWS * p->stride) : NULL;
    bool is_finite = true;
    for (; first < end && !arena.failed; first += tile_rows) {
        fitline_rows rows = {NULL, first, fl_min(tile_rows, end - first)};
        for (size_t solution = 0; !p->joint && solution < p->linear->count; solution++)
            is_finite &= predict_tile(p, rows, solution);
        if (p->joint)
            is_finite &= predict_jointly(p, rows, cells, sums);
    }
    fitline_status status = fl_arena_status(&arena, error);
    fl_arena_free(&arena);
    FL_TRY(status);
    if (!is_finite)
        return refuse_prediction(error);
    return task->worker == 0 ? fl_engine_poll(&p->engine, error) : FITLINE_OK;
}

static fitline_status predict_in(fl_arena *arena, prediction *p, fitline_error *error) {
    size_t columns = p->x->columns, count = p->linear->count;
    p->stride = fl_round_up(count, FL_MAX_LANES);
    if (count >= FEWEST_JOINT_SOLUTIONS && p->x->rows >= JOINT_ROWS)
        p->joint = fl_vector(arena, columns * p->stride);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; p->joint && j < columns; j++)
        for (size_t solution = 0; solution < count; solution++)
            p->joint[j * p->stride + solution] = -p->linear->coefficients[solution * columns + j];
    bool needs_long_runs = !p->joint && !fl_array_is_by_rows(p->x);
    p->task_rows =
        fl_round_up(TASK_CELLS / (columns + count) + 1, needs_long_runs ? TILE_ROWS / 2 : JOINT_ROWS);
    return fl_engine_share(&p->engine, predict_some, p, p->x->rows, p->task_rows, error);
}

typedef struct {
    const prediction *p;
    size_t solution;
} sparse_prediction;

static void store_block(const void *context, const fl_operator_block *block) {
    const sparse_prediction *s = context;
    size_t count = s->p->linear->count;
    block->totals[0] += !store(s->p, block->values, block->count, block->first * count + s->solution, count);
}

static fitline_status predict_sparse(fl_arena *arena, const prediction *p, fitline_error *error) {
    size_t columns = p->x->columns;
    double *vector = fl_arena_scratch(arena, columns + 1, sizeof(double));
    bool is_sorted;
    fl_operator op;
    FL_TRY(fl_sparse_check(&p->engine, p->x, "X", &is_sorted, error));
    FL_TRY(fl_operator_create(arena, &p->engine, p->x, 1, &op, error));
    for (size_t solution = 0; solution < p->linear->count; solution++) {
        fl_copy(vector, p->linear->coefficients + solution * columns, columns);
        vector[columns] = p->linear->intercepts[solution];
        fl_operator_pass pass = {
            .vectors = vector, .work = store_block, .context = &(sparse_prediction){p, solution}};
        FL_TRY(fl_operator_run(&op, &pass, error));
        if (pass.totals[0] > 0)
            return refuse_prediction(error);
    }
    return FITLINE_OK;
}

fitline_status fitline_linear_predict(const fitline_linear *linear, const fitline_array *x,
                                      const fitline_run *run, fitline_type type, void *values,
                                      fitline_error *error) {
    if (!linear || !x || !values || (type != FITLINE_DOUBLE && type != FITLINE_FLOAT))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a prediction needs coefficients, rows and room for its values");
    FL_TRY(fl_array_check(x, "X", error));
    prediction p = {.linear = linear, .x = x, .gives_floats = type == FITLINE_FLOAT, .values = values};
    FL_TRY(fl_engine_create(run, &p.engine, error));
    fl_arena arena = {0};
    fitline_status status =
        fl_is_sparse(x) ? predict_sparse(&arena, &p, error) : predict_in(&arena, &p, error);
    fl_arena_free(&arena);
    if (status == FITLINE_BAD_DATA)
        fl_array_survey(x, "X", NULL, error);
    return status;
}
