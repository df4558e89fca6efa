/* The left side of a model with a family. */
#include "formula/transforms.h"

static bool is_factor(const fl_binding *b, const fl_node *node) {
    size_t column = fl_column_of(b, node);
    if (column != FL_NO_COLUMN)
        return b->data->columns[column].kind == FL_TEXT &&
               (!b->data->columns[column].is_logical || b->schema->spec.response_form == FL_CLASS_RESPONSE);
    return fl_declares_factor(node) || fl_is_labelled_cut(node) || fl_node_is(node, FL_NODE_CALL, "relevel");
}

fitline_status fl_bind_linked_response(fl_binding *b, const fl_node *left) {
    fl_schema *schema = b->schema;
    fl_response_form form = schema->spec.response_form;
    if (fl_node_is(left, FL_NODE_CALL, "cbind")) {
        if (form != FL_BINARY_RESPONSE || schema->response_count != 2)
            return fl_formula_fail(b, left,
                                   "with a family there is one response; only a binomial one may be "
                                   "cbind(successes, failures)");
        schema->response_count = 1;
        schema->responses->label = fl_label_of(b->arena, left);
        return fl_arena_status(b->arena, b->error);
    }
    if (form == FL_LINKED_RESPONSE || (form == FL_BINARY_RESPONSE && !is_factor(b, left)))
        return FITLINE_OK;
    fl_node *call = FL_NEW(b->arena, fl_node, 1);
    if (!call)
        return fl_no_memory(b->error);
    *call =
        (fl_node){.kind = FL_NODE_CALL, .text = "factor", .offset = left->offset, .right = (fl_node *)left};
    uint32_t part;
    FL_TRY(fl_add_part(b, is_factor(b, left) ? left : call, &part));
    for (const fl_term *term = schema->terms; term < schema->terms + schema->term_count; term++)
        for (size_t place = 0; place < term->count; place++)
            if (term->parts[place] == part)
                return fl_formula_fail(b, left, "the response is also one of the terms");
    schema->class_part = part;
    return FITLINE_OK;
}
