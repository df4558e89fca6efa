#include "linalg/arrowhead.h"

fl_arrowhead *fl_arrowhead_create(fl_arena *arena, const bool *is_in_block, size_t count) {
    fl_arrowhead *layout = FL_NEW(arena, fl_arrowhead, 1);
    size_t *border = FL_NEW(arena, size_t, count), *rows = FL_NEW(arena, size_t, count);
    if (!layout || !border || !rows)
        return NULL;
    *layout = (fl_arrowhead){.border = border, .rows = rows};
    for (size_t column = 0; column < count; column++)
        if (!is_in_block[column]) {
            border[layout->border_count++] = column;
            rows[column] = layout->border_count;
        }
    return layout;
}
