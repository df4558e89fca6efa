/* The layout of an arrowhead matrix: a block-diagonal part, bordered by a few dense rows and columns. The
 * terms that contain a factor give cross-products that shape, since no row has two of its levels. Each level
 * has a few columns of this block, such as its dummy and its slope, which may lie anywhere among the others.
 *
 * The first stored rows hold the block. Row s has, at each level's first s + 1 columns, the entries of that
 * level's row s. Then comes a whole row for each column of the border. Everywhere, a NULL layout means a
 * dense matrix, which is all border. */
#ifndef FL_LINALG_ARROWHEAD_H
#define FL_LINALG_ARROWHEAD_H

#include "base/memory.h"

typedef struct {
    size_t count;
    size_t *columns; /* in order */
} fl_column_list;

typedef struct {
    size_t border_count;
    size_t *border; /* its columns, in order */
    size_t *rows;   /* for each column, the stored row that holds its diagonal entry */
    size_t depth;   /* the most columns that a level has, and at least 1 */
    /* Levels are numbered in the order of their first columns. Their count stands for no level. */
    size_t level_count;
    uint32_t *levels;        /* of each column, and of one more */
    fl_column_list *members; /* for each level, and for none */
} fl_arrowhead;

/* The columns of a level have the same label, which is at most `count`. Without labels each column of the
 * block is a level. NULL when memory runs out. */
fl_arrowhead *fl_arrowhead_create(fl_arena *arena, const bool *is_in_block, const uint32_t *labels,
                                  size_t count);

static inline size_t fl_border_count(const fl_arrowhead *layout, size_t count) {
    return layout ? layout->border_count : count;
}

static inline size_t fl_border_column(const fl_arrowhead *layout, size_t place) {
    return layout ? layout->border[place] : place;
}

static inline size_t fl_block_depth(const fl_arrowhead *layout) {
    return layout ? layout->depth : 0;
}

static inline bool fl_is_in_block(const fl_arrowhead *layout, size_t column) {
    return layout && layout->rows[column] < layout->depth;
}

/* The columns of a column's level; none for one of the border. */
static inline fl_column_list fl_level_of(const fl_arrowhead *layout, size_t column) {
    return layout ? layout->members[layout->levels[column]] : (fl_column_list){0};
}

/* Of a column of the border, its place there; of one of the block, 0. */
static inline size_t fl_border_place(const fl_arrowhead *layout, size_t column) {
    return layout ? fl_max(layout->rows[column], layout->depth) - layout->depth : column;
}

static inline size_t fl_stored_row_count(const fl_arrowhead *layout, size_t count) {
    return layout ? layout->depth + layout->border_count : count;
}

static inline size_t fl_stored_row(const fl_arrowhead *layout, size_t column) {
    return layout ? layout->rows[column] : column;
}

/* Whether the entry is between two levels, and so is not stored. */
static inline bool fl_is_off_block(const fl_arrowhead *layout, size_t row, size_t column) {
    return fl_is_in_block(layout, row) && fl_is_in_block(layout, column) &&
           layout->levels[row] != layout->levels[column];
}

/* Where any other entry of a symmetric matrix is stored. */
static inline size_t fl_symmetric_index(const fl_arrowhead *layout, size_t stride, size_t row,
                                        size_t column) {
    bool is_mirrored = fl_is_in_block(layout, row) && layout->rows[row] < layout->rows[column];
    return is_mirrored ? layout->rows[column] * stride + row : fl_stored_row(layout, row) * stride + column;
}

#endif
