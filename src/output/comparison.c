#include "output/comparison.h"

#include <stdlib.h>

#include "base/spelling.h"
#include "base/unicode.h"
#include "model/groups.h"
#include "output/term_choice.h"

#define OPTION(c, name) FL_OPTION((c)->options.run.spelling, name)

typedef struct {
    fl_comparison *out;
    fl_names keys; /* of the rows */
    size_t row_capacity;
    bool *is_keep_used, *is_drop_used;
} builder;

static const char *shown_name(const fl_comparison *c, const char *name) {
    return fl_renamed(c->arena, name, c->options.rename, c->is_rename_used);
}

/* Users' text compares in NFC. */
static fitline_status compose(fl_arena *arena, fitline_texts *texts, fitline_error *error) {
    const char **items = FL_NEW(arena, const char *, texts->count);
    for (size_t i = 0; i < texts->count && items; i++) {
        if (!texts->items[i] || !fl_is_utf8(texts->items[i], strlen(texts->items[i])))
            return fl_fail(error, FITLINE_BAD_CALL, "a name in the options of the table is not UTF-8");
        items[i] = fl_normalize(arena, texts->items[i], FL_COMPOSED);
    }
    texts->items = items;
    return fl_arena_status(arena, error);
}

static fitline_status check_options(fl_comparison *c, size_t count, fitline_error *error) {
    fitline_table_options *o = &c->options;
    fitline_texts *lists[] = {&o->keep, &o->drop, &o->rename, &o->names};
    for (size_t i = 0; i < FL_COUNT(lists); i++)
        FL_TRY(compose(c->arena, lists[i], error));
    for (size_t i = 0; i < o->rename.count; i++)
        if (!fl_outer_equals(o->rename.items[i]))
            return fl_fail(error, FITLINE_BAD_CALL, "%s takes OLD=NEW, not '%s'", OPTION(c, "rename"),
                           fl_show(o->rename.items[i]).text);
    if (o->names.count > 0 && o->names.count != count)
        return fl_fail(error, FITLINE_BAD_CALL, "%s must name each of the %zu models, but names %zu",
                       OPTION(c, "name"), count, o->names.count);
    return FITLINE_OK;
}

/* Either may be NULL. */
static const char *joined(fl_arena *arena, const char *first, const char *second) {
    return first && second ? fl_arena_format(arena, "%s: %s", first, second) : first ? first : second;
}

static void add_responses(fl_comparison *c, const fitline_model *model, const fitline_group *group,
                          const char *name) {
    size_t count = model->solution.response_count;
    for (size_t r = 0; r < count; r++) {
        fl_compared_column column = {.model = model,
                                     .summary = &(group ? group->summaries : model->summaries)[r]};
        if (!group)
            column.estimate = fitline_model_estimate(model, r);
        else if (group->estimates)
            column.estimate = &group->estimates[r];
        column.response = shown_name(c, column.summary->response);
        column.name = joined(c->arena, name, count > 1 ? column.response : NULL);
        c->columns[c->column_count++] = column;
    }
}

static size_t columns_of(const fitline_model *model) {
    return model->solution.response_count * (model->groups ? model->groups->count : 1);
}

static fitline_status list_columns(fl_comparison *c, const fitline_model *const *models, size_t count,
                                   fitline_error *error) {
    size_t total = 0;
    for (size_t m = 0; m < count; m++)
        total += columns_of(models[m]);
    if (total > FL_MAX_COMPARED_COLUMNS)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "at most %d models, groups and responses go side by side, and there are %zu",
                       FL_MAX_COMPARED_COLUMNS, total);
    c->columns = FL_NEW(c->arena, fl_compared_column, total);
    for (size_t m = 0; m < count && !c->arena->failed; m++) {
        const fitline_groups *groups = models[m]->groups;
        const char *name =
            c->options.names.count ? c->options.names.items[m] : fl_arena_format(c->arena, "(%zu)", m + 1);
        name = count == 1 && total > 1 ? NULL : name;
        for (size_t g = 0; groups && g < groups->count; g++)
            add_responses(c, models[m], &groups->groups[g], joined(c->arena, name, groups->groups[g].name));
        if (!groups)
            add_responses(c, models[m], NULL, name);
    }
    return fl_arena_status(c->arena, error);
}

/* Marks each pattern that fits, and returns the place of the first, or their count. */
static size_t first_fit(fl_arena *arena, fitline_texts patterns, const char *name, bool *is_used) {
    size_t first = patterns.count;
    for (size_t i = patterns.count; i-- > 0;)
        if (fl_pattern_fits(arena, patterns.items[i], name)) {
            is_used[i] = true;
            first = i;
        }
    return first;
}

static fitline_status place_estimate(builder *b, size_t column, const fitline_coefficient *estimate,
                                     fitline_error *error) {
    fl_comparison *c = b->out;
    const fitline_table_options *o = &c->options;
    size_t rank = first_fit(c->arena, o->keep, estimate->term, b->is_keep_used);
    bool is_dropped = first_fit(c->arena, o->drop, estimate->term, b->is_drop_used) < o->drop.count;
    const char *label = shown_name(c, estimate->term), *key = fl_term_key(c->arena, label);
    if (is_dropped || (o->keep.count > 0 && rank == o->keep.count))
        return FITLINE_OK;
    uint32_t row = fl_names_add(&b->keys, key, strlen(key));
    if (row == c->row_count && FL_RESERVE(c->arena, c->rows, b->row_capacity, row + 1))
        c->rows[c->row_count++] =
            (fl_compared_row){label, FL_NEW(c->arena, const fitline_coefficient *, c->column_count), rank,
                              row, strcmp(estimate->term, "(Intercept)") == 0};
    FL_TRY(fl_arena_status(c->arena, error));
    if (c->rows[row].cells[column])
        return fl_fail(error, FITLINE_BAD_CALL, "%s and %s would both be named '%s'",
                       fl_show(c->rows[row].cells[column]->term).text, fl_show(estimate->term).text,
                       fl_show(label).text);
    c->rows[row].cells[column] = estimate;
    return FITLINE_OK;
}

static fitline_status place_column(builder *b, size_t index, fitline_error *error) {
    const fl_comparison *c = b->out;
    const fitline_summary *s = c->columns[index].summary;
    if (c->options.effects && !s->effects && !c->columns[index].model->groups)
        return fl_fail(error, FITLINE_BAD_DATA, "the model %s has no effects; fit it with %s",
                       fl_show(c->columns[index].name).text,
                       FL_OPTION_ON(c->options.run.spelling, "effects"));
    const fitline_coefficient *estimates = c->options.effects ? s->effects : s->coefficients;
    for (size_t k = 0; k < (c->options.effects ? s->effect_count : s->coefficient_count); k++)
        FL_TRY(place_estimate(b, index, &estimates[k], error));
    const char **absorbed; /* a rule may be for one of these */
    return fl_list_absorbed(c, c->columns[index].model, &absorbed, error);
}

static fitline_status require_used(const fl_comparison *c, const char *option, fitline_texts given,
                                   const bool *is_used, fitline_error *error) {
    for (size_t i = 0; i < given.count; i++)
        if (!is_used[i])
            return fl_fail(error, FITLINE_BAD_DATA,
                           "'%s', given to %s, names no term; write it as the table does without that option",
                           fl_show(given.items[i]).text, OPTION(c, option));
    return FITLINE_OK;
}

static int by_rank(const void *first, const void *second) {
    const fl_compared_row *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->appearance > b->appearance) - (a->appearance < b->appearance);
}

fitline_status fl_compare_models(fl_arena *arena, const fitline_model *const *models, size_t count,
                                 const fitline_table_options *options, fl_comparison *out,
                                 fitline_error *error) {
    *out = (fl_comparison){.arena = arena, .options = options ? *options : (fitline_table_options){0}};
    for (size_t m = 0; m < count || m == 0; m++)
        if (m == count || !models || !models[m])
            return fl_fail(error, FITLINE_BAD_CALL, "a table needs one model or more");
    const fitline_table_options *o = &out->options;
    builder b = {.out = out,
                 .keys = {.arena = arena},
                 .is_keep_used = FL_NEW(arena, bool, o->keep.count),
                 .is_drop_used = FL_NEW(arena, bool, o->drop.count)};
    out->is_rename_used = FL_NEW(arena, bool, o->rename.count);
    FL_TRY(check_options(out, count, error));
    FL_TRY(list_columns(out, models, count, error));
    for (size_t column = 0; column < out->column_count; column++)
        FL_TRY(place_column(&b, column, error));
    FL_TRY(require_used(out, "keep", o->keep, b.is_keep_used, error));
    FL_TRY(require_used(out, "drop", o->drop, b.is_drop_used, error));
    FL_TRY(require_used(out, "rename", o->rename, out->is_rename_used, error));
    if (out->row_count == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "no %s is left to show",
                       o->effects ? "effect" : "coefficient");
    qsort(out->rows, out->row_count, sizeof *out->rows, by_rank);
    return FITLINE_OK;
}

fitline_status fl_list_absorbed(const fl_comparison *c, const fitline_model *model, const char ***names,
                                fitline_error *error) {
    fl_arena scratch = {0};
    fl_schema schema;
    *names = FL_NEW(c->arena, const char *, FL_MAX_ABSORBED + 1);
    fitline_status status = fl_schema_create(&scratch, &model->spec, NULL, &schema, error);
    for (size_t i = 0; status == FITLINE_OK && *names && i < schema.absorbed_count; i++)
        (*names)[i] = shown_name(c, schema.keys[FL_ABSORBED_KEY + i].label);
    fl_arena_free(&scratch);
    return status == FITLINE_OK ? fl_arena_status(c->arena, error) : status;
}
