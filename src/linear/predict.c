/* Predictions. A value of x that is not finite makes its row's so, which spares a pass to look for one. */
#include "linear/array.h"

enum { TASK_CELLS = 1 << 18, TILE_ROWS = 512, STRIDE = TILE_ROWS + FL_MAX_LANES };

typedef struct {
    fl_engine engine;
    const fitline_linear *linear;
    const fitline_array *x;
    bool gives_floats;
    void *values;
    size_t task_rows;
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

/* Returns whether all are finite. */
static bool predict_tile(const prediction *p, fitline_rows rows, size_t solution) {
    const fitline_array *x = p->x;
    const double *coefficients = p->linear->coefficients + solution * x->columns;
    size_t count = p->linear->count, at = rows.first * count + solution;
    double sums[TILE_ROWS];
    for (size_t i = 0; i < rows.count; i++)
        sums[i] = p->linear->intercepts[solution];
    if (fl_array_is_by_rows(x) && x->columns >= FL_MAX_LANES)
        p->engine.dense->add_row_dots(sums, fl_array_at(x, rows.first, 0), x->type == FITLINE_FLOAT,
                                      (size_t)x->row_stride, rows.count, coefficients, x->columns);
    else
        add_columns(p, rows, coefficients, sums);
    for (size_t i = 0; p->gives_floats && i < rows.count; i++)
        ((float *)p->values)[at + i * count] = (float)sums[i];
    for (size_t i = 0; !p->gives_floats && i < rows.count; i++)
        ((double *)p->values)[at + i * count] = sums[i];
    return isfinite(p->engine.kernels->largest(sums, rows.count));
}

static fitline_status predict_some(void *context, const fl_task *task, fitline_error *error) {
    const prediction *p = context;
    size_t first = (size_t)task->index * p->task_rows, end = fl_min(first + p->task_rows, p->x->rows);
    bool is_finite = true;
    for (; first < end; first += TILE_ROWS)
        for (size_t solution = 0; solution < p->linear->count; solution++)
            is_finite &=
                predict_tile(p, (fitline_rows){NULL, first, fl_min(TILE_ROWS, end - first)}, solution);
    if (!is_finite)
        return fl_fail(error, FITLINE_BAD_DATA, "a prediction is NaN, or too large for a double");
    return task->worker == 0 ? fl_engine_poll(&p->engine, error) : FITLINE_OK;
}

fitline_status fitline_linear_predict(const fitline_linear *linear, const fitline_array *x,
                                      const fitline_run *run, fitline_type type, void *values,
                                      fitline_error *error) {
    if (!linear || !x || !values || (type != FITLINE_DOUBLE && type != FITLINE_FLOAT))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a prediction needs coefficients, rows and room for its values");
    FL_TRY(fl_array_check(x, "X", error));
    prediction p = {.linear = linear, .x = x, .gives_floats = type == FITLINE_FLOAT, .values = values};
    p.task_rows = fl_round_up(TASK_CELLS / (x->columns + 1) + 1, fl_array_is_by_rows(x) ? 16 : TILE_ROWS / 2);
    FL_TRY(fl_engine_create(run, &p.engine, error));
    fitline_status status = fl_engine_share(&p.engine, predict_some, &p, x->rows, p.task_rows, error);
    if (status == FITLINE_BAD_DATA)
        fl_array_survey(x, "X", NULL, error);
    return status;
}
