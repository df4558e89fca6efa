#include "simulate/recipe.h"

#include <string.h>

#include "base/limits.h"
#include "base/unicode.h"

typedef struct {
    const char *name;
    fl_stage_kind kind;
    const char *parameters[2];
    const char *usage;
} distribution;

/* The two parameters of each default to 0 and 1. */
static const distribution distributions[] = {
    {"normal", FL_NORMAL, {"mean", "sd"}, "normal takes a mean and a standard deviation"},
    {"uniform", FL_UNIFORM, {"min", "max"}, "uniform takes its two ends"},
    {"choice", FL_CHOICE, {NULL}, "choice takes values that are all numbers or all text"},
};

typedef struct {
    fl_arena *arena;
    fl_recipe *recipe;
    fl_syntax syntax;
    uint64_t draws;
} compiler;

static fitline_status compile_value(compiler *c, const fl_node *node, size_t *slot, fitline_error *error);

static fitline_status add_stage(compiler *c, fl_recipe_stage stage, size_t *slot, fitline_error *error) {
    fl_recipe *recipe = c->recipe;
    if (!FL_RESERVE(c->arena, recipe->stages, recipe->stage_capacity, recipe->stage_count + 1))
        return fl_no_memory(error);
    stage.stream = stage.kind == FL_COMPUTE ? 0 : c->draws++;
    recipe->stages[recipe->stage_count++] = stage;
    recipe->depth = fl_max(recipe->depth, stage.program.depth);
    *slot = recipe->stage_count;
    return FITLINE_OK;
}

static fitline_status add_constant(compiler *c, double value, bool is_text, size_t *slot,
                                   fitline_error *error) {
    fl_instruction *step = FL_NEW(c->arena, fl_instruction, 1);
    if (!step)
        return fl_no_memory(error);
    *step = (fl_instruction){.op = FL_OP_CONSTANT, .constant = value};
    fl_recipe_stage stage = {.program = {.steps = step, .count = 1, .depth = 1}, .is_text = is_text};
    return add_stage(c, stage, slot, error);
}

static const distribution *distribution_of(const fl_node *node) {
    for (size_t i = 0; i < FL_COUNT(distributions); i++)
        if (fl_node_is(node, FL_NODE_CALL, distributions[i].name))
            return &distributions[i];
    return NULL;
}

static fitline_status fail_usage(compiler *c, const fl_node *node, const distribution *d,
                                 fitline_error *error) {
    return fl_syntax_fail(&c->syntax, node->offset, error, FITLINE_BAD_CALL, "%s", d->usage);
}

static fitline_status compile_parameters(compiler *c, const fl_node *call, const distribution *d,
                                         size_t slots[2], fitline_error *error) {
    const fl_node *given[2] = {NULL, NULL};
    size_t place = 0;
    for (const fl_node *argument = call->right; argument; argument = argument->next, place++) {
        bool is_named = argument->kind == FL_NODE_ARGUMENT;
        if (is_named)
            place = strcmp(argument->text, d->parameters[0]) == 0   ? 0
                    : strcmp(argument->text, d->parameters[1]) == 0 ? 1
                                                                    : 2;
        if (place > 1 || given[place])
            return fail_usage(c, argument, d, error);
        given[place] = is_named ? argument->right : argument;
    }
    for (size_t i = 0; i < 2; i++) {
        FL_TRY(given[i] ? compile_value(c, given[i], &slots[i], error)
                        : add_constant(c, (double)i, false, &slots[i], error));
        if (fl_is_text_slot(c->recipe, slots[i]))
            return fail_usage(c, call, d, error);
    }
    return FITLINE_OK;
}

static fitline_status compile_choices(compiler *c, const fl_node *call, const distribution *d, size_t *slots,
                                      fitline_error *error) {
    if (!call->right)
        return fail_usage(c, call, d, error);
    size_t *slot = slots;
    for (const fl_node *argument = call->right; argument; argument = argument->next, slot++) {
        FL_TRY(compile_value(c, argument, slot, error));
        if (fl_is_text_slot(c->recipe, *slot) != fl_is_text_slot(c->recipe, slots[0]))
            return fail_usage(c, argument, d, error);
    }
    return FITLINE_OK;
}

static fitline_status compile_draw(compiler *c, const fl_node *call, size_t *slot, fitline_error *error) {
    const distribution *d = distribution_of(call);
    size_t count = d->kind == FL_CHOICE ? fl_argument_count(call) : 2;
    size_t *slots = FL_NEW(c->arena, size_t, count + 1);
    if (!slots)
        return fl_no_memory(error);
    FL_TRY((d->kind == FL_CHOICE ? compile_choices : compile_parameters)(c, call, d, slots, error));
    fl_recipe_stage stage = {.kind = d->kind,
                             .arguments = slots,
                             .argument_count = count,
                             .is_text = fl_is_text_slot(c->recipe, slots[0])};
    return add_stage(c, stage, slot, error);
}

static fitline_status find_column(compiler *c, const fl_node *node, size_t *slot, fitline_error *error) {
    uint32_t column = fl_names_find(&c->recipe->columns, node->text, strlen(node->text));
    *slot = column == FL_NO_NAME ? 0 : c->recipe->column_slots[column];
    if (column != FL_NO_NAME || strcmp(node->text, "row") == 0)
        return FITLINE_OK;
    return fl_syntax_fail(&c->syntax, node->offset, error, FITLINE_BAD_CALL,
                          "'%s' is not an earlier column; define it first, or put text in quotes",
                          fl_show(node->text).text);
}

/* Whether the node stands for a slot of its own, rather than for arithmetic. */
static bool is_leaf(const fl_node *node) {
    return node->kind == FL_NODE_STRING || distribution_of(node) ||
           (node->kind == FL_NODE_NAME && !fl_is_named_constant(node, NULL));
}

static fitline_status compile_leaf(compiler *c, const fl_node *node, size_t *slot, fitline_error *error) {
    if (node->kind == FL_NODE_NAME)
        return find_column(c, node, slot, error);
    if (node->kind == FL_NODE_CALL)
        return compile_draw(c, node, slot, error);
    uint32_t label = fl_names_add(&c->recipe->labels, node->text, strlen(node->text));
    return label == FL_NO_NAME ? fl_no_memory(error) : add_constant(c, label, true, slot, error);
}

static fitline_status bind_leaf(void *context, const fl_node *node, const fl_node *other,
                                fl_instruction *step, fitline_error *error) {
    (void)other;
    if (!is_leaf(node))
        return FITLINE_OK;
    step->op = FL_OP_INPUT;
    return compile_leaf(context, node, &step->input, error);
}

static bool is_text_step(const compiler *c, const fl_instruction *step) {
    return step->op == FL_OP_INPUT && fl_is_text_slot(c->recipe, step->input);
}

static fitline_status check_use_of_text(compiler *c, const fl_program *program, fitline_error *error) {
    for (size_t i = 0; i < program->count; i++) {
        const fl_instruction *step = &program->steps[i];
        if (fl_operations[step->op].operands == 0)
            continue;
        int texts = is_text_step(c, &program->steps[step->a]) + is_text_step(c, &program->steps[step->b]);
        if (texts && !(texts == 2 && (step->op == FL_OP_EQUAL || step->op == FL_OP_NOT_EQUAL)))
            return fl_syntax_fail(&c->syntax, step->node->offset, error, FITLINE_BAD_CALL,
                                  "text can only be compared with text, as in 2 * (g == \"a\")");
    }
    return FITLINE_OK;
}

static fitline_status compile_value(compiler *c, const fl_node *node, size_t *slot, fitline_error *error) {
    node = fl_ungrouped(node);
    if (is_leaf(node))
        return compile_leaf(c, node, slot, error);
    fl_recipe_stage stage = {.kind = FL_COMPUTE};
    fl_binder binder = {.bind = bind_leaf, .context = c};
    FL_TRY(fl_compile(c->arena, &c->syntax, node, &binder, &stage.program, error));
    FL_TRY(check_use_of_text(c, &stage.program, error));
    stage.is_text = is_text_step(c, &stage.program.steps[stage.program.count - 1]);
    return add_stage(c, stage, slot, error);
}

static fitline_status compile_definition(compiler *c, const char *source, fitline_error *error) {
    fl_names *columns = &c->recipe->columns;
    FL_TRY(fl_parse(c->arena, source, "definition", &c->syntax, error));
    const fl_node *root = c->syntax.root;
    if (!fl_node_is(root, FL_NODE_BINARY, "=") || root->left->kind != FL_NODE_NAME)
        return fl_syntax_fail(&c->syntax, 0, error, FITLINE_BAD_CALL,
                              "NAME = EXPRESSION is needed, as in 'x = normal(0, 1)'");
    const char *name = root->left->text;
    if (fl_names_find(columns, name, strlen(name)) != FL_NO_NAME || fl_is_named_constant(root->left, NULL))
        return fl_syntax_fail(&c->syntax, 0, error, FITLINE_BAD_CALL, "'%s' is already defined",
                              fl_show(name).text);
    FL_TRY(compile_value(c, root->right, &c->recipe->column_slots[columns->count], error));
    return fl_names_add(columns, name, strlen(name)) == FL_NO_NAME ? fl_no_memory(error) : FITLINE_OK;
}

fitline_status fl_compile_recipe(fl_arena *arena, const char *const *definitions, size_t count,
                                 fl_recipe *recipe, fitline_error *error) {
    if (count == 0 || count > FL_MAX_COLUMNS)
        return fl_fail(error, FITLINE_BAD_CALL, "give from 1 to %d definitions, such as 'x = normal(0, 1)'",
                       FL_MAX_COLUMNS);
    *recipe = (fl_recipe){.columns = {.arena = arena},
                          .labels = {.arena = arena},
                          .column_slots = FL_NEW(arena, size_t, count)};
    FL_TRY(fl_arena_status(arena, error));
    compiler c = {.arena = arena, .recipe = recipe};
    for (size_t i = 0; i < count; i++)
        FL_TRY(compile_definition(&c, definitions[i], error));
    return FITLINE_OK;
}
