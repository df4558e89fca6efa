#include "estimators/glm/likelihood/unfold.h"

/* The part of a matrix that one pair of predictors fills. It is symmetric, and only its upper half is wanted
 * if it lies on the diagonal. */
typedef struct {
    fl_dd_array matrix;
    size_t stride;
    const fl_arrowhead *layout;
    bool is_diagonal;
} matrix_block;

static void put(const matrix_block *m, size_t row, size_t column, fl_dd value) {
    size_t upper = fl_symmetric_index(m->layout, m->stride, fl_min(row, column), fl_max(row, column));
    if (value.hi == 0)
        return;
    value = fl_dd_add(value, fl_dd_get(m->matrix, upper));
    fl_dd_set(m->matrix, upper, value);
    if (!m->is_diagonal)
        fl_dd_set(m->matrix, fl_max(row, column) * m->stride + fl_min(row, column), value);
}

static void unfold_pair(const fl_likelihood *l, fl_dd_array sums, const matrix_block *m) {
    const fl_information_layout *layout = &l->layout;
    for (size_t i = 0; i < layout->dense_count; i++)
        for (size_t j = i; j < layout->dense_count; j++)
            put(m, layout->dense_columns[i], layout->dense_columns[j],
                fl_dd_get(sums, i * layout->dense_stride + j));
    for (size_t s = 0; s < layout->sparse_count; s++) {
        const fl_entry_span *span = fl_sparse_span(l->source, layout, s);
        for (size_t i = 0; i < span->width; i++) {
            size_t row = span->first + i, record = fl_pair_start(layout, s, s) + i * layout->record_stride;
            for (size_t j = 0; j <= layout->dense_count; j++)
                put(m, row, j < layout->dense_count ? layout->dense_columns[j] : row,
                    fl_dd_get(sums, record + j));
            for (size_t t = s + 1; t < layout->sparse_count; t++) {
                const fl_entry_span *other = fl_sparse_span(l->source, layout, t);
                for (size_t j = 0; j < other->width; j++)
                    put(m, row, other->first + j,
                        fl_dd_get(sums, fl_pair_start(layout, s, t) + i * (other->width + 1) + j));
            }
        }
    }
}

void fl_unfold_information(const fl_likelihood *l, fl_dd_array information, const fl_arrowhead *layout,
                           fl_dd_array matrix, size_t stride) {
    for (size_t k = 0; k < l->predictors; k++)
        for (size_t other = k; other < l->predictors; other++) {
            matrix_block m = {fl_dd_from(matrix, (k * stride + other) * l->columns), stride, layout,
                              other == k};
            unfold_pair(l, information, &m);
            information = fl_dd_from(information, l->layout.size);
        }
}

bool fl_is_empty_level(const fl_likelihood *l, fl_dd_array information, size_t level) {
    const fl_information_layout *layout = &l->layout;
    size_t record = fl_pair_start(layout, l->block_entry, l->block_entry) + level * layout->record_stride;
    return !(information.hi[record + layout->dense_count] > 0);
}
