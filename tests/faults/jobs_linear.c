#include "faults/steps.h"

enum { TALL_ROWS = 40, FEW_COLUMNS = 3, WIDE_ROWS = 8, MANY_COLUMNS = 20 };

static const double ALPHA = 0.01, HALF = 0.5;

static fitline_linear_data arrays(const job_state *s, size_t rows, size_t columns) {
    fitline_array x = {.values = long_x,
                       .rows = rows,
                       .columns = columns,
                       .row_stride = 1,
                       .column_stride = (ptrdiff_t)rows};
    fitline_array y = {.values = long_y, .rows = rows, .columns = 1, .row_stride = 1, .column_stride = 1};
    return (fitline_linear_data){.x = x, .y = y, .run = s->run};
}

static fitline_status note_solutions(job_state *s, const fitline_linear *linear, size_t columns) {
    job_note(s, linear->coefficients, linear->count * columns * sizeof(double));
    job_note(s, linear->intercepts, linear->count * sizeof(double));
    return FITLINE_OK;
}

JOB(arrays_in_pieces) {
    fitline_linear_data data = arrays(s, TALL_ROWS, FEW_COLUMNS);
    fitline_linear_options options = {.keeps_moments = true, .is_partial = true};
    FL_TRY(fitline_linear_fit(&data, &options, &s->other_linear, error));
    options.moments = s->other_linear->moments;
    options.moments_size = s->other_linear->moments_size;
    FL_TRY(fitline_linear_fit(&data, &options, &s->linear, error));
    double values[TALL_ROWS + FEW_COLUMNS];
    FL_TRY(fitline_linear_predict(s->linear, &data.x, &s->run, FITLINE_DOUBLE, values, error));
    FL_TRY(fitline_linear_singular_values(options.moments, options.moments_size, &s->run, values + TALL_ROWS,
                                          FEW_COLUMNS, error));
    job_note(s, values, sizeof values);
    return FITLINE_OK;
}

JOB(wide_arrays) {
    fitline_linear_data data = arrays(s, WIDE_ROWS, MANY_COLUMNS);
    FL_TRY(fitline_linear_fit(&data, &(fitline_linear_options){0}, &s->other_linear, error));
    note_solutions(s, s->other_linear, MANY_COLUMNS);
    fitline_linear_options options = {
        .alphas = &ALPHA, .alpha_count = 1, .l1_ratios = &HALF, .l1_ratio_count = 1};
    FL_TRY(fitline_linear_fit(&data, &options, &s->linear, error));
    return note_solutions(s, s->linear, MANY_COLUMNS);
}

JOB(paths_of_arrays) {
    fitline_linear_data data = arrays(s, TALL_ROWS, FEW_COLUMNS);
    fitline_linear_options options = {
        .alpha_count = 4, .l1_ratios = &HALF, .l1_ratio_count = 1, .depth = 0.01, .split_count = 3};
    FL_TRY(fitline_linear_path(&data, &options, &s->other_linear, error));
    note_solutions(s, s->other_linear, FEW_COLUMNS);
    FL_TRY(fitline_linear_validate(&data, &options, &s->linear, error));
    return note_solutions(s, s->linear, FEW_COLUMNS);
}

JOB(quantile_of_arrays) {
    fitline_linear_data data = arrays(s, TALL_ROWS, FEW_COLUMNS);
    FL_TRY(fitline_linear_quantile(&data, HALF, ALPHA, &s->linear, error));
    return note_solutions(s, s->linear, FEW_COLUMNS);
}

JOB(arrays_with_one_row_left_out) {
    fitline_linear_options options = {.alphas = &HALF, .alpha_count = 1, .keeps_residuals = true};
    fitline_linear_data tall = arrays(s, TALL_ROWS, FEW_COLUMNS), wide = arrays(s, WIDE_ROWS, MANY_COLUMNS);
    FL_TRY(fitline_linear_leave_one_out(&tall, &options, &s->other_linear, error));
    job_note(s, s->other_linear->residuals, TALL_ROWS * sizeof(double));
    FL_TRY(fitline_linear_leave_one_out(&wide, &options, &s->linear, error));
    job_note(s, s->linear->residuals, WIDE_ROWS * sizeof(double));
    return FITLINE_OK;
}

JOB(losses_of_arrays) {
    static const double classes[WIDE_ROWS] = {0, 1, 2, 1, 0, 2, 2, 1};
    fitline_linear_data data = arrays(s, WIDE_ROWS, FEW_COLUMNS);
    fitline_linear_options options = {.alphas = &HALF, .alpha_count = 1, .epsilon = 2, .most_steps = 1};
    FL_TRY(fitline_linear_huber(&data, &options, &s->other_linear, error));
    note_solutions(s, s->other_linear, FEW_COLUMNS);
    data.y.values = classes;
    options.family = "multinomial";
    options.classes = 3;
    options.l1_ratios = &HALF;
    options.l1_ratio_count = 1;
    FL_TRY(fitline_linear_glm(&data, &options, &s->linear, error));
    return note_solutions(s, s->linear, FEW_COLUMNS);
}

/* Each row has two entries, and most columns none. */
JOB(sparse_arrays) {
    enum { ROWS = 400, ENTRIES = 2 * ROWS, COLUMNS = 3 * ENTRIES };
    int32_t offsets[ROWS + 1], indices[ENTRIES];
    double values[ENTRIES], predictions[ROWS];
    for (int32_t at = 0; at < ENTRIES; at++) {
        offsets[(at + 1) / 2] = at + at % 2;
        indices[at] = COLUMNS - 1 - 3 * at;
        values[at] = 1 + at % 5;
    }
    fitline_linear_data data = {.x = {.values = values,
                                      .rows = ROWS,
                                      .columns = COLUMNS,
                                      .sparse = {.offsets = offsets, .indices = indices, .count = ENTRIES}},
                                .y = {.values = values, .rows = ROWS, .columns = 1, .row_stride = 1},
                                .run = s->run};
    fitline_linear_options options = {.alphas = &ALPHA, .alpha_count = 1, .most_steps = 8};
    FL_TRY(fitline_linear_fit(&data, &options, &s->other_linear, error));
    note_solutions(s, s->other_linear, COLUMNS);
    options.l1_ratios = &HALF;
    options.l1_ratio_count = 1;
    FL_TRY(fitline_linear_fit(&data, &options, &s->linear, error));
    FL_TRY(fitline_linear_predict(s->linear, &data.x, &s->run, FITLINE_DOUBLE, predictions, error));
    job_note(s, predictions, sizeof predictions);
    return FITLINE_OK;
}
