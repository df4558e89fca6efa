/* The loops over a sparse matrix's entries. They wait on scattered memory, which vectors would not hasten.
 * Each is compiled for every type of value and of index. */
#include "linalg/sparse.h"

typedef struct {
    const void *values, *indices;
    bool has_floats, has_long_indices;
} entries;

#define WITH_ENTRIES_OF(a, function, ...)                                                                    \
    do {                                                                                                     \
        if ((a)->type == FITLINE_FLOAT && (a)->sparse.has_long_indices)                                      \
            function((entries){(a)->values, (a)->sparse.indices, true, true}, __VA_ARGS__);                  \
        else if ((a)->type == FITLINE_FLOAT)                                                                 \
            function((entries){(a)->values, (a)->sparse.indices, true, false}, __VA_ARGS__);                 \
        else if ((a)->sparse.has_long_indices)                                                               \
            function((entries){(a)->values, (a)->sparse.indices, false, true}, __VA_ARGS__);                 \
        else                                                                                                 \
            function((entries){(a)->values, (a)->sparse.indices, false, false}, __VA_ARGS__);                \
    } while (0)

FL_INLINE double value_at(entries e, size_t at) {
    return e.has_floats ? ((const float *)e.values)[at] : ((const double *)e.values)[at];
}

FL_INLINE size_t index_at(entries e, size_t at) {
    return fl_integer_at(e.indices, e.has_long_indices, at);
}

FL_INLINE double product_at(entries e, size_t at, const double *vector) {
    return value_at(e, at) * vector[index_at(e, at)];
}

FL_INLINE void add_dots(entries e, const fitline_array *a, size_t first, size_t count, const double *vector,
                        double *sums) {
    for (size_t i = 0; i < count; i++) {
        size_t at = fl_line_start(a, first + i), end = fl_line_start(a, first + i + 1);
        double even = 0, odd = 0; /* two sums in flight hide the latency of an addition */
        for (; at + 4 <= end; at += 4) {
            even += product_at(e, at, vector) + product_at(e, at + 2, vector);
            odd += product_at(e, at + 1, vector) + product_at(e, at + 3, vector);
        }
        for (; at < end; at++)
            even += product_at(e, at, vector);
        sums[i] += even + odd;
    }
}

void fl_sparse_add_dots(const fitline_array *a, size_t first, size_t count, const double *vector,
                        double *sums) {
    WITH_ENTRIES_OF(a, add_dots, a, first, count, vector, sums);
}

FL_INLINE void add_lines(entries e, const fitline_array *a, size_t first, size_t count, const double *factors,
                         const double *weights, double *restrict sums) {
    for (size_t i = 0; i < count; i++) {
        size_t start = fl_line_start(a, first + i), end = fl_line_start(a, first + i + 1);
        double factor = factors[i];
        if (factor == 0)
            continue;
        if (weights)
            for (size_t at = start; at < end; at++)
                sums[index_at(e, at)] += factor * product_at(e, at, weights);
        else
            for (size_t at = start; at < end; at++)
                sums[index_at(e, at)] += factor * value_at(e, at);
    }
}

void fl_sparse_add_lines(const fitline_array *a, size_t first, size_t count, const double *factors,
                         const double *weights, double *sums) {
    WITH_ENTRIES_OF(a, add_lines, a, first, count, factors, weights, sums);
}

/* ---- Means and standard deviations ---- */

/* Over a column's entries: first their shares, mean and largest magnitude; then their deviations. */
typedef struct {
    double share, mean, scale, deviations, squares;
} column_sums;

FL_INLINE void sum_columns(entries e, const fitline_array *a, const double *shares, bool is_second_pass,
                           column_sums *restrict sums) {
    bool is_by_columns = a->sparse.is_by_columns;
    for (size_t line = 0; line < fl_line_count(a); line++)
        for (size_t at = fl_line_start(a, line), end = fl_line_start(a, line + 1); at < end; at++) {
            column_sums *s = &sums[is_by_columns ? line : index_at(e, at)];
            double share = shares[is_by_columns ? index_at(e, at) : line];
            double value = share > 0 ? value_at(e, at) : s->mean; /* a row of no weight must set no scale */
            if (is_second_pass) {
                double deviation = (value - s->mean) * s->scale;
                s->deviations += share * deviation;
                s->squares += share * deviation * deviation;
            } else {
                s->share += share;
                s->mean += share * value;
                s->scale = fl_larger(s->scale, fabs(value));
            }
        }
}

fitline_status fl_sparse_describe(const fitline_array *a, const double *shares, double *means,
                                  double *deviations, fitline_error *error) {
    fl_arena arena = {0};
    column_sums *sums = fl_arena_written(&arena, a->columns, sizeof *sums);
    FL_TRY(fl_arena_status(&arena, error));
    double total = 0; /* summed as a full column's share is, so that the two cancel exactly */
    for (size_t row = 0; row < a->rows; row++)
        total += shares[row];
    WITH_ENTRIES_OF(a, sum_columns, a, shares, false, sums);
    for (size_t j = 0; j < a->columns; j++)
        sums[j].scale = 1 / fl_unit_near(sums[j].scale);
    WITH_ENTRIES_OF(a, sum_columns, a, shares, true, sums);
    for (size_t j = 0; j < a->columns; j++) {
        const column_sums *s = &sums[j];
        double zeros = total - s->share, zero = -s->mean * s->scale, left = s->deviations + zeros * zero;
        means[j] = s->mean + left / s->scale;
        deviations[j] = sqrt(fl_larger(s->squares + zeros * zero * zero - left * left, 0)) / s->scale;
    }
    fl_arena_free(&arena);
    return FITLINE_OK;
}

/* ---- Checks ---- */

enum { TASK_ENTRIES = 1 << 18 };

typedef struct {
    bool is_in_range, is_finite, is_sorted;
} findings;

FL_INLINE void inspect_line(entries e, size_t start, size_t end, size_t length, findings *out) {
    size_t outside = 0, falls = 0;
    double zero = 0;
    for (size_t at = start; at < end; at++) {
        outside += index_at(e, at) >= length;
        falls += at > start && index_at(e, at) <= index_at(e, at - 1);
        zero += value_at(e, at) * 0 != 0;
    }
    out->is_in_range &= outside == 0;
    out->is_sorted &= falls == 0;
    out->is_finite &= zero == 0;
}

typedef struct {
    const fitline_array *array;
    const char *name;
    size_t task_lines;
    _Atomic bool is_unsorted;
} inspection;

static fitline_status refuse_value(const inspection *s, size_t line, fitline_error *error) {
    const fitline_array *a = s->array;
    size_t at = fl_line_start(a, line);
    while (isfinite(fl_entry_value(a, at)))
        at++;
    size_t index = fl_entry_index(a, at);
    return fl_refuse_cell(s->name, fl_entry_value(a, at), a->sparse.is_by_columns ? index : line,
                          a->sparse.is_by_columns ? line : index, error);
}

static fitline_status inspect_some(void *context, const fl_task *task, fitline_error *error) {
    inspection *s = context;
    const fitline_array *a = s->array;
    size_t first = (size_t)task->index * s->task_lines, end = fl_min(first + s->task_lines, fl_line_count(a));
    findings found = {true, true, true};
    for (size_t line = first; line < end; line++) {
        WITH_ENTRIES_OF(a, inspect_line, fl_line_start(a, line), fl_line_start(a, line + 1),
                        fl_line_length(a), &found);
        if (!found.is_in_range)
            return fl_fail(error, FITLINE_BAD_CALL, "an index of the sparse %s lies outside its shape",
                           s->name);
        if (!found.is_finite)
            return refuse_value(s, line, error);
    }
    if (!found.is_sorted)
        s->is_unsorted = true;
    return FITLINE_OK;
}

fitline_status fl_sparse_check(const fl_engine *engine, const fitline_array *a, const char *name,
                               bool *is_sorted, fitline_error *error) {
    size_t lines = fl_line_count(a);
    bool is_sound = fl_line_start(a, lines) <= a->sparse.count;
    for (size_t line = 0; line < lines; line++)
        is_sound &= fl_line_start(a, line) <= fl_line_start(a, line + 1);
    if (!is_sound || (fl_entry_count(a) > 0 && (!a->values || !a->sparse.indices)))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the offsets of the sparse %s must rise within its %zu entries", name,
                       a->sparse.count);
    inspection s = {
        .array = a, .name = name, .task_lines = lines / (fl_entry_count(a) / TASK_ENTRIES + 1) + 1};
    FL_TRY(fl_engine_share(engine, inspect_some, &s, lines, s.task_lines, error));
    *is_sorted = !s.is_unsorted;
    return FITLINE_OK;
}
