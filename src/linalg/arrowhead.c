#include "linalg/arrowhead.h"

/* Gives each column of the block its level, and its place there as its row. */
static void number_levels(fl_arrowhead *layout, const bool *is_in_block, const uint32_t *labels, size_t count,
                          uint32_t *numbers_from_one) {
    for (size_t column = 0; column < count; column++) {
        if (!is_in_block[column])
            continue;
        uint32_t *number = &numbers_from_one[labels ? labels[column] : column];
        *number = *number ? *number : (uint32_t)++layout->level_count;
        layout->levels[column] = *number - 1;
        layout->rows[column] = layout->members[*number - 1].count++;
        layout->depth = fl_max(layout->depth, layout->rows[column] + 1);
    }
}

fl_arrowhead *fl_arrowhead_create(fl_arena *arena, const bool *is_in_block, const uint32_t *labels,
                                  size_t count) {
    fl_arrowhead *layout = FL_NEW(arena, fl_arrowhead, 1);
    uint32_t *numbers = FL_NEW(arena, uint32_t, count + 1);
    size_t *columns = FL_NEW(arena, size_t, count);
    if (layout)
        *layout = (fl_arrowhead){.rows = FL_NEW(arena, size_t, count),
                                 .depth = 1,
                                 .levels = FL_NEW(arena, uint32_t, count + 1),
                                 .members = FL_NEW(arena, fl_column_list, count + 1)};
    if (arena->failed)
        return NULL;
    number_levels(layout, is_in_block, labels, count, numbers);
    for (size_t level = 0; level < layout->level_count; columns += layout->members[level++].count)
        layout->members[level].columns = columns;
    layout->border = columns;
    layout->levels[count] = (uint32_t)layout->level_count;
    for (size_t column = 0; column < count; column++) {
        if (is_in_block[column]) {
            fl_level_of(layout, column).columns[layout->rows[column]] = column;
            continue;
        }
        layout->levels[column] = (uint32_t)layout->level_count;
        layout->rows[column] = layout->depth + layout->border_count;
        layout->border[layout->border_count++] = column;
    }
    return layout;
}
