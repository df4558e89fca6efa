/* A record has the counts; then for each response its norms, coefficients and their low words; and then
 * each row of the inverse factor, with its low words. */
#include "model/plain_fit.h"

#include "base/vectors.h"
#include "linalg/cholesky.h"
#include "moments/centred.h"

enum { ROWS, INCOMPLETE, LOG_WEIGHTS, FIRST_RESPONSE };
enum { RESIDUAL_NORM, EXPLAINED_NORM, COEFFICIENTS };

bool fl_has_fixed_columns(const fl_schema *schema) {
    for (size_t v = 0; v < schema->variable_count; v++)
        if (schema->variables[v].orthogonal_degree)
            return false;
    return schema->factor_count + schema->absorbed_count + schema->instrument_count +
               schema->statistic_count + schema->spec.parameter_count ==
           0;
}

bool fl_is_plain_fit(const fitline_model *model) {
    const fl_solution *solution = &model->solution;
    for (const fl_response_fit *fit = solution->responses;
         fit < solution->responses + solution->response_count; fit++)
        if (fit->statistics.method || fit->meat.matrix.hi || !isfinite(fit->residual_norm))
            return false;
    return model->errors == FITLINE_CLASSICAL && model->warnings.count == 0 && !model->shows_covariance &&
           !model->summaries->effects && solution->inverse_factor.hi &&
           fl_count_kept(solution) == solution->column_count;
}

static size_t response_start(size_t columns, size_t response) {
    return FIRST_RESPONSE + response * (COEFFICIENTS + 2 * columns);
}

size_t fl_plain_fit_size(size_t columns, size_t responses) {
    return response_start(columns, responses) + columns * (columns + 1);
}

fl_dd_array fl_plain_coefficients(const double *record, size_t columns, size_t response) {
    double *first = (double *)record + response_start(columns, response) + COEFFICIENTS;
    return (fl_dd_array){first, first + columns};
}

static fl_dd_array factor_row(const double *record, const fl_solution *solution, size_t j) {
    double *row =
        (double *)record + response_start(solution->column_count, solution->response_count) + j * (j + 1);
    return (fl_dd_array){row, row + j + 1};
}

void fl_write_plain_fit(const fitline_model *model, double *record) {
    const fl_solution *solution = &model->solution;
    size_t columns = solution->column_count;
    record[ROWS] = (double)solution->rows;
    record[INCOMPLETE] = (double)solution->incomplete;
    record[LOG_WEIGHTS] = solution->log_weights;
    for (size_t r = 0; r < solution->response_count; r++) {
        double *own = record + response_start(columns, r);
        own[RESIDUAL_NORM] = solution->responses[r].residual_norm;
        own[EXPLAINED_NORM] = solution->responses[r].explained_norm;
        fl_dd_copy(fl_plain_coefficients(record, columns, r), solution->responses[r].coefficients, columns);
    }
    for (size_t j = 0; j < columns; j++)
        fl_dd_copy(factor_row(record, solution, j),
                   fl_dd_from(solution->inverse_factor, j * solution->stride), j + 1);
}

static bool is_count(double value) {
    return value >= 0 && value < 0x1p53 && value == floor(value);
}

fitline_status fl_read_plain_fit(const double *record, const fl_design *design, fitline_model *model,
                                 fitline_error *error) {
    fl_solution *solution = &model->solution;
    size_t columns = design->column_count;
    if (!is_count(record[ROWS]) || !is_count(record[INCOMPLETE]))
        return fl_fail(error, FITLINE_BAD_DATA, "a group's count of rows is not one");
    model->spec = design->schema->spec;
    *solution = (fl_solution){.coding = design->coding,
                              .rows = (int64_t)record[ROWS],
                              .incomplete = (int64_t)record[INCOMPLETE],
                              .log_weights = record[LOG_WEIGHTS],
                              .stride = fl_matrix_stride(columns),
                              .inverse_factor =
                                  fl_dd_array_create(&model->arena, columns * fl_matrix_stride(columns))};
    FL_TRY(fl_solution_init(&model->arena, design, solution, error));
    for (size_t r = 0; r < solution->response_count; r++) {
        const double *own = record + response_start(columns, r);
        solution->responses[r].residual_norm = own[RESIDUAL_NORM];
        solution->responses[r].explained_norm = own[EXPLAINED_NORM];
        fl_dd_copy(solution->responses[r].coefficients, fl_plain_coefficients(record, columns, r), columns);
    }
    for (size_t j = 0; j < columns; j++) {
        if (factor_row(record, solution, j).hi[j] == 0)
            return fl_fail(error, FITLINE_BAD_DATA, "a group's inverse factor is singular");
        fl_dd_copy(fl_dd_from(solution->inverse_factor, j * solution->stride),
                   factor_row(record, solution, j), j + 1);
    }
    return FITLINE_OK;
}
