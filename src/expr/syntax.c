#include "expr/syntax.h"

#include <string.h>

#include "base/unicode.h"

enum { CONTEXT_BYTES = 60 };

fl_node *fl_leftmost(const fl_node *node) {
    while (node->left)
        node = node->left;
    return (fl_node *)node;
}

const fl_node *fl_ungrouped(const fl_node *node) {
    while (node->kind == FL_NODE_GROUP)
        node = node->right;
    return node;
}

bool fl_node_is(const fl_node *node, fl_node_kind kind, const char *text) {
    return node->kind == kind && !node->is_quoted && strcmp(node->text, text) == 0;
}

size_t fl_argument_count(const fl_node *call) {
    size_t count = 0;
    for (const fl_node *argument = call->right; argument; argument = argument->next)
        count++;
    return count;
}

fitline_status fl_each_name(const fl_node *node, fitline_status (*visit)(void *context, fl_node *name),
                            void *context) {
    for (fl_node *at = fl_leftmost(node);; at = at->parent) {
        if (at->kind == FL_NODE_NAME)
            FL_TRY(visit(context, at));
        for (const fl_node *operand = at->right; operand; operand = operand->next)
            FL_TRY(fl_each_name(operand, visit, context));
        if (at == node)
            return FITLINE_OK;
    }
}

static bool is_tight(const char *symbol) {
    return strchr("^/:%", symbol[0]) && strcmp(symbol, "%in%") != 0;
}

/* Everything but the left operand. */
static void add_own_part(fl_text *text, const fl_node *node) {
    switch (node->kind) {
    case FL_NODE_NUMBER:
        fl_text_add_number(text, node->number);
        return;
    case FL_NODE_STRING:
        fl_text_add_quoted(text, node->text, '"');
        return;
    case FL_NODE_NAME:
        fl_text_add_name(text, node->text);
        return;
    case FL_NODE_BINARY:
        fl_text_format(text, is_tight(node->text) ? "%s" : " %s ", node->text);
        break;
    case FL_NODE_ARGUMENT:
        fl_text_add_name(text, node->text);
        fl_text_add(text, " = ");
        break;
    default:
        fl_text_format(text, node->kind == FL_NODE_CALL ? "%s(" : "%s", node->text);
    }
    for (const fl_node *operand = node->right; operand; operand = operand->next) {
        fl_text_add_node(text, operand);
        if (node->kind != FL_NODE_CALL)
            break;
        fl_text_add(text, operand->next ? ", " : "");
    }
    fl_text_repeat(text, ')', node->kind == FL_NODE_CALL || node->kind == FL_NODE_GROUP);
}

void fl_text_add_node(fl_text *text, const fl_node *node) {
    for (const fl_node *at = fl_leftmost(node);; at = at->parent) {
        add_own_part(text, at);
        if (at == node)
            return;
    }
}

void fl_point_at(const fl_syntax *syntax, size_t offset, fitline_error *error) {
    if (!error)
        return;
    size_t from = offset > CONTEXT_BYTES ? offset - CONTEXT_BYTES : 0;
    while ((syntax->source[from] & 0xc0) == 0x80)
        from++;
    const char *cut = from ? "..." : "";
    fl_shown before = fl_show_bytes(syntax->source + from, offset - from);
    size_t indent = strlen(cut) + fl_display_width(before.text, strlen(before.text));
    fl_explain(error, "in the %s, %s\n    %s%s%s\n    %*s^", syntax->role, fl_message(error), cut,
               before.text, fl_show(syntax->source + offset).text, (int)indent, "");
}
