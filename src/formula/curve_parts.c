/* Splits the right side of a curve into what the data gives and what the parameters move. */
#include <string.h>

#include "formula/binding.h"

/* The texts of the leaves that stand for a column that is read, and for one that is derived. */
static const char READ[] = "", DERIVED[] = "`";

typedef struct {
    fl_binding *binding;
    fl_names labels; /* of the parts that are read */
    size_t derived_capacity;
    bool has_parameter, has_column;
} splitter;

static size_t parameter_of(const fl_spec *spec, const fl_node *node) {
    for (size_t j = 0; j < spec->parameter_count && node->kind == FL_NODE_NAME; j++)
        if (strcmp(spec->parameters[j], node->text) == 0)
            return j;
    return FL_NONE;
}

static fitline_status note_name(void *context, fl_node *name) {
    splitter *s = context;
    const fitline_data *data = s->binding->data;
    size_t column = fl_data_find(data, name->text);
    bool is_exact = column < data->column_count && strcmp(data->columns[column].name, name->text) == 0;
    if (parameter_of(&s->binding->schema->spec, name) != FL_NONE)
        s->has_parameter = true;
    else if (is_exact || !fl_is_named_constant(name, NULL))
        s->has_column = true;
    return FITLINE_OK;
}

static void make_leaf(fl_node *node, const char *kind, size_t number) {
    *node = (fl_node){.kind = FL_NODE_NAME,
                      .text = kind,
                      .number = (double)number,
                      .next = node->next,
                      .parent = node->parent};
}

static fitline_status bind(void *context, const fl_node *node, const fl_node *other, fl_instruction *step,
                           fitline_error *error) {
    (void)other, (void)error;
    const fl_schema *schema = context;
    size_t input = parameter_of(&schema->spec, node);
    if (node->text == READ || node->text == DERIVED)
        input = schema->spec.parameter_count + (size_t)node->number +
                (node->text == DERIVED ? schema->curve.read_count : 0);
    if (input != FL_NONE) {
        step->op = FL_OP_INPUT;
        step->input = input;
    }
    return FITLINE_OK;
}

static bool is_number(const fl_node *node) {
    return fl_ungrouped(node)->kind == FL_NODE_NUMBER;
}

/* Whether arithmetic on finite columns can be infinite, as log(dose) and 1/dose are at a dose of 0. */
static bool has_pole(const fl_node *node) {
    for (; node; node = node->left) {
        if (!node->right || node->kind == FL_NODE_ARGUMENT)
            return false;
        fl_op op = fl_find_operation(node->text, 0);
        if (op >= FL_OP_LESS && node->kind != FL_NODE_GROUP && !fl_node_is(node, FL_NODE_CALL, "I"))
            return false;
        if (op == FL_OP_LOG || op == FL_OP_LOG1P || op == FL_OP_LOG2 || op == FL_OP_LOG10)
            return true;
        if ((op == FL_OP_DIVIDE || op == FL_OP_POWER) && !is_number(node->right))
            return true;
        for (const fl_node *operand = node->right; operand; operand = operand->next)
            if (has_pole(operand))
                return true;
    }
    return false;
}

/* The schema later makes a variable of a copy of the part. */
static fitline_status make_read_column(splitter *s, fl_node *node) {
    fl_binding *b = s->binding;
    FL_TRY(fl_resolve_names(b, &b->syntax, node, false));
    const char *label = fl_label_of(b->arena, node);
    FL_TRY(fl_arena_status(b->arena, b->error));
    size_t column = fl_names_add(&s->labels, label, strlen(label));
    fl_node *copy = FL_NEW(b->arena, fl_node, 1);
    FL_RESERVE(b->arena, b->curve_parts, b->curve_part_capacity, s->labels.count);
    FL_TRY(fl_arena_status(b->arena, b->error));
    *copy = *node;
    copy->next = copy->parent = NULL;
    if (copy->left)
        copy->left->parent = copy;
    b->curve_parts[column] = copy;
    make_leaf(node, READ, column);
    return FITLINE_OK;
}

static fitline_status hoist(splitter *s, fl_node *node, bool is_in_derived);

/* The reader refuses what is infinite, so it gives the operands and the part is computed from them. */
static fitline_status make_derived_column(splitter *s, fl_node *node) {
    fl_binding *b = s->binding;
    fl_curve_form *curve = &b->schema->curve;
    if (!FL_RESERVE(b->arena, curve->derived, s->derived_capacity, curve->derived_count + 1))
        return fl_no_memory(b->error);
    fl_derived_column *derived = &curve->derived[curve->derived_count];
    derived->label = fl_label_of(b->arena, node);
    FL_TRY(hoist(s, node, true));
    FL_TRY(fl_compile(b->arena, &b->syntax, node, &(fl_binder){.bind = bind, .context = b->schema},
                      &derived->program, b->error));
    make_leaf(node, DERIVED, curve->derived_count++);
    return fl_arena_status(b->arena, b->error);
}

/* Turns each largest part with columns and no parameter into a leaf that holds its column's number. */
static fitline_status hoist(splitter *s, fl_node *node, bool is_in_derived) {
    for (; node; node = node->left) {
        s->has_parameter = s->has_column = false;
        FL_TRY(fl_each_name(node, note_name, s));
        bool is_data = !s->has_parameter && s->has_column && node->kind != FL_NODE_ARGUMENT;
        if (is_data && !has_pole(node))
            return make_read_column(s, node);
        if (is_data && !is_in_derived)
            return make_derived_column(s, node);
        for (fl_node *operand = node->right; operand; operand = operand->next)
            FL_TRY(hoist(s, operand, is_in_derived));
    }
    return FITLINE_OK;
}

fitline_status fl_bind_curve(fl_binding *b) {
    fl_node *root = b->syntax.root;
    fl_curve_form *curve = &b->schema->curve;
    splitter s = {.binding = b, .labels = {.arena = b->arena}};
    if (fl_node_is(root->left, FL_NODE_CALL, "cbind"))
        return fl_formula_fail(b, root, "the left side of a curve must be one expression of columns");
    FL_TRY(hoist(&s, root->right, false));
    curve->read_count = s.labels.count;
    curve->variables = FL_NEW(b->arena, size_t, curve->read_count);
    FL_TRY(fl_arena_status(b->arena, b->error));
    return fl_compile(b->arena, &b->syntax, root->right, &(fl_binder){.bind = bind, .context = b->schema},
                      &curve->program, b->error);
}
