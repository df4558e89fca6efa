/* Other forms of a sparse matrix. */
#include "linalg/sparse.h"

#include "platform/resources.h"

static size_t index_bytes(const fitline_array *a) {
    return a->sparse.has_long_indices ? sizeof(int64_t) : sizeof(int32_t);
}

static size_t value_bytes(const fitline_array *a) {
    return a->type == FITLINE_FLOAT ? sizeof(float) : sizeof(double);
}

double fl_sparse_bytes(const fitline_array *a) {
    return (double)(fl_entry_count(a) * (index_bytes(a) + value_bytes(a)) +
                    fl_line_count(a) * index_bytes(a));
}

/* These write to a copy that is being made. */
static void set_integer(const fitline_array *a, const void *integers, size_t at, size_t value) {
    if (a->sparse.has_long_indices)
        ((int64_t *)integers)[at] = (int64_t)value;
    else
        ((int32_t *)integers)[at] = (int32_t)value;
}

static void set_entry(const fitline_array *a, size_t at, size_t index, double value) {
    set_integer(a, a->sparse.indices, at, index);
    if (a->type == FITLINE_FLOAT)
        ((float *)a->values)[at] = (float)value;
    else
        ((double *)a->values)[at] = value;
}

/* A counting sort, which leaves the indices of each line in order. `next` has a zero for each new line. */
static void transpose(const fitline_array *a, const fitline_array *out, size_t *next) {
    for (size_t at = fl_line_start(a, 0); at < fl_line_start(a, fl_line_count(a)); at++)
        next[fl_entry_index(a, at)]++;
    size_t total = 0;
    for (size_t line = 0; line < fl_line_count(out); line++) {
        size_t count = next[line];
        next[line] = total;
        total += count;
        set_integer(out, out->sparse.offsets, line + 1, total);
    }
    const fitline_array from = *a, to = *out; /* copies, which the stores cannot be taken to change */
    for (size_t line = 0; line < fl_line_count(&from); line++)
        for (size_t at = fl_line_start(&from, line), end = fl_line_start(&from, line + 1); at < end; at++)
            set_entry(&to, next[fl_entry_index(&from, at)]++, line, fl_entry_value(&from, at));
}

fitline_status fl_sparse_orient(fl_arena *arena, const fitline_array *a, bool by_columns, fitline_array *out,
                                fitline_error *error) {
    fitline_array copy = *a;
    if (a->sparse.is_by_columns != by_columns) {
        size_t count = fl_entry_count(a);
        FL_TRY(fl_check_memory(fl_sparse_bytes(a), "a copy of the sparse matrix", error));
        copy.sparse = (fitline_sparsity){.count = count,
                                         .has_long_indices = fl_max(count, fl_line_count(a)) > INT32_MAX,
                                         .is_by_columns = by_columns};
        copy.sparse.offsets = fl_arena_allocate(arena, fl_line_count(&copy) + 1, index_bytes(&copy));
        copy.sparse.indices = fl_arena_scratch(arena, count + 1, index_bytes(&copy));
        copy.values = fl_arena_scratch(arena, count + 1, value_bytes(&copy));
        size_t *next = FL_NEW(arena, size_t, fl_line_count(&copy));
        FL_TRY(fl_arena_status(arena, error));
        transpose(a, &copy, next);
    }
    *out = copy;
    return FITLINE_OK;
}

/* `last_lines` has a zero for each index. */
static bool has_repeats(const fitline_array *a, size_t *last_lines) {
    for (size_t line = 0; line < fl_line_count(a); line++)
        for (size_t at = fl_line_start(a, line), end = fl_line_start(a, line + 1); at < end; at++) {
            size_t *last = &last_lines[fl_entry_index(a, at)];
            if (*last == line + 1)
                return true;
            *last = line + 1;
        }
    return false;
}

/* In a copy whose indices are in order. */
static void add_up_repeats(const fitline_array *a) {
    size_t kept = 0, at = 0;
    for (size_t line = 0; line < fl_line_count(a); line++) {
        for (size_t end = fl_line_start(a, line + 1); at < end;) {
            size_t index = fl_entry_index(a, at);
            double sum = 0;
            for (; at < end && fl_entry_index(a, at) == index; at++)
                sum += fl_entry_value(a, at);
            set_entry(a, kept++, index, sum);
        }
        set_integer(a, a->sparse.offsets, line + 1, kept);
    }
}

fitline_status fl_sparse_make_canonical(fl_arena *arena, fitline_array *a, fitline_error *error) {
    if (!a->sparse.is_by_columns) {
        fl_arena scratch = {0};
        size_t *last_lines = FL_NEW(&scratch, size_t, a->columns);
        FL_TRY(fl_arena_status(&scratch, error));
        bool needs_copy = has_repeats(a, last_lines);
        fl_arena_free(&scratch);
        if (!needs_copy)
            return FITLINE_OK;
    }
    FL_TRY(fl_sparse_orient(arena, a, !a->sparse.is_by_columns, a, error));
    add_up_repeats(a);
    return FITLINE_OK;
}

static void mark_used_columns(const fitline_array *a, bool *is_used) {
    for (size_t j = 0; a->sparse.is_by_columns && j < a->columns; j++)
        is_used[j] = fl_line_start(a, j + 1) > fl_line_start(a, j);
    for (size_t at = 0; !a->sparse.is_by_columns && at < fl_entry_count(a); at++)
        is_used[fl_entry_index(a, fl_line_start(a, 0) + at)] = true;
}

static fitline_status renumber(fl_arena *arena, fitline_array *a, const size_t *kept, size_t count,
                               fitline_error *error) {
    size_t end = fl_line_start(a, fl_line_count(a));
    bool is_by_columns = a->sparse.is_by_columns;
    void *integers = fl_arena_scratch(arena, (is_by_columns ? count : end) + 1, index_bytes(a));
    void *places = is_by_columns ? NULL : fl_arena_scratch(arena, a->columns, index_bytes(a));
    FL_TRY(fl_arena_status(arena, error));
    if (is_by_columns) {
        for (size_t k = 0; k <= count; k++)
            set_integer(a, integers, k, k < count ? fl_line_start(a, kept[k]) : end);
        a->sparse.offsets = integers;
    } else {
        for (size_t k = 0; k < count; k++)
            set_integer(a, places, kept[k], k);
        for (size_t at = fl_line_start(a, 0); at < end; at++)
            set_integer(a, integers, at,
                        fl_integer_at(places, a->sparse.has_long_indices, fl_entry_index(a, at)));
        a->sparse.indices = integers;
    }
    a->columns = count;
    return FITLINE_OK;
}

fitline_status fl_sparse_drop_empty_columns(fl_arena *arena, fitline_array *a, const size_t **kept,
                                            fitline_error *error) {
    *kept = NULL;
    bool *is_used = FL_NEW(arena, bool, a->columns);
    FL_TRY(fl_arena_status(arena, error));
    mark_used_columns(a, is_used);
    is_used[0] = true; /* a matrix needs a column */
    size_t count = 0;
    for (size_t j = 0; j < a->columns; j++)
        count += is_used[j];
    if (2 * count > a->columns)
        return FITLINE_OK;
    size_t *list = FL_NEW(arena, size_t, count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0, k = 0; j < a->columns; j++)
        if (is_used[j])
            list[k++] = j;
    *kept = list;
    return renumber(arena, a, list, count, error);
}

/* The first entry of the column in this row or a later one. */
static size_t find_row(const fitline_array *a, size_t column, size_t row) {
    size_t low = fl_line_start(a, column), high = fl_line_start(a, column + 1);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fl_entry_index(a, middle) < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void read_run(const fitline_array *a, size_t column, size_t first, size_t count, double *cells) {
    size_t end = fl_line_start(a, column + 1);
    for (size_t at = find_row(a, column, first); at < end && fl_entry_index(a, at) < first + count; at++)
        cells[fl_entry_index(a, at) - first] = fl_entry_value(a, at);
}

void fl_sparse_read(const fitline_array *a, fitline_rows rows, double *cells, size_t stride) {
    for (size_t j = 0; j < a->columns; j++) {
        fl_clear(cells + j * stride, rows.count);
        if (a->sparse.is_by_columns && !rows.indices)
            read_run(a, j, rows.first, rows.count, cells + j * stride);
        for (size_t i = 0; a->sparse.is_by_columns && rows.indices && i < rows.count; i++)
            read_run(a, j, (size_t)rows.indices[i], 1, cells + j * stride + i);
    }
    for (size_t i = 0; !a->sparse.is_by_columns && i < rows.count; i++) {
        size_t row = fl_row_at(&rows, i);
        for (size_t at = fl_line_start(a, row), end = fl_line_start(a, row + 1); at < end; at++)
            cells[fl_entry_index(a, at) * stride + i] = fl_entry_value(a, at);
    }
}
