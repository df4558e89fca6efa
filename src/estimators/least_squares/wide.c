#include "estimators/least_squares/wide.h"

#include "formula/design_matrix.h"
#include "linalg/lu.h"
#include "linalg/rank.h"

enum { FEWEST_SKIPPED_TERMS = 64, SPARE_TERMS = 4 /* for a few that are dependent */ };

size_t fl_count_leading_terms(const fl_schema *schema, int64_t rows, size_t tried) {
    if (rows <= 0 || schema->instrumented_count > 0)
        return schema->term_count;
    size_t count = fl_max((size_t)rows + SPARE_TERMS, tried + tried / 2);
    bool saves_much = count + fl_max(count / 4, FEWEST_SKIPPED_TERMS) <= schema->term_count;
    return saves_much ? count : schema->term_count;
}

static fitline_status fill_design(const void *context, const fl_tile *tile, fitline_error *error) {
    (void)error;
    fl_tile_design(tile, ((const fl_design *)context)->column_count, (fl_dd_array){tile->cells, NULL});
    return FITLINE_OK;
}

/* Each column has room for a combination of the leading ones. */
static fitline_status load_design(fl_arena *scratch, fitline_model *model, const fl_design *design,
                                  fitline_data *data, const fitline_run *run, fl_matrix *out,
                                  fitline_error *error) {
    fl_reading reading;
    fl_design_reading design_reading;
    FL_TRY(fl_reading_create(scratch, design->schema, data, FL_FOR_FITTING, true, run, &reading, error));
    fl_reading_skip_keys(&reading);
    FL_TRY(fl_design_reading_create(scratch, design, &reading, &design_reading, error));
    fl_loading loading = {.reading = &design_reading,
                          .rows = fl_first_surplus(&model->solution),
                          .columns = design->column_count,
                          .fill = fill_design,
                          .context = design,
                          .whole_block = data->rows > 0 ? (size_t)data->rows : 0};
    FL_TRY(fl_load_rows(&model->arena, data, run, &loading, error));
    *out = loading.matrix;
    return (int64_t)out->rows == model->solution.rows ? FITLINE_OK : fl_fail_rows_changed(error);
}

/* Moves the multiples of the kept columns to those columns' places. */
static void spread_out(const fl_solution *solution, double *multiples) {
    for (size_t j = fl_first_surplus(solution), kept = (size_t)solution->rows; j > kept;) {
        j--;
        multiples[j] = solution->is_dropped[j] ? 0 : multiples[--kept];
    }
}

/* The kept columns are square, and each later column is a combination of them. */
static fitline_status solve_surplus(fl_arena *scratch, const fl_engine *engine, const fl_matrix *x,
                                    fl_solution *solution, fitline_error *error) {
    size_t leading = fl_first_surplus(solution);
    fl_matrix square, surplus = fl_matrix_part(x, leading, x->columns - leading);
    double *sizes = fl_vector(scratch, x->columns);
    FL_TRY(fl_matrix_create(scratch, x->rows, x->rows, &square, error));
    for (size_t j = 0, kept = 0; j < x->columns; j++) {
        sizes[j] = engine->kernels->largest(fl_matrix_column(x, j), x->rows);
        if (!solution->is_dropped[j])
            engine->dense->add_scaled(fl_matrix_column(&square, kept++), -1, fl_matrix_column(x, j), x->rows);
    }
    FL_TRY(fl_lu_solve(engine, &square, &surplus, error));
    for (size_t j = leading; j < x->columns; j++) {
        double *multiples = fl_matrix_column(x, j);
        spread_out(solution, multiples);
        solution->slack[j] =
            FL_DEPENDENCY_SLACK * (sizes[j] + fl_size_of_combination(multiples, sizes, leading).sum);
    }
    solution->surplus = surplus;
    solution->surplus.rows = leading;
    return FITLINE_OK;
}

fitline_status fl_find_dependencies(fitline_model *model, const fl_design *design, fitline_data *data,
                                    const fitline_run *run, bool *is_spanned, fitline_error *error) {
    fl_solution *solution = &model->solution;
    *is_spanned = (int64_t)fl_count_kept(solution) == solution->rows;
    if (!*is_spanned)
        return FITLINE_OK;
    fl_engine engine;
    FL_TRY(fl_engine_create(run, &engine, error));
    fl_arena scratch = {0};
    fl_matrix x;
    fitline_status status = load_design(&scratch, model, design, data, run, &x, error);
    if (status == FITLINE_OK)
        status = solve_surplus(&scratch, &engine, &x, solution, error);
    fl_arena_free(&scratch);
    *is_spanned = fl_all_finite(solution->slack, solution->column_count); /* in doubles they may not */
    return status;
}
