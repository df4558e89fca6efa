#include "inference/span.h"

#include "inference/covariance.h"
#include "platform/progress.h"

/* A dropped column of which the span leaves less than this share lies in it, but for rounding. */
static const double DEPENDENCY_NOISE = 1e-9;

static fl_dd *level_vector(const fl_span *span, size_t level, size_t index) {
    size_t depth = span->solution->layout->depth;
    return span->level_vectors + (level * depth + index) * depth;
}

/* Adds each level's column of one stored row, where that is chosen. Their coordinates do not overlap, so they
 * are found together. */
static void add_block_row(fl_span *span, size_t row, const bool *is_chosen, fl_dd *coordinates) {
    const fl_arrowhead *layout = span->solution->layout;
    for (size_t j = 0; j < span->solution->column_count; j++)
        coordinates[j] = fl_dd_of(is_chosen[j] && layout->rows[j] == row);
    fl_to_coordinates(span->solution, coordinates);
    for (size_t level = 0; level < layout->level_count; level++) {
        fl_column_list own = layout->members[level];
        if (row >= own.count || !is_chosen[own.columns[row]])
            continue;
        size_t index = span->level_ranks[level]++;
        for (size_t s = 0; s <= row; s++)
            level_vector(span, level, index)[s] = coordinates[own.columns[s]];
        double share,
            norm = fl_orthonormalize(level_vector(span, level, 0), index, own.count, layout->depth, &share);
        span->log_volume += log(norm) + log(share);
        span->rank++;
    }
}

static void project_off_levels(const fl_span *span, fl_dd *vector) {
    const fl_arrowhead *layout = span->solution->layout;
    for (size_t level = 0; span->rank > span->count && level < layout->level_count; level++) {
        fl_column_list own = layout->members[level];
        for (size_t s = 0; s < own.count; s++)
            span->room[s] = vector[own.columns[s]];
        for (size_t i = 0; i < span->level_ranks[level]; i++)
            fl_project_out(level_vector(span, level, i), own.count, own.count, span->room);
        for (size_t s = 0; s < own.count; s++)
            vector[own.columns[s]] = span->room[s];
    }
}

void fl_project_off_span(const fl_span *span, fl_dd *vector) {
    size_t width = span->solution->column_count;
    project_off_levels(span, vector);
    for (size_t i = 0; i < span->count; i++)
        fl_project_out(span->vectors + i * width, width, width, vector);
}

double fl_take_span(const fl_span *span, fl_dd *vector) {
    double norm = 0;
    memcpy(span->former, vector, span->solution->column_count * sizeof *vector);
    fl_project_off_span(span, vector);
    for (size_t j = 0; j < span->solution->column_count; j++)
        norm = hypot(norm, fl_dd_subtract(span->former[j], vector[j]).hi);
    return norm;
}

fitline_status fl_span_add(fl_span *span, size_t column, fitline_error *error) {
    const fl_solution *solution = span->solution;
    size_t width = solution->column_count;
    if (!FL_RESERVE(span->arena, span->vectors, span->capacity, (span->count + 1) * width))
        return fl_no_memory(error);
    fl_dd *vector = span->vectors + span->count * width;
    bool is_dropped = solution->is_dropped[column];
    for (size_t k = 0; k < width; k++) /* a dropped column is the rest of its dependency, negated */
        vector[k] = is_dropped ? fl_factor_entry(solution, column, k) : fl_dd_of(k == column);
    fl_to_coordinates(solution, vector);
    double whole, share, norm = fl_orthonormalize(vector, 0, width, width, &whole);
    project_off_levels(span, vector);
    double left = fl_orthonormalize(span->vectors, span->count, width, width, &share);
    if (is_dropped && !(left * share > DEPENDENCY_NOISE))
        return FITLINE_OK;
    span->log_volume += log(norm) + log(left) + log(share);
    span->count++;
    span->rank++;
    return FITLINE_OK;
}

fitline_status fl_span_create(fl_arena *arena, const fl_solution *solution, const bool *is_chosen,
                              const fitline_run *run, fl_span *span, fitline_error *error) {
    const fl_arrowhead *layout = solution->layout;
    size_t depth = fl_block_depth(layout), levels = layout ? layout->level_count : 0;
    *span = (fl_span){.arena = arena,
                      .solution = solution,
                      .level_vectors = FL_NEW(arena, fl_dd, levels * depth * depth),
                      .room = FL_NEW(arena, fl_dd, solution->column_count),
                      .former = FL_NEW(arena, fl_dd, solution->column_count),
                      .level_ranks = FL_NEW(arena, size_t, levels)};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t row = 0; row < depth; row++)
        add_block_row(span, row, is_chosen, span->room);
    for (int is_dropped = 0; is_dropped <= 1; is_dropped++)
        for (size_t j = 0; j < solution->column_count; j++)
            if (is_chosen[j] && solution->is_dropped[j] == is_dropped && !fl_is_in_block(layout, j)) {
                FL_TRY(fl_span_add(span, j, error));
                FL_TRY(fl_check_cancelled(run, error));
            }
    return FITLINE_OK;
}
