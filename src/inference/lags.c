/* Chooses the lags from the autocovariances of one series: the sum of the slopes' scores. */
#include <string.h>

#include "inference/covariance.h"
#include "inference/inference.h"

typedef struct {
    double *direction; /* the series is this combination of the whitened scores */
    size_t reach;      /* the most distant autocovariance */
    double *recent;    /* the last reach + 1 values, newest first */
    double *covariances;
} series;

static void visit(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const series *s = pass->context;
    size_t columns = pass->rank * fl_joint_responses(&pass->source.model->solution);
    double *values = fl_partial_records(partial, rows->count * sizeof *values);
    for (size_t row = 0; values && row < rows->count; row++) {
        double sum = 0;
        for (size_t first = 0; first < columns; first += pass->rank)
            for (size_t j = 0; j < pass->rank; j++)
                sum += s->direction[j] * rows->whitened[first + j][row];
        values[row] = sum * rows->standardized[row];
    }
}

static fitline_status commit(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    const series *s = pass->context;
    const double *values = (const void *)partial->records.bytes;
    (void)error;
    for (size_t row = 0; row < partial->records.size / sizeof *values; row++) {
        memmove(s->recent + 1, s->recent, s->reach * sizeof(double));
        double value = s->recent[0] = values[row];
        for (size_t lag = 0; lag <= s->reach; lag++)
            s->covariances[lag] += value * s->recent[lag];
    }
    return FITLINE_OK;
}

/* The intercept counts only if it is alone. */
static void find_direction(const fl_solution *solution, fl_dd *vector, double *direction) {
    size_t count = solution->column_count;
    for (size_t k = solution->has_intercept && fl_count_kept(solution) > 1; k < count; k++)
        vector[k] = fl_dd_of(1);
    fl_to_coordinates(solution, vector);
    double share;
    fl_orthonormalize(vector, 0, count, count, &share);
    for (size_t k = 0; k < count; k++)
        if (!solution->is_dropped[k])
            *direction++ = vector[k].hi;
}

fitline_status fl_choose_lags(fl_arena *scratch, fl_row_source source, int64_t *lags, fitline_error *error) {
    const fl_solution *solution = &source.model->solution;
    double rows = (double)solution->rows;
    size_t reach = (size_t)(4 * pow(rows / 100, 2.0 / 9));
    series s = {.direction = FL_NEW(scratch, double, solution->column_count),
                .reach = reach,
                .recent = FL_NEW(scratch, double, reach + 1),
                .covariances = FL_NEW(scratch, double, reach + 1)};
    fl_dd *vector = FL_NEW(scratch, fl_dd, solution->column_count);
    FL_TRY(fl_arena_status(scratch, error));
    find_direction(solution, vector, s.direction);
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_WHITENED,
                        .expands_levels = true,
                        .context = &s,
                        .visit = visit,
                        .commit = commit};
    FL_TRY(fl_row_pass_run(scratch, &pass, error));
    double level = s.covariances[0], slope = 0;
    for (size_t lag = 1; lag <= reach; lag++) {
        level += 2 * s.covariances[lag];
        slope += 2 * (double)lag * s.covariances[lag];
    }
    double bandwidth = 1.1447 * cbrt((slope / level) * (slope / level) * rows);
    *lags = isnan(bandwidth) ? 0 : (int64_t)fmin(bandwidth, rows - 1);
    return FITLINE_OK;
}
