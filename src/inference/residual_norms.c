#include "inference/residual_norms.h"

#include "inference/row_pass.h"

/* In units of the explained norm, which keeps the squares in range. */
static void add_squares(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const fl_solution *solution = &pass->source.model->solution;
    const double *weights = rows->rows->weights;
    for (size_t r = 0; r < solution->response_count; r++) {
        const double *residuals = fl_find_residuals(pass, rows, r);
        double unit = 1 / solution->responses[r].explained_norm, sum = 0;
        for (size_t row = 0; row < rows->count; row++) {
            double residual = residuals[row] * unit;
            sum += (weights ? weights[row] * residual : residual) * residual;
        }
        partial->sums[r] += sum;
    }
}

fitline_status fl_measure_residuals(fitline_model *model, fitline_data *data, const fitline_run *run,
                                    fitline_error *error) {
    fl_solution *solution = &model->solution;
    fl_arena arena = {0};
    fl_row_pass pass = {.source = {.model = model, .data = data, .run = run},
                        .needs = FL_NEEDS_DESIGN,
                        .sum_count = solution->response_count,
                        .visit = add_squares};
    fitline_status status = fl_row_pass_run(&arena, &pass, error);
    for (size_t r = 0; r < solution->response_count && status == FITLINE_OK; r++)
        solution->responses[r].residual_norm =
            sqrt(pass.totals[r].hi) * solution->responses[r].explained_norm;
    fl_arena_free(&arena);
    return status;
}
