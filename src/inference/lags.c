/* Chooses the lags from the autocovariances of one series: the sum of the slopes' scores. */
#include "inference/covariance.h"
#include "inference/inference.h"
#include "kernels/dense_kernels.h"

typedef struct {
    /* The series is this combination of the whitened scores: by column, and for the whitened arrays. */
    double *direction, *kept_direction;
    size_t responses;
    size_t reach;        /* the most distant autocovariance */
    double *recent;      /* for each response, the last `reach` values */
    double *covariances; /* for each response */
} series;

static void *create_space(const fl_row_pass *pass, fl_arena *arena, size_t stride) {
    (void)pass;
    return fl_vector(arena, stride);
}

static void combine_columns(const fl_row_pass *pass, const fl_fitted_rows *rows, double *out) {
    const series *s = pass->context;
    const fl_solution *solution = &pass->source.model->solution;
    fl_clear(out, rows->padded);
    for (size_t k = 0; k < fl_joint_responses(solution); k++)
        pass->kernels->dense->add_columns(out, s->kept_direction,
                                          (const double *const *)rows->whitened + k * pass->rank, pass->rank,
                                          rows->padded);
    for (size_t row = 0; row < rows->count && rows->levels; row++) {
        fl_column_list level = solution->layout->members[rows->levels[row]];
        for (size_t i = 0; i < level.count; i++)
            out[row] += s->direction[level.columns[i]] * rows->level_entries[i][row];
    }
}

/* A block's record is its count of rows, and then for each response room for `reach` values and its own. */
static void visit(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const series *s = pass->context;
    double *combination = rows->space;
    double *values =
        fl_partial_records(partial, (1 + s->responses * (s->reach + rows->count)) * sizeof *values);
    if (!values)
        return;
    *values++ = (double)rows->count;
    combine_columns(pass, rows, combination);
    for (size_t r = 0; r < s->responses; r++) {
        if (r > 0)
            fl_standardize(pass, rows, r);
        values += s->reach;
        for (size_t row = 0; row < rows->count; row++)
            *values++ = combination[row] * rows->standardized[row];
    }
}

static fitline_status commit(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    const series *s = pass->context;
    double *values = (void *)partial->records.bytes, *end = values + partial->records.size / sizeof *values;
    (void)error;
    while (values < end) {
        size_t count = (size_t)*values++;
        for (size_t r = 0; r < s->responses; r++, values += s->reach + count) {
            fl_copy(values, s->recent + r * s->reach, s->reach);
            for (size_t lag = 0; lag <= s->reach; lag++)
                s->covariances[r * (s->reach + 1) + lag] +=
                    pass->kernels->dense->dot(values + s->reach, values + s->reach - lag, count);
            fl_copy(s->recent + r * s->reach, values + count, s->reach);
        }
    }
    return FITLINE_OK;
}

/* The intercept counts only if it is alone. */
static void find_direction(const fl_solution *solution, fl_dd *vector, const series *s) {
    size_t count = solution->column_count;
    for (size_t k = solution->has_intercept && fl_count_kept(solution) > 1; k < count; k++)
        vector[k] = fl_dd_of(1);
    fl_to_coordinates(solution, vector);
    double share;
    fl_orthonormalize(vector, 0, count, count, &share);
    for (size_t k = 0, kept = 0; k < count; k++) {
        s->direction[k] = vector[k].hi;
        if (!solution->is_dropped[k] && !fl_is_in_block(solution->layout, k))
            s->kept_direction[kept++] = vector[k].hi;
    }
}

static int64_t lags_for(const double *covariances, size_t reach, double rows) {
    double level = covariances[0], slope = 0;
    for (size_t lag = 1; lag <= reach; lag++) {
        level += 2 * covariances[lag];
        slope += 2 * (double)lag * covariances[lag];
    }
    double bandwidth = 1.1447 * cbrt((slope / level) * (slope / level) * rows);
    return isnan(bandwidth) ? 0 : (int64_t)fmin(bandwidth, rows - 1);
}

fitline_status fl_choose_lags(fl_arena *scratch, fitline_model *model, fl_row_source source,
                              fitline_error *error) {
    const fl_solution *solution = &model->solution;
    double rows = (double)solution->rows;
    size_t reach = (size_t)(4 * pow(rows / 100, 2.0 / 9)), responses = fl_scored_responses(solution);
    series s = {.direction = fl_vector(scratch, solution->column_count),
                .kept_direction = fl_vector(scratch, solution->column_count),
                .responses = responses,
                .reach = reach,
                .recent = fl_vector(scratch, responses * reach),
                .covariances = fl_vector(scratch, responses * (reach + 1))};
    fl_dd *vector = FL_NEW(scratch, fl_dd, solution->column_count);
    FL_TRY(fl_arena_status(scratch, error));
    find_direction(solution, vector, &s);
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_WHITENED,
                        .record_bytes = responses * sizeof(double),
                        .context = &s,
                        .create_space = create_space,
                        .visit = visit,
                        .commit = commit};
    FL_TRY(fl_row_pass_run(scratch, &pass, error));
    for (size_t r = 0; r < responses; r++)
        if (fl_has_scores(model, r))
            solution->responses[r].lags = lags_for(s.covariances + r * (reach + 1), reach, rows);
    return FITLINE_OK;
}
