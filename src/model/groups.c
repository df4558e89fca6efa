#include "model/groups.h"

#include <stdatomic.h>

#include "base/unicode.h"

static void destroy_models(void *object) {
    const fitline_groups *groups = object;
    for (size_t i = 0; i < groups->count; i++)
        fitline_model_destroy(atomic_load(&groups->models[i]));
}

fitline_status fl_groups_create(fitline_model *shared, size_t count, fitline_error *error) {
    fl_arena *arena = &shared->arena;
    fitline_groups made = {.shared = shared,
                           .groups = FL_NEW(arena, fitline_group, count),
                           .count = count,
                           .models = fl_arena_allocate(arena, count, sizeof *made.models)};
    shared->groups = FL_NEW(arena, fitline_groups, 1);
    FL_TRY(fl_arena_status(arena, error));
    *shared->groups = made;
    fl_arena_defer(arena, destroy_models, shared->groups);
    return fl_arena_status(arena, error);
}

fitline_status fl_borrow_group_model(const fitline_groups *groups, size_t index, const fitline_model **model,
                                     fitline_model **own, fitline_error *error) {
    *own = NULL;
    if ((*model = atomic_load(&groups->models[index])))
        return FITLINE_OK;
    const fitline_group *group = &groups->groups[index];
    if (!group->has_fit)
        return fl_fail(error, FITLINE_BAD_DATA, "group \"%s\" has no fit: %s", fl_show(group->name).text,
                       group->warnings[0]);
    FL_TRY(groups->refit(groups, index, own, error));
    *model = *own;
    return FITLINE_OK;
}

fitline_status fitline_groups_model(const fitline_groups *groups, size_t index, const fitline_model **out,
                                    fitline_error *error) {
    *out = NULL;
    if (!groups || index >= groups->count)
        return fl_fail(error, FITLINE_BAD_CALL, "there is no group at index %zu", index);
    fitline_model *own, *earlier = NULL;
    FL_TRY(fl_borrow_group_model(groups, index, out, &own, error));
    if (own && !atomic_compare_exchange_strong(&groups->models[index], &earlier, own)) {
        fitline_model_destroy(own); /* another thread was first */
        *out = earlier;
    }
    return FITLINE_OK;
}

const fitline_groups *fitline_model_groups(const fitline_model *model) {
    return model->groups;
}

size_t fitline_groups_count(const fitline_groups *groups) {
    return groups->count;
}

size_t fitline_groups_response_count(const fitline_groups *groups) {
    return groups->shared->solution.response_count;
}

const fitline_group *fitline_groups_get(const fitline_groups *groups, size_t index) {
    return index < groups->count ? &groups->groups[index] : NULL;
}

const char *fitline_groups_warning(const fitline_groups *groups, size_t index) {
    return fitline_model_warning(groups->shared, index);
}

void fitline_groups_destroy(fitline_groups *groups) {
    fitline_model_destroy(groups ? groups->shared : NULL);
}
