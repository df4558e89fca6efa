#include "moments/folds.h"

#include <string.h>

#include "base/spelling.h"
#include "base/unicode.h"

void fl_fold_assignment_start(fl_fold_assignment *assignment, const fl_fold_plan *plan) {
    assignment->random = (fl_random){.seed = plan->seed, .purpose = FL_FOR_SHUFFLES};
    assignment->count = assignment->left = plan->count;
    for (size_t i = 0; i < plan->count; i++)
        assignment->order[i] = (uint16_t)i;
}

size_t fl_next_fold(fl_fold_assignment *assignment) {
    if (assignment->left == 0)
        assignment->left = assignment->count;
    size_t drawn = fl_random_below(&assignment->random, assignment->left--);
    uint16_t fold = assignment->order[drawn];
    assignment->order[drawn] = assignment->order[assignment->left];
    assignment->order[assignment->left] = fold;
    return fold;
}

fitline_status fl_fold_plan_bind(fl_arena *arena, fl_fold_plan *plan, const fl_spec *spec,
                                 const fitline_data *data, fitline_data *view, fitline_error *error) {
    size_t column;
    FL_TRY(fl_data_require(data, plan->column, &column, error));
    plan->field = (fl_field){.column = column,
                             .kind = data->columns[column].category_kind,
                             .is_category = true,
                             .levels = fl_levels_create(arena)};
    *view = *data;
    view->columns = FL_NEW(arena, fl_column, view->column_count);
    FL_TRY(fl_arena_status(arena, error));
    memcpy(view->columns, data->columns, view->column_count * sizeof *view->columns);
    view->columns[column].is_row_names = true;
    if (!spec->formula && column + 1 == view->column_count && !spec->where)
        view->columns[column].name = NULL;
    return FITLINE_OK;
}

fitline_status fl_fold_key(const fl_fold_plan *plan, const fl_rows *rows, size_t row, double *key,
                           fitline_error *error) {
    const fl_cells *cells = &rows->block->cells[plan->place];
    size_t origin = fl_rows_origin(rows, row);
    if (plan->field.kind == FL_NUMBER)
        *key = cells->numbers[origin];
    else
        *key = cells->codes[origin] == FL_NO_LEVEL ? NAN : (double)cells->codes[origin];
    if (isnan(*key))
        return fl_block_fail(rows->block, origin, error,
                             "column '%s' gives the row no fold; fill it in, or leave the row out with %s",
                             fl_show(plan->column).text, FL_OPTION(rows->block->spelling, "where"));
    return FITLINE_OK;
}

fitline_status fl_fold_number(fl_fold_keys *known, double key, size_t *fold, fitline_error *error) {
    for (*fold = 0; *fold < known->count; ++*fold)
        if (known->keys[*fold] == key)
            return FITLINE_OK;
    if (known->count == FL_MAX_FOLDS)
        return fl_fail(error, FITLINE_BAD_DATA, "the column of folds has more values than the limit of %d",
                       FL_MAX_FOLDS);
    known->keys[known->count++] = key;
    return FITLINE_OK;
}
