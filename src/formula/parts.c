/* Recognises the parts of terms: columns, expressions, powers, polynomials and factors. */
#include <string.h>

#include "base/digits.h"
#include "formula/binding.h"

static bool is_call(const fl_node *node, const char *name) {
    return fl_node_is(node, FL_NODE_CALL, name);
}

static const fl_node *without_wrapping(const fl_node *node) {
    while (node->kind == FL_NODE_GROUP || (is_call(node, "I") && fl_argument_count(node) == 1))
        node = node->right;
    return node;
}

/* 0 unless the node is a whole number from 1 to FL_MAX_DEGREE. */
static int degree_of(const fl_node *node) {
    node = fl_ungrouped(node);
    bool is_in_range = node->kind == FL_NODE_NUMBER && node->number >= 1 && node->number <= FL_MAX_DEGREE;
    return is_in_range && node->number == floor(node->number) ? (int)node->number : 0;
}

/* Matches a call's arguments to `names`, by name or else by place. */
static fitline_status match_arguments(fl_binding *b, const fl_node *call, const char *const *names,
                                      size_t count, const fl_node **values, const char *usage) {
    size_t place = 0;
    for (const fl_node *argument = call->right; argument; argument = argument->next) {
        bool is_named = argument->kind == FL_NODE_ARGUMENT;
        size_t at = is_named ? 0 : place++;
        while (is_named && at < count && strcmp(names[at], argument->text) != 0)
            at++;
        if (at >= count || values[at])
            return fl_formula_fail(b, argument, "this argument is not expected; write %s", usage);
        values[at] = is_named ? argument->right : argument;
    }
    return values[0] ? FITLINE_OK : fl_formula_fail(b, call, "an argument is missing; write %s", usage);
}

static fitline_status read_polynomial(fl_binding *b, const fl_node *call, fl_part *part) {
    const char *usage = "poly(x, 3) or poly(x, 3, raw = TRUE)";
    const fl_node *values[3] = {0};
    FL_TRY(match_arguments(b, call, (const char *[]){"x", "degree", "raw"}, 3, values, usage));
    part->base = without_wrapping(values[0]);
    part->degree = values[1] ? degree_of(values[1]) : 1;
    if (part->degree == 0)
        return fl_formula_fail(b, values[1], "the degree must be a whole number from 1 to %d", FL_MAX_DEGREE);
    /* A column named t or T may have captured R's short form. */
    const char *raw = values[2] ? values[2]->text : "F";
    if (values[2] && (values[2]->kind != FL_NODE_NAME || !strchr("TtFf", raw[0])))
        return fl_formula_fail(b, values[2], "raw must be TRUE or FALSE");
    part->kind = raw[0] == 'T' || raw[0] == 't' ? FL_RAW_POLYNOMIAL : FL_ORTHOGONAL_POLYNOMIAL;
    return FITLINE_OK;
}

static bool declares_factor(const fl_node *node) {
    return is_call(node, "factor") || is_call(node, "C") || is_call(node, "as.factor");
}

static fitline_status read_factor(fl_binding *b, const fl_node *call, fl_part *part) {
    const fl_node *value = NULL;
    FL_TRY(match_arguments(b, call, (const char *[]){"x"}, 1, &value, "factor(x)"));
    part->kind = FL_CONTRASTS;
    part->is_declared = true;
    part->base = without_wrapping(value);
    return FITLINE_OK;
}

static fitline_status read_relevel(fl_binding *b, const fl_node *call, fl_part *part) {
    const char *usage = "relevel(g, ref = \"b\")";
    const fl_node *values[2] = {0};
    FL_TRY(match_arguments(b, call, (const char *[]){"x", "ref"}, 2, values, usage));
    const fl_node *reference = values[1];
    if (!reference || (reference->kind != FL_NODE_STRING && reference->kind != FL_NODE_NUMBER))
        return fl_formula_fail(b, reference ? reference : call, "the baseline goes in quotes: %s", usage);
    fl_number_text digits = fl_show_number(reference->number, 0);
    part->reference =
        fl_arena_string(b->arena, reference->kind == FL_NODE_STRING ? reference->text : digits.text);
    if (declares_factor(values[0]))
        return read_factor(b, values[0], part);
    part->kind = FL_CONTRASTS;
    part->is_declared = true;
    part->base = without_wrapping(values[0]);
    return FITLINE_OK;
}

static bool is_condition(const fl_node *node) {
    if (node->kind != FL_NODE_BINARY && node->kind != FL_NODE_UNARY)
        return false;
    fl_op op = fl_find_operation(node->text, 0);
    return (op >= FL_OP_LESS && op < FL_OP_COUNT) || fl_node_is(node, FL_NODE_BINARY, "%in%");
}

static fitline_status read_part(fl_binding *b, const fl_node *node, fl_part *part) {
    if (is_call(node, "poly"))
        return read_polynomial(b, node, part);
    if (is_call(node, "relevel"))
        return read_relevel(b, node, part);
    if (declares_factor(node))
        return read_factor(b, node, part);
    const fl_node *base = without_wrapping(node);
    size_t column = fl_column_of(b, base);
    if (is_condition(base) || (column != FL_NO_COLUMN && b->data->columns[column].kind == FL_TEXT))
        part->kind = FL_CONTRASTS;
    part->base = base;
    part->degree = 1;
    if (fl_node_is(base, FL_NODE_BINARY, "^") && degree_of(base->right)) {
        part->degree = degree_of(base->right);
        part->base = without_wrapping(base->left);
    }
    return FITLINE_OK;
}

fitline_status fl_add_part(fl_binding *b, const fl_node *node, uint32_t *index) {
    fl_schema *schema = b->schema;
    fl_part part = {.label = fl_label_of(b->arena, node), .index = FL_NONE};
    FL_TRY(read_part(b, node, &part));
    FL_TRY(fl_arena_status(b->arena, b->error));
    *index = fl_names_add(&b->part_labels, part.label, strlen(part.label));
    if (*index == schema->part_count && FL_RESERVE(b->arena, schema->parts, b->part_capacity, *index + 1))
        schema->parts[schema->part_count++] = part;
    return fl_arena_status(b->arena, b->error);
}

fitline_status fl_add_power_part(fl_binding *b, const fl_node *power, uint32_t *index) {
    const fl_node *base = fl_ungrouped(power->left);
    bool is_single = base->kind == FL_NODE_CALL || fl_column_of(b, base) != FL_NO_COLUMN;
    fl_part part = {0};
    *index = FL_NO_NAME;
    if (is_single)
        FL_TRY(read_part(b, base, &part));
    return is_single && part.kind == FL_POWER ? fl_add_part(b, power, index) : FITLINE_OK;
}
