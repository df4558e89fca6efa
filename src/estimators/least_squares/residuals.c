/* Measures residual norms on the rows, for fits so close that rounded sums cannot give them. */
#include <string.h>

#include "model/model.h"

typedef struct {
    const fl_solution *solution;
    fl_model_reading source;
    fl_dd *squares; /* for each response, in units of its explained norm */
} measurement;

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    return fl_design_reader_create(arena, &((measurement *)context)->source.design_reading, block_rows);
}

static void *create_part(void *context, fl_arena *arena) {
    return FL_NEW(arena, fl_dd, ((measurement *)context)->solution->response_count);
}

static void reset(void *context, void *part) {
    memset(part, 0, ((measurement *)context)->solution->response_count * sizeof(fl_dd));
}

static fitline_status add(void *context, void *reader, void *part, const fl_block *block,
                          fitline_error *error) {
    const measurement *m = context;
    fl_dd *squares = part;
    const fl_design_rows *design_rows;
    FL_TRY(fl_read_design_rows(reader, block, &design_rows, error));
    const fl_rows *rows = design_rows->rows;
    for (size_t r = 0; r < m->solution->response_count; r++) {
        const double *y = rows->variables[m->source.schema.responses[r].variable];
        fl_dd_array fitted = fl_design_rows_times(reader, m->solution->responses[r].coefficients);
        double unit = 1 / m->solution->responses[r].explained_norm, sum = 0;
        for (size_t row = 0; row < rows->count; row++) {
            double residual = ((y[row] - fitted.hi[row]) - fitted.lo[row]) * unit;
            sum += (rows->weights ? rows->weights[row] * residual : residual) * residual;
        }
        squares[r] = fl_dd_add(squares[r], fl_dd_of(sum));
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    measurement *m = context;
    (void)error;
    for (size_t r = 0; r < m->solution->response_count; r++)
        m->squares[r] = fl_dd_add(m->squares[r], ((const fl_dd *)part)[r]);
    return FITLINE_OK;
}

static fitline_status measure(fl_arena *arena, fitline_model *model, fitline_data *data,
                              const fitline_run *run, fitline_error *error) {
    fl_solution *solution = &model->solution;
    measurement m = {.solution = solution, .squares = FL_NEW(arena, fl_dd, solution->response_count)};
    FL_TRY(fl_model_reading_create(arena, model, data, FL_FOR_FITTING, run, &m.source, error));
    fl_pass pass = fl_reading_pass(&m.source.reading, run);
    pass.consumer =
        (fl_consumer){&m, create_scratch, create_part, reset, add, commit, 0, solution->column_count};
    FL_TRY(data->pass(data, &pass, error));
    for (size_t r = 0; r < solution->response_count; r++)
        solution->responses[r].residual_norm = sqrt(m.squares[r].hi) * solution->responses[r].explained_norm;
    return FITLINE_OK;
}

fitline_status fl_measure_residuals(fitline_model *model, fitline_data *data, const fitline_run *run,
                                    fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = measure(&arena, model, data, run, error);
    fl_arena_free(&arena);
    return status;
}
