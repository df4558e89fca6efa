/* Gives the schema one variable or factor for each expression that its responses, offset and terms ask for.
 */
#include <stdlib.h>
#include <string.h>

#include "formula/transforms.h"

/* A variable or a factor that something asks for. */
typedef struct {
    const char *label;
    const fl_node *node;
    bool is_factor, is_declared, keeps_spellings;
    unsigned uses;
    int orthogonal_degree;
    size_t *index; /* where to put its number */
    size_t *width; /* of a spline: where to put the count of its variables */
} request;

typedef struct {
    request *items;
    size_t count;
} request_list;

/* The expression `(left) SYMBOL (right)`. NULL when memory runs out. */
static const fl_node *combined(fl_binding *b, const fl_node *left, const char *symbol, const fl_node *right) {
    fl_node *nodes = left && right ? FL_NEW(b->arena, fl_node, 3) : NULL;
    if (!nodes)
        return NULL;
    nodes[0] = (fl_node){.kind = FL_NODE_BINARY, .text = symbol, .left = &nodes[1], .right = &nodes[2]};
    nodes[1] = (fl_node){.kind = FL_NODE_GROUP, .text = "(", .right = (fl_node *)left, .parent = nodes};
    nodes[2] = (fl_node){.kind = FL_NODE_GROUP, .text = "(", .right = (fl_node *)right};
    return nodes;
}

static void ask_for(fl_binding *b, request_list *list, request wanted) {
    if (b->arena->failed)
        return;
    wanted.node = fl_ungrouped(wanted.node);
    wanted.label = fl_label_of(b->arena, wanted.node);
    list->items[list->count++] = wanted;
}

static void ask_for_linked_response(fl_binding *b, const fl_node *response, request_list *list) {
    static const fl_node zero = {.kind = FL_NODE_NUMBER, .text = "0"};
    fl_schema *schema = b->schema;
    if (response->next)
        ask_for(b, list, (request){.node = response->next, .uses = FL_RESPONDS, .index = &schema->failures});
    if (schema->class_part != FL_NONE) {
        fl_part *part = &schema->parts[schema->class_part];
        ask_for(b, list,
                (request){.node = part->base,
                          .is_factor = true,
                          .is_declared = part->is_declared,
                          .keeps_spellings = part->keeps_spellings,
                          .uses = FL_RESPONDS,
                          .index = &part->index});
        response = &zero;
    }
    ask_for(b, list, (request){.node = response, .uses = FL_RESPONDS, .index = &schema->responses->variable});
}

static void ask_for_responses(fl_binding *b, const fl_node *response, request_list *list) {
    fl_schema *schema = b->schema;
    const fl_node *offset = b->offset_count ? b->offsets[0] : NULL;
    for (size_t i = 1; i < b->offset_count; i++)
        offset = combined(b, offset, "+", b->offsets[i]);
    if (offset)
        ask_for(b, list, (request){.node = offset, .uses = FL_PREDICTS, .index = &schema->offset});
    bool is_linear = schema->spec.response_form == FL_LINEAR_RESPONSE;
    if (!is_linear)
        ask_for_linked_response(b, response, list);
    for (size_t i = 0; i < schema->response_count && is_linear; i++, response = response->next)
        ask_for(b, list,
                (request){.node = offset ? combined(b, response, "-", offset) : response,
                          .uses = FL_RESPONDS,
                          .index = &schema->responses[i].variable});
}

static void ask_for_predictors(fl_binding *b, request_list *list) {
    fl_schema *schema = b->schema;
    for (size_t c = 0; c < schema->curve.read_count; c++)
        ask_for(
            b, list,
            (request){.node = b->curve_parts[c], .uses = FL_PREDICTS, .index = &schema->curve.variables[c]});
    if (!schema->terms) /* a curve has none */
        return;
    const fl_term *instruments = schema->terms + schema->term_count;
    for (const fl_term *term = schema->terms; term < instruments + schema->instrument_count; term++)
        for (size_t place = 0; place < term->count; place++) {
            fl_part *part = &schema->parts[term->parts[place]];
            if (part->index != FL_NONE)
                continue;
            part->index = 0;
            ask_for(b, list,
                    (request){.node = part->base,
                              .is_factor = part->kind == FL_CONTRASTS,
                              .is_declared = part->is_declared,
                              .keeps_spellings = part->keeps_spellings,
                              .uses = term < instruments ? FL_PREDICTS : FL_INSTRUMENTS,
                              .orthogonal_degree = part->kind == FL_ORTHOGONAL_POLYNOMIAL ? part->degree : 0,
                              .width = part->kind == FL_SPLINE ? &part->width : NULL,
                              .index = &part->index});
        }
}

/* Shorter labels first, which keeps x1 to x1000 in their natural order. */
static int by_label(const void *first, const void *second) {
    const request *a = first, *b = second;
    if (a->is_factor != b->is_factor)
        return a->is_factor - b->is_factor;
    size_t a_size = strlen(a->label), b_size = strlen(b->label);
    int order = a_size == b_size ? strcmp(a->label, b->label) : a_size < b_size ? -1 : 1;
    order = order ? order : !a->width - !b->width;
    order = order ? order : a->is_declared - b->is_declared;
    return order ? order : a->keeps_spellings - b->keeps_spellings;
}

/* A factor is bound for the first that asks for it, which must be a predictor if any is. */
static int by_label_and_use(const void *first, const void *second) {
    int order = by_label(first, second);
    return order ? order : (int)((const request *)first)->uses - (int)((const request *)second)->uses;
}

static fitline_status add_factor(fl_binding *b, const request *wanted) {
    fl_schema *schema = b->schema;
    fl_factor *factor = &schema->factors[schema->factor_count++];
    *factor = (fl_factor){.label = wanted->label,
                          .text_input = FL_NONE,
                          .is_declared = wanted->is_declared,
                          .keeps_spellings = wanted->keeps_spellings,
                          .is_instrument = wanted->uses == FL_INSTRUMENTS,
                          .is_response = wanted->uses == FL_RESPONDS};
    fl_scope scope = {.binding = b, .syntax = &b->syntax, .uses = wanted->uses};
    if (fl_is_labelled_cut(wanted->node))
        return fl_bind_cut_factor(&scope, wanted->node, factor);
    fl_column_view view;
    FL_TRY(fl_view_of(scope, wanted->node, &view));
    if (view.column == FL_NO_COLUMN) {
        factor->levels = fl_levels_create(b->arena);
        return fl_compile_inputs(b, &b->syntax, wanted->node, wanted->uses, &factor->program);
    }
    return fl_bind_levels(b, view, wanted->uses, wanted->node, factor);
}

/* Until its knots are learnt, each of its variables is only the argument. */
static fitline_status add_spline(fl_binding *b, const request *wanted) {
    fl_schema *schema = b->schema;
    fl_scope scope = {.binding = b, .syntax = &b->syntax, .uses = wanted->uses};
    const fl_node *of;
    const fl_piecewise *basis;
    fl_program argument;
    FL_TRY(fl_read_spline(&scope, wanted->node, &of, wanted->width, &basis));
    FL_TRY(fl_compile_in_scope(scope, of, &argument));
    if (schema->variable_count + *wanted->width > FL_MAX_TERMS ||
        *wanted->width * argument.count > FL_MAX_EXPRESSION_BYTES)
        return fl_formula_fail(b, wanted->node,
                               "the splines need more columns or steps than the limits allow");
    *wanted->index = schema->variable_count;
    for (size_t j = 0; j < *wanted->width; j++)
        schema->variables[schema->variable_count++] =
            (fl_variable){.label = fl_arena_format(b->arena, "%s[%zu]", wanted->label, j + 1),
                          .program = basis ? fl_program_then(b->arena, &argument, &basis[j]) : argument,
                          .uses = wanted->uses};
    return fl_arena_status(b->arena, b->error);
}

static fitline_status grant(fl_binding *b, const request *wanted, bool is_new) {
    fl_schema *schema = b->schema;
    if (wanted->width)
        return add_spline(b, wanted);
    if (wanted->is_factor) {
        if (is_new)
            FL_TRY(add_factor(b, wanted));
        *wanted->index = schema->factor_count - 1;
        return FITLINE_OK;
    }
    schema->variable_count += is_new;
    *wanted->index = schema->variable_count - 1;
    fl_variable *variable = &schema->variables[*wanted->index];
    variable->label = wanted->label;
    if (wanted->orthogonal_degree > variable->orthogonal_degree)
        variable->orthogonal_degree = wanted->orthogonal_degree;
    if (variable->uses & wanted->uses)
        return FITLINE_OK;
    variable->uses |= wanted->uses;
    return fl_compile_inputs(b, &b->syntax, wanted->node, wanted->uses, &variable->program);
}

fitline_status fl_bind_variables(fl_binding *b, const fl_node *first_response) {
    fl_schema *schema = b->schema;
    size_t most = schema->part_count + schema->curve.read_count + schema->response_count + 2;
    request_list list = {.items = FL_NEW(b->arena, request, most)};
    size_t spline_columns = 0;
    for (size_t i = 0; i < schema->part_count; i++)
        spline_columns += schema->parts[i].kind == FL_SPLINE ? FL_MAX_SPLINE_WIDTH : 0;
    schema->variables = FL_NEW(b->arena, fl_variable, most + fl_min(spline_columns, FL_MAX_TERMS));
    schema->factors = FL_NEW(b->arena, fl_factor, most);
    ask_for_responses(b, first_response, &list);
    ask_for_predictors(b, &list);
    FL_TRY(fl_arena_status(b->arena, b->error));
    qsort(list.items, list.count, sizeof *list.items, by_label_and_use);
    for (size_t i = 0; i < list.count; i++)
        FL_TRY(grant(b, &list.items[i], i == 0 || by_label(&list.items[i - 1], &list.items[i]) != 0));
    return fl_arena_status(b->arena, b->error);
}
