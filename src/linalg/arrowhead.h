/* The layout of an arrowhead matrix: a diagonal block, bordered by a few dense rows and columns. The dummies
 * of a factor give cross-products that shape, since no row has two of them. The block's columns may lie
 * anywhere among the others.
 *
 * The first stored row holds the block's diagonal, and then comes a whole row for each column of the border.
 * Everywhere, a NULL layout means a dense matrix, which is all border and has no such first row. */
#ifndef FL_LINALG_ARROWHEAD_H
#define FL_LINALG_ARROWHEAD_H

#include "base/memory.h"

typedef struct {
    size_t border_count;
    size_t *border; /* its columns, in order */
    size_t *rows;   /* for each column, the stored row that holds its diagonal entry */
} fl_arrowhead;

/* NULL when memory runs out. */
fl_arrowhead *fl_arrowhead_create(fl_arena *arena, const bool *is_in_block, size_t count);

static inline size_t fl_border_count(const fl_arrowhead *layout, size_t count) {
    return layout ? layout->border_count : count;
}

static inline size_t fl_border_column(const fl_arrowhead *layout, size_t place) {
    return layout ? layout->border[place] : place;
}

static inline bool fl_is_in_block(const fl_arrowhead *layout, size_t column) {
    return layout && layout->rows[column] == 0;
}

/* Of a column of the border, its place there; of one of the block, 0. */
static inline size_t fl_border_place(const fl_arrowhead *layout, size_t column) {
    return layout ? fl_max(layout->rows[column], 1) - 1 : column;
}

static inline size_t fl_stored_row_count(const fl_arrowhead *layout, size_t count) {
    return layout ? layout->border_count + 1 : count;
}

static inline size_t fl_stored_row(const fl_arrowhead *layout, size_t column) {
    return layout ? layout->rows[column] : column;
}

/* Whether the layout makes the entry zero. */
static inline bool fl_is_off_block(const fl_arrowhead *layout, size_t row, size_t column) {
    return row != column && fl_is_in_block(layout, row) && fl_is_in_block(layout, column);
}

/* Where any other entry of a symmetric matrix is stored. */
static inline size_t fl_symmetric_index(const fl_arrowhead *layout, size_t stride, size_t row,
                                        size_t column) {
    return fl_is_in_block(layout, row) ? fl_stored_row(layout, column) * stride + row
                                       : fl_stored_row(layout, row) * stride + column;
}

#endif
