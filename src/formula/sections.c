#include "formula/sections.h"

#include <string.h>

static bool is_tilde(const fl_node *node) {
    return fl_node_is(node, FL_NODE_BINARY, "~");
}

/* Takes what follows the last | off the terms. NULL if they have none. */
static const fl_node *take_last_section(fl_sections *sections) {
    const fl_node *bar = sections->terms;
    if (!fl_node_is(bar, FL_NODE_BINARY, "|"))
        return NULL;
    sections->terms = bar->left;
    return bar->right;
}

fitline_status fl_split_formula(const fl_syntax *syntax, bool is_curve, fl_sections *sections,
                                fitline_error *error) {
    const fl_node *root = syntax->root;
    bool has_instruments = !is_curve && is_tilde(root) && is_tilde(root->left) &&
                           fl_node_is(root->left->right, FL_NODE_BINARY, "|");
    const fl_node *equation = has_instruments ? root->left : root;
    if (!is_tilde(equation) || is_tilde(equation->left))
        return fl_syntax_fail(syntax, root->offset, error, FITLINE_BAD_CALL,
                              "there must be one ~, between the response and its terms, as in y ~ x; "
                              "instruments take another, as in y ~ x | d ~ z");
    *sections = (fl_sections){.response = equation->left, .terms = equation->right};
    if (is_curve)
        return FITLINE_OK;
    if (has_instruments) {
        sections->instruments = root->right;
        sections->instrumented = take_last_section(sections);
    }
    const fl_node *absorbed = take_last_section(sections);
    bool absorbs_nothing = absorbed && absorbed->kind == FL_NODE_NUMBER && absorbed->number == 0;
    sections->absorbed = absorbs_nothing ? NULL : absorbed;
    return FITLINE_OK;
}

fitline_status fl_outline_formula(const char *formula, fl_formula_outline *outline, fitline_error *error) {
    fl_arena arena = {0};
    fl_syntax syntax;
    fl_sections sections = {0};
    fitline_status status = FITLINE_OK;
    if (formula && strchr(formula, '|')) {
        status = fl_parse(&arena, formula, "formula", &syntax, NULL);
        if (status == FITLINE_OK)
            status = fl_split_formula(&syntax, false, &sections, NULL);
    }
    fl_arena_free(&arena);
    *outline = (fl_formula_outline){sections.absorbed != NULL, sections.instruments != NULL};
    return status == FITLINE_NO_MEMORY ? fl_no_memory(error) : FITLINE_OK;
}
