#include "linalg/column_products.h"

static void move(const fl_column_cursors *list, ptrdiff_t rows) {
    for (size_t j = 0; j < list->count && rows != 0; j++) {
        list->hi[j] += rows;
        if (list->lo)
            list->lo[j] += rows;
    }
}

static void find_norms(const fl_kernels *kernels, const fl_column_cursors *list, size_t rows) {
    for (size_t j = 0; j < list->count; j++)
        list->norms[j] = kernels->norm(list->hi[j], rows);
}

void fl_add_column_products(const fl_kernels *kernels, const fl_column_products *p) {
    const fl_column_cursors *sides[] = {p->left, p->right};
    size_t side_count = p->left == p->right ? 1 : 2;
    fl_products products = {.left = fl_columns_of(p->left),
                            .right = fl_columns_of(p->right),
                            .is_exact = p->is_exact,
                            .sums = p->sums,
                            .stride = p->stride,
                            .prefetch = p->prefetch};
    for (size_t first = 0; first < p->rows; first += FL_SUM_ROWS) {
        products.rows = fl_min(FL_SUM_ROWS, p->rows - first);
        for (size_t side = 0; side < side_count && p->is_exact; side++)
            find_norms(kernels, sides[side], products.rows);
        kernels->add_products(&products);
        bool is_last = first + products.rows == p->rows;
        for (size_t side = 0; side < side_count; side++)
            move(sides[side], is_last ? -(ptrdiff_t)first : FL_SUM_ROWS);
    }
}
