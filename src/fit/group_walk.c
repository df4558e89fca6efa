#include "fit/group_walk.h"

#include <string.h>

#include "base/unicode.h"
#include "fit/group_rows.h"

typedef struct {
    const fitline_groups *groups;
    fitline_data *data;
    fl_group_visitor *visit;
    void *context;
    bool is_piece;
    fl_group_rows rows;
} walk;

static fitline_status visit_group(const walk *w, size_t index, fitline_error *error) {
    const fitline_group *group = &w->groups->groups[index];
    const fl_grouped_moments *moments = w->rows.moments;
    uint32_t code;
    FL_TRY(fl_levels_add(moments->shared->schema.keys[FL_GROUP_KEY].levels, group->name, strlen(group->name),
                         &code, error));
    int64_t rows = code < moments->count ? fl_rows_of_group(moments, code) : 0;
    if (rows == 0 && w->is_piece)
        return FITLINE_OK;
    int64_t fitted = group->summaries->n + group->summaries->n_singletons;
    fitted += group->estimates ? group->estimates->n_separated : 0;
    /* What a group has learnt may leave more of its rows out. */
    if ((rows < fitted && !w->is_piece) || (rows > fitted && !moments->shared->schema.is_unlearnt))
        return fl_fail(error, FITLINE_BAD_DATA, "%s does not have the rows that group \"%s\" was fitted to",
                       fl_show_path(w->data->name).text, fl_show(group->name).text);
    fl_visited_group visited = {.name = group->name};
    const fitline_model *model;
    fitline_model *own;
    FL_TRY(fl_borrow_group_model(w->groups, index, &model, &own, error));
    fitline_model unfiltered = *model; /* the table lacks the columns that only the condition reads */
    unfiltered.spec.where = NULL;
    visited.model = &unfiltered;
    fitline_status status = fl_group_table(&w->rows, code, &visited.table, error);
    if (status == FITLINE_OK)
        status = w->visit(w->context, &visited, error);
    fitline_data_destroy(visited.table);
    fitline_model_destroy(own);
    return status;
}

static fitline_status visit_groups(walk *w, const fitline_run *run, fitline_error *error) {
    fl_grouped_moments *counts;
    FL_TRY(fl_gather_groups(&w->groups->shared->spec, w->data, run, true, &counts, error));
    fl_arena arena = {0};
    fitline_status status = fl_group_rows_read(&arena, counts, w->data, run, true, &w->rows, error);
    for (size_t i = 0; i < w->groups->count && status == FITLINE_OK; i++)
        if (w->groups->groups[i].has_fit)
            status = visit_group(w, i, error);
    fl_arena_free(&arena);
    fl_owner_destroy(counts);
    return status;
}

fitline_status fl_walk_groups(const fitline_groups *groups, fitline_data *data, const fitline_run *run,
                              fl_group_visitor *visit, void *context, fitline_error *error) {
    return visit_groups(&(walk){groups, data, visit, context, .is_piece = false}, run, error);
}

fitline_status fl_walk_groups_in_piece(const fitline_groups *groups, fitline_data *data,
                                       const fitline_run *run, fl_group_visitor *visit, void *context,
                                       fitline_error *error) {
    return visit_groups(&(walk){groups, data, visit, context, .is_piece = true}, run, error);
}
