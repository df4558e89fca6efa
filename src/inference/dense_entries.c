#include "inference/dense_entries.h"

#include "base/vectors.h"

enum { FEWEST_ENTRIES = 16, TOGETHER = FL_ELIMINATION_ROWS };

struct fl_dense_entries {
    const fl_kernels *kernels;
    size_t stride, padded;
    double *values; /* `stride` apart */
    size_t *columns, count;
    fl_entry *others;
    size_t other_count;
    const double *coefficients;
    size_t combinations, width;
    size_t first; /* of the combinations in hand */
    double *factors, *products;
};

fl_dense_entries *fl_dense_entries_create(fl_arena *arena, const fl_kernels *kernels, size_t entries,
                                          size_t stride) {
    fl_dense_entries *dense = entries < FEWEST_ENTRIES ? NULL : FL_NEW(arena, fl_dense_entries, 1);
    if (dense)
        *dense = (fl_dense_entries){.kernels = kernels,
                                    .stride = stride,
                                    .values = fl_arena_scratch(arena, entries * stride, sizeof(double)),
                                    .columns = FL_NEW(arena, size_t, entries),
                                    .others = FL_NEW(arena, fl_entry, entries),
                                    .factors = fl_vector(arena, entries * TOGETHER),
                                    .products = fl_vector(arena, TOGETHER * stride)};
    return dense;
}

void fl_take_dense_entries(fl_dense_entries *dense, const fl_combination *rows, const double *coefficients,
                           size_t count, size_t width) {
    dense->padded = fl_round_up(rows->rows, FL_MAX_LANES);
    dense->coefficients = coefficients;
    dense->combinations = count;
    dense->width = width;
    dense->first = SIZE_MAX;
    dense->count = dense->other_count = 0;
    for (const fl_entry *entry = rows->entries; entry < rows->entries + rows->entry_count; entry++) {
        if (entry->columns) {
            dense->others[dense->other_count++] = *entry;
            continue;
        }
        fl_copy(dense->values + dense->count * dense->stride, entry->values.hi, dense->padded);
        dense->columns[dense->count++] = entry->column;
    }
}

/* The kernel subtracts. The rows of a triangle end in zeros, which are left out. */
static void multiply(fl_dense_entries *dense, size_t first) {
    size_t used = 0;
    for (size_t t = 0; t < TOGETHER; t++) {
        const double *row = dense->coefficients + fl_min(first + t, dense->combinations - 1) * dense->width;
        size_t end = dense->count;
        for (size_t e = 0; e < end; e++)
            dense->factors[e * TOGETHER + t] = -row[dense->columns[e]];
        while (end > used && dense->factors[(end - 1) * TOGETHER + t] == 0)
            end--;
        used = end;
    }
    fl_clear(dense->products, TOGETHER * dense->stride);
    dense->kernels->eliminate(&(fl_elimination){.target_count = TOGETHER,
                                                .source_count = used,
                                                .width = dense->padded,
                                                .stride = dense->stride,
                                                .factor_stride = TOGETHER,
                                                .targets.hi = dense->products,
                                                .sources.hi = dense->values,
                                                .factors.hi = dense->factors});
    dense->first = first;
}

void fl_combine_dense(fl_dense_entries *dense, size_t index, fl_combination combination) {
    if (dense->first != index - index % TOGETHER)
        multiply(dense, index - index % TOGETHER);
    combination.start = dense->products + index % TOGETHER * dense->stride;
    combination.entries = dense->others;
    combination.entry_count = dense->other_count;
    dense->kernels->combine(&combination);
}
