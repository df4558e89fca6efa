/* Recognises the parts of terms: columns, expressions, powers, polynomials and factors. */
#include <string.h>

#include "base/digits.h"
#include "formula/transforms.h"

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

static fitline_status read_polynomial(const fl_scope *scope, const fl_node *call, fl_part *part) {
    const char *usage = "poly(x, 3) or poly(x, 3, raw = TRUE)";
    const fl_node *values[3] = {0};
    FL_TRY(fl_match_arguments(scope, call, (const char *[]){"x", "degree", "raw", NULL}, values, usage));
    part->base = without_wrapping(values[0]);
    part->degree = values[1] ? degree_of(values[1]) : 1;
    if (part->degree == 0)
        return fl_scope_fail(scope, values[1], "the degree must be a whole number from 1 to %d",
                             FL_MAX_DEGREE);
    bool is_raw = false;
    FL_TRY(fl_read_truth_argument(scope, values[2], "raw", &is_raw));
    part->kind = is_raw ? FL_RAW_POLYNOMIAL : FL_ORTHOGONAL_POLYNOMIAL;
    return FITLINE_OK;
}

bool fl_declares_factor(const fl_node *node) {
    return is_call(node, "factor") || is_call(node, "C") || is_call(node, "as.factor");
}

static fitline_status read_factor(const fl_scope *scope, const fl_node *call, fl_part *part) {
    const fl_node *value = NULL;
    FL_TRY(fl_match_arguments(scope, call, (const char *[]){"x", NULL}, &value, "factor(x)"));
    part->kind = FL_CONTRASTS;
    part->is_declared = part->keeps_spellings = true;
    part->base = without_wrapping(value);
    return FITLINE_OK;
}

static fitline_status read_reference(const fl_scope *scope, const fl_node *call, const fl_node *reference,
                                     const char *usage, fl_part *part) {
    bool is_negated = reference && fl_node_is(reference, FL_NODE_UNARY, "-");
    const fl_node *value = is_negated ? reference->right : reference;
    if (value && value->kind == FL_NODE_NUMBER)
        part->reference = fl_arena_string(
            scope->binding->arena, fl_show_number(is_negated ? 0 - value->number : value->number, 0).text);
    else if (value && value->kind == FL_NODE_STRING && !is_negated)
        part->reference = fl_arena_string(scope->binding->arena, value->text);
    else
        return fl_scope_fail(scope, reference ? reference : call,
                             "the baseline is one number, or a level in quotes: %s", usage);
    return FITLINE_OK;
}

/* The node is a factor, whether or not it says so. */
static fitline_status read_as_factor(const fl_scope *scope, const fl_node *node, fl_part *part) {
    if (fl_declares_factor(node))
        return read_factor(scope, node, part);
    part->kind = FL_CONTRASTS;
    part->is_declared = true;
    part->base = without_wrapping(node);
    return FITLINE_OK;
}

static fitline_status read_relevel(const fl_scope *scope, const fl_node *call, fl_part *part) {
    const char *usage = "relevel(g, ref = \"b\")";
    const fl_node *values[2] = {0};
    FL_TRY(fl_match_arguments(scope, call, (const char *[]){"x", "ref", NULL}, values, usage));
    FL_TRY(read_reference(scope, call, values[1], usage, part));
    part->label = fl_label_of(scope->binding->arena, values[0]); /* as with any other baseline */
    return read_as_factor(scope, values[0], part);
}

static bool is_condition(const fl_node *node) {
    if (node->kind != FL_NODE_BINARY && node->kind != FL_NODE_UNARY)
        return false;
    fl_op op = fl_find_operation(node->text, 0);
    return (op >= FL_OP_LESS && op < FL_OP_COUNT) || fl_node_is(node, FL_NODE_BINARY, "%in%");
}

static fitline_status read_part(fl_binding *b, const fl_node *node, fl_part *part) {
    const fl_scope *scope = (fl_scope[]){fl_formula_scope(b)};
    if (fl_is_spline_call(node)) { /* its width comes with its variables */
        part->kind = FL_SPLINE;
        part->base = node;
        part->degree = 1;
        return FITLINE_OK;
    }
    if (is_call(node, "poly"))
        return read_polynomial(scope, node, part);
    if (is_call(node, "relevel"))
        return read_relevel(scope, node, part);
    if (fl_declares_factor(node))
        return read_factor(scope, node, part);
    const fl_node *base = without_wrapping(node);
    fl_column_view view;
    FL_TRY(fl_view_of(*scope, base, &view));
    bool is_column = view.column != FL_NO_COLUMN;
    part->is_declared = (is_column && view.is_lower_case) || fl_is_labelled_cut(base);
    if (part->is_declared || is_condition(base) ||
        (is_column && b->data->columns[view.column].kind == FL_TEXT))
        part->kind = FL_CONTRASTS;
    part->base = base;
    part->degree = 1;
    if (fl_node_is(base, FL_NODE_BINARY, "^") && degree_of(base->right)) {
        part->degree = degree_of(base->right);
        part->base = without_wrapping(base->left);
    }
    return FITLINE_OK;
}

/* Parts with the same key are one part. */
static fitline_status store_part(fl_binding *b, const char *key, const fl_part *part, uint32_t *index) {
    fl_schema *schema = b->schema;
    FL_TRY(fl_arena_status(b->arena, b->error));
    *index = fl_names_add(&b->part_labels, key, strlen(key));
    if (*index == schema->part_count && FL_RESERVE(b->arena, schema->parts, b->part_capacity, *index + 1))
        schema->parts[schema->part_count++] = *part;
    return fl_arena_status(b->arena, b->error);
}

fitline_status fl_add_part(fl_binding *b, const fl_node *node, uint32_t *index) {
    fl_part part = {.label = fl_label_of(b->arena, node), .index = FL_NONE};
    const char *key = part.label;
    FL_TRY(read_part(b, node, &part));
    return store_part(b, key, &part, index);
}

/* A condition or a logical column counts as 0 and 1. A factor gives a slope for each of its levels. */
static fitline_status read_treatment(fl_binding *b, const fl_node *node, fl_part *part) {
    *part =
        (fl_part){.label = fl_label_of(b->arena, node), .baseline_rule = FL_WITH_BASELINE, .index = FL_NONE};
    FL_TRY(read_part(b, node, part));
    size_t column = fl_column_of(b, part->base);
    bool is_logical = column == FL_NO_COLUMN ? is_condition(part->base) : b->data->columns[column].is_logical;
    if (is_logical && !part->is_declared && part->kind == FL_CONTRASTS)
        part->kind = FL_POWER;
    return FITLINE_OK;
}

fitline_status fl_add_indicator_parts(fl_binding *b, const fl_node *call, fl_term *term) {
    const fl_scope *scope = (fl_scope[]){fl_formula_scope(b)};
    const char *usage = "i(period, treat, ref = 5)", *key = fl_label_of(b->arena, call);
    const fl_node *values[3] = {0};
    FL_TRY(
        fl_match_arguments(scope, call, (const char *[]){"factor_var", "var", "ref", NULL}, values, usage));
    fl_part period = {.is_period = true, .index = FL_NONE}, treatment;
    FL_TRY(read_as_factor(scope, values[0], &period));
    period.label = fl_label_of(b->arena, period.base);
    period.baseline_rule = values[2]   ? FL_WITHOUT_BASELINE
                           : values[1] ? FL_WITH_BASELINE
                                       : FL_AS_MARGINS_NEED;
    if (values[2])
        FL_TRY(read_reference(scope, call, values[2], usage, &period));
    *term = (fl_term){.count = values[1] ? 2 : 1};
    FL_TRY(store_part(b, key, &period, &term->parts[0]));
    if (!values[1])
        return FITLINE_OK;
    FL_TRY(read_treatment(b, values[1], &treatment));
    return store_part(b, fl_arena_format(b->arena, "%s:", key), &treatment, &term->parts[1]);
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
