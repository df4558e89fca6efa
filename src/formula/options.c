/* Binds what gives no column of the design: the weights, and the keys that divide the rows. */
#include <string.h>

#include "base/unicode.h"
#include "formula/binding.h"
#include "formula/crossing.h"

typedef struct {
    size_t columns[FL_MAX_CROSSED];
    size_t count;
} column_list;

static void set_aside(fl_binding *b, size_t column) {
    b->is_mentioned[column] = b->is_outside_dot[column] = true;
}

/* An option's text is first of all a column's name, whatever it holds. Failing that, it is parsed if it has
 * one of `signs`, and is left in `syntax` unless it comes to one name. With no root there, it is *column. */
static fitline_status read_option(fl_binding *b, const char *text, const char *role, const char *signs,
                                  fl_syntax *syntax, size_t *column) {
    fitline_error *error = b->error;
    *syntax = (fl_syntax){0};
    if (!fl_is_utf8(text, strlen(text)))
        return fl_fail(error, FITLINE_BAD_CALL, "the name of the %s is not UTF-8: %s", role,
                       fl_show(text).text);
    const char *composed = fl_normalize(b->arena, text, FL_COMPOSED);
    FL_TRY(fl_arena_status(b->arena, error));
    if (fl_data_find(b->data, composed) != FL_NO_COLUMN || !strpbrk(text, signs))
        return fl_data_require(b->data, composed, column, error);
    FL_TRY(fl_parse(b->arena, text, role, syntax, error));
    FL_TRY(fl_resolve_names(b, syntax, syntax->root, true));
    *column = fl_column_of(b, syntax->root);
    if (*column != FL_NO_COLUMN)
        syntax->root = NULL;
    return FITLINE_OK;
}

/* One spelling for each expression, so that moments match, and never one that reads as a column's name. */
static const char *spell_weights(fl_binding *b, const fl_node *node) {
    const char *label = fl_label_of(b->arena, node);
    while (label && fl_data_find(b->data, label) != FL_NO_COLUMN)
        label = fl_arena_format(b->arena, "(%s)", label);
    return label;
}

static fitline_status bind_weights(fl_binding *b) {
    fl_schema *schema = b->schema;
    fl_syntax syntax;
    size_t column, input;
    FL_TRY(read_option(b, schema->spec.weights, "weights", "+-*/^%(<>=`", &syntax, &column));
    if (syntax.root) {
        schema->spec.weights = spell_weights(b, syntax.root);
        FL_TRY(fl_arena_status(b->arena, b->error));
        return fl_compile_inputs(b, &syntax, syntax.root, FL_WEIGHS, &schema->weights);
    }
    set_aside(b, column);
    schema->spec.weights = b->data->columns[column].name;
    FL_TRY(fl_add_input(b, (fl_field){.column = column, .kind = FL_NUMBER, .is_settled = true}, FL_WEIGHS,
                        &input));
    return fl_compile_bare_input(b, input, NULL, &schema->weights);
}

/* Whether the node is a column, or a few joined by : or ^. Each may be under factor(). */
static bool list_crossed(const fl_binding *b, const fl_node *node, size_t depth, column_list *list) {
    node = fl_ungrouped(node);
    if (fl_node_is(node, FL_NODE_BINARY, ":") || fl_node_is(node, FL_NODE_BINARY, "^"))
        return depth < FL_MAX_CROSSED && list_crossed(b, node->left, depth + 1, list) &&
               list_crossed(b, node->right, depth + 1, list);
    if (fl_declares_factor(node) && fl_argument_count(node) == 1)
        node = node->right;
    size_t column = fl_column_of(b, node);
    if (column == FL_NO_COLUMN || list->count == FL_MAX_CROSSED)
        return false;
    list->columns[list->count++] = column;
    return true;
}

static fitline_status bind_column_key(fl_binding *b, size_t column, unsigned uses, fl_factor *factor) {
    set_aside(b, column);
    *factor = (fl_factor){.label = fl_arena_string(b->arena, b->data->columns[column].name),
                          .text_input = FL_NONE,
                          .is_declared = true,
                          .keeps_spellings = true};
    return fl_bind_levels(b, (fl_column_view){.column = column}, uses, NULL, factor);
}

static bool read_same_columns(const fl_factor *a, const fl_factor *b) {
    size_t count = 1, other_count = 1;
    a = a->crossing ? fl_crossed_factors(a->crossing, &count) : a;
    b = b->crossing ? fl_crossed_factors(b->crossing, &other_count) : b;
    bool is_same = count == other_count;
    for (size_t i = 0; i < count && is_same; i++)
        is_same =
            a[i].text_input == b[i].text_input &&
            (a[i].text_input != FL_NONE || fl_bare_input(&a[i].program) == fl_bare_input(&b[i].program));
    return is_same;
}

/* Errors are often clustered by an absorbed factor, whose levels then need be found only once. */
static void share_with_clusters(fl_schema *schema, const fl_factor *absorbed) {
    for (size_t key = FL_CLUSTER_KEY; key <= FL_SECOND_CLUSTER_KEY; key++)
        if (schema->keys[key].label && read_same_columns(&schema->keys[key], absorbed)) {
            schema->keys[key].levels = absorbed->levels;
            schema->keys[key].crossing = absorbed->crossing;
        }
}

/* `label` is needed only for a crossing. */
static fitline_status bind_key(fl_binding *b, size_t key, const column_list *list, const char *label) {
    unsigned uses = key >= FL_ABSORBED_KEY ? FL_PREDICTS : key == FL_GROUP_KEY ? FL_GROUPS : FL_DIVIDES;
    fl_factor *factor = &b->schema->keys[key];
    if (list->count == 1)
        return bind_column_key(b, list->columns[0], uses, factor);
    fl_factor *crossed = FL_NEW(b->arena, fl_factor, list->count);
    for (size_t i = 0; i < list->count && crossed; i++)
        FL_TRY(bind_column_key(b, list->columns[i], uses, &crossed[i]));
    FL_TRY(fl_arena_status(b->arena, b->error));
    *factor = (fl_factor){.label = fl_arena_string(b->arena, label),
                          .text_input = FL_NONE,
                          .is_declared = true,
                          .levels = fl_levels_create(b->arena)};
    factor->crossing = fl_crossing_create(b->arena, crossed, list->count, factor->levels);
    return fl_arena_status(b->arena, b->error);
}

/* A NULL name leaves the key absent. That of one column takes the column's spelling. */
static fitline_status bind_named_key(fl_binding *b, size_t key, const char *role, const char **name) {
    if (!*name)
        return FITLINE_OK;
    fl_syntax syntax;
    column_list list = {0};
    FL_TRY(read_option(b, *name, role, ":^`", &syntax, &list.columns[0]));
    if (!syntax.root)
        list.count = 1;
    else if (!list_crossed(b, syntax.root, 0, &list))
        return fl_syntax_fail(&syntax, syntax.root->offset, b->error, FITLINE_BAD_CALL,
                              "there must be one column, or up to %d joined as in a:b", FL_MAX_CROSSED);
    FL_TRY(bind_key(b, key, &list, *name));
    *name = b->schema->keys[key].label;
    return FITLINE_OK;
}

fitline_status fl_bind_options(fl_binding *b) {
    fl_spec *spec = &b->schema->spec;
    if (spec->weights)
        FL_TRY(bind_weights(b));
    b->schema->has_unlearnt_weights = b->schema->is_unlearnt;
    FL_TRY(bind_named_key(b, FL_GROUP_KEY, "groups", &spec->by));
    FL_TRY(bind_named_key(b, FL_FOLD_KEY, "folds", &spec->folds));
    for (size_t i = 0; i < FL_COUNT(spec->clusters); i++)
        FL_TRY(bind_named_key(b, FL_CLUSTER_KEY + i, "clusters", &spec->clusters[i]));
    return FITLINE_OK;
}

static fitline_status bind_absorbed_factor(fl_binding *b, const fl_node *node) {
    fl_schema *schema = b->schema;
    node = fl_ungrouped(node);
    column_list list = {0};
    if (!list_crossed(b, node, 0, &list))
        return fl_formula_fail(b, node,
                               "| absorbs columns, and combinations such as firm^year, joined by +; put "
                               "anything else among the terms, as in y ~ x + factor(age > 40) | firm + year");
    const char *label =
        list.count == 1 ? b->data->columns[list.columns[0]].name : fl_label_of(b->arena, node);
    FL_TRY(fl_arena_status(b->arena, b->error));
    for (size_t f = 0; f < schema->absorbed_count; f++)
        if (strcmp(schema->keys[FL_ABSORBED_KEY + f].label, label) == 0)
            return FITLINE_OK;
    if (schema->absorbed_count == FL_MAX_ABSORBED)
        return fl_formula_fail(b, node, "there are more absorbed factors than the limit of %d",
                               FL_MAX_ABSORBED);
    size_t key = FL_ABSORBED_KEY + schema->absorbed_count++;
    FL_TRY(bind_key(b, key, &list, label));
    share_with_clusters(schema, &schema->keys[key]);
    return FITLINE_OK;
}

fitline_status fl_bind_absorbed(fl_binding *b, const fl_node *node) {
    node = fl_ungrouped(node);
    const fl_node *at = node;
    while (fl_node_is(at, FL_NODE_BINARY, "+"))
        at = at->left;
    FL_TRY(bind_absorbed_factor(b, at));
    while (at != node) {
        at = at->parent;
        FL_TRY(bind_absorbed_factor(b, at->right));
    }
    return FITLINE_OK;
}
