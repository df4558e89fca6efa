#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "base/vectors.h"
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

static fitline_status parse_formula(fl_arena *arena, const fl_spec *spec, fl_syntax *syntax,
                                    fl_sections *sections, fitline_error *error) {
    FL_TRY(fl_parse(arena, spec->formula, "formula", syntax, error));
    return fl_split_formula(syntax, spec->parameter_count > 0, sections, error);
}

static fitline_status refuse_unquoted_dates(const fl_spec *spec, fitline_error *error) {
    if (spec->formula)
        FL_TRY(fl_refuse_iso_dates(spec->formula, "formula", error));
    return spec->where ? fl_refuse_iso_dates(spec->where, "condition", error) : FITLINE_OK;
}

fitline_status fl_spec_check(const fl_spec *spec, fitline_error *error) {
    FL_TRY(refuse_unquoted_dates(spec, error));
    fl_arena arena = {0};
    fl_syntax syntax;
    fl_sections sections;
    fitline_status status =
        spec->formula ? parse_formula(&arena, spec, &syntax, &sections, error) : FITLINE_OK;
    if (status == FITLINE_OK && spec->where)
        status = fl_parse(&arena, spec->where, "condition", &syntax, error);
    fl_arena_free(&arena);
    return status;
}

static fl_learnt copy_learnt(fl_arena *arena, fl_learnt learnt) {
    fl_learnt_values *items = FL_NEW(arena, fl_learnt_values, learnt.count);
    for (size_t i = 0; i < learnt.count && items; i++) {
        const fl_learnt_values *from = &learnt.items[i];
        items[i] = (fl_learnt_values){fl_arena_string(arena, from->label),
                                      fl_duplicate(arena, from->values, from->count), from->count};
    }
    return (fl_learnt){items, learnt.count};
}

fl_spec fl_spec_copy(fl_arena *arena, const fl_spec *spec) {
    fl_column *columns = FL_NEW(arena, fl_column, spec->column_count);
    for (size_t i = 0; i < spec->column_count && columns; i++) {
        columns[i] = spec->columns[i];
        columns[i].name = fl_arena_string(arena, spec->columns[i].name);
    }
    const char **parameters = FL_NEW(arena, const char *, spec->parameter_count);
    for (size_t j = 0; j < spec->parameter_count && parameters; j++)
        parameters[j] = fl_arena_string(arena, spec->parameters[j]);
    return (fl_spec){
        .panel = fl_arena_string(arena, spec->panel),
        .learnt = copy_learnt(arena, spec->learnt),
        .parameters = parameters,
        .response_form = spec->response_form,
        .parameter_count = spec->parameter_count,
        .formula = fl_arena_string(arena, spec->formula),
        .weights = fl_arena_string(arena, spec->weights),
        .where = fl_arena_string(arena, spec->where),
        .columns = columns,
        .column_count = spec->column_count,
        .by = fl_arena_string(arena, spec->by),
        .folds = fl_arena_string(arena, spec->folds),
        .clusters = {fl_arena_string(arena, spec->clusters[0]), fl_arena_string(arena, spec->clusters[1])}};
}

static fitline_status bind_condition(fl_binding *b, const char *where) {
    fl_syntax syntax;
    FL_TRY(fl_parse(b->arena, where, "condition", &syntax, b->error));
    FL_TRY(fl_resolve_names(b, &syntax, syntax.root, false));
    FL_TRY(fl_compile_inputs(b, &syntax, syntax.root, FL_FILTERS, &b->schema->where));
    size_t column = fl_column_of(b, syntax.root);
    bool is_logical = column != FL_NO_COLUMN && b->data->columns[column].is_logical;
    if (!is_logical && !fl_program_is_condition(&b->schema->where))
        return fl_syntax_fail(&syntax, syntax.root->offset, b->error, FITLINE_BAD_CALL,
                              "nothing is compared; write it as in year >= 2020");
    return FITLINE_OK;
}

static fitline_status default_formula(fl_binding *b, const char **formula) {
    size_t column = b->data->column_count;
    while (column > 0 && (!b->data->columns[column - 1].name || b->is_outside_dot[column - 1]))
        column--;
    if (column == 0)
        return fl_fail(b->error, FITLINE_BAD_DATA, "%s has no column to fit",
                       fl_show_path(b->data->name).text);
    const char *name = b->data->columns[column - 1].name;
    FL_TRY(fl_data_require(b->data, name, &column, b->error));
    fl_text text = {0};
    fl_text_add_name(&text, name);
    fl_text_add(&text, " ~ .");
    *formula = fl_text_finish(&text, b->arena);
    return fl_arena_status(b->arena, b->error);
}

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

static void list_requests(fl_binding *b, const fl_node *response, request_list *list) {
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
    for (size_t c = 0; c < schema->curve.read_count; c++)
        ask_for(
            b, list,
            (request){.node = b->curve_parts[c], .uses = FL_PREDICTS, .index = &schema->curve.variables[c]});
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

static fitline_status bind_variables(fl_binding *b, const fl_node *first_response) {
    fl_schema *schema = b->schema;
    size_t most = schema->part_count + schema->curve.read_count + schema->response_count + 2;
    request_list list = {.items = FL_NEW(b->arena, request, most)};
    size_t spline_columns = 0;
    for (size_t i = 0; i < schema->part_count; i++)
        spline_columns += schema->parts[i].kind == FL_SPLINE ? FL_MAX_SPLINE_WIDTH : 0;
    schema->variables = FL_NEW(b->arena, fl_variable, most + fl_min(spline_columns, FL_MAX_TERMS));
    schema->factors = FL_NEW(b->arena, fl_factor, most);
    list_requests(b, first_response, &list);
    FL_TRY(fl_arena_status(b->arena, b->error));
    qsort(list.items, list.count, sizeof *list.items, by_label_and_use);
    for (size_t i = 0; i < list.count; i++)
        FL_TRY(grant(b, &list.items[i], i == 0 || by_label(&list.items[i - 1], &list.items[i]) != 0));
    return fl_arena_status(b->arena, b->error);
}

static fitline_status resolve_right_side(fl_binding *b, const fl_sections *sections) {
    FL_TRY(fl_resolve_names(b, &b->syntax, sections->terms, false));
    const fl_node *outside_dot[] = {sections->absorbed, sections->instrumented, sections->instruments};
    for (size_t i = 0; i < FL_COUNT(outside_dot); i++)
        if (outside_dot[i])
            FL_TRY(fl_resolve_names(b, &b->syntax, outside_dot[i], true));
    return sections->absorbed ? fl_bind_absorbed(b, sections->absorbed) : FITLINE_OK;
}

static fitline_status bind_formula(fl_binding *b) {
    fl_schema *schema = b->schema;
    fl_sections sections;
    FL_TRY(parse_formula(b->arena, &schema->spec, &b->syntax, &sections, b->error));
    const fl_node *left = sections.response;
    FL_TRY(fl_resolve_names(b, &b->syntax, left, true));
    bool is_curve = schema->spec.parameter_count > 0;
    FL_TRY(is_curve ? fl_bind_curve(b) : resolve_right_side(b, &sections));
    bool is_list = fl_node_is(left, FL_NODE_CALL, "cbind") && left->right;
    const fl_node *first = is_list ? left->right : left;
    schema->response_count = is_list ? fl_argument_count(left) : 1;
    if (schema->response_count > FL_MAX_RESPONSES)
        return fl_formula_fail(b, left, "there are more responses than the limit of %d", FL_MAX_RESPONSES);
    schema->responses = FL_NEW(b->arena, fl_response, schema->response_count);
    const fl_node *response = first;
    for (size_t i = 0; i < schema->response_count && schema->responses; i++, response = response->next)
        schema->responses[i].label = fl_label_of(b->arena, response);
    FL_TRY(fl_arena_status(b->arena, b->error));
    if (!is_curve)
        FL_TRY(fl_expand_terms(b, &sections));
    if (schema->spec.response_form != FL_LINEAR_RESPONSE)
        FL_TRY(fl_bind_linked_response(b, left));
    return bind_variables(b, first);
}

static fitline_status bind(fl_binding *b, const fl_spec *wanted) {
    fl_schema *schema = b->schema;
    const fitline_data *data = b->data;
    *schema = (fl_schema){.spec = *wanted, .offset = FL_NONE, .failures = FL_NONE, .class_part = FL_NONE};
    b->is_mentioned = FL_NEW(b->arena, bool, data->column_count);
    b->is_outside_dot = FL_NEW(b->arena, bool, data->column_count);
    fl_column *mentioned = FL_NEW(b->arena, fl_column, data->column_count);
    FL_TRY(fl_arena_status(b->arena, b->error));
    if (!b->is_saved)
        FL_TRY(refuse_unquoted_dates(wanted, b->error));
    FL_TRY(fl_bind_options(b));
    if (!wanted->formula)
        FL_TRY(default_formula(b, &schema->spec.formula));
    FL_TRY(bind_formula(b));
    if (wanted->where)
        FL_TRY(bind_condition(b, wanted->where));
    FL_TRY(fl_bind_panel(b));
    schema->spec.columns = mentioned;
    schema->spec.column_count = 0;
    for (size_t column = 0; column < data->column_count; column++)
        if (b->is_mentioned[column])
            mentioned[schema->spec.column_count++] = data->columns[column];
    schema->spec = fl_spec_copy(b->arena, &schema->spec);
    return fl_arena_status(b->arena, b->error);
}

static fitline_status create(fl_arena *arena, const fl_spec *wanted, const fitline_data *data,
                             const fl_schema *sibling, fl_schema *schema, fitline_error *error) {
    fitline_data own = {.name = "the saved table",
                        .columns = (fl_column *)wanted->columns,
                        .column_count = wanted->column_count,
                        .has_header = true};
    fl_binding b = {.arena = arena,
                    .error = error,
                    .data = data ? data : &own,
                    .schema = schema,
                    .is_saved = !data,
                    .sibling = sibling,
                    .statistic_labels = {.arena = arena},
                    .part_labels = {.arena = arena},
                    .input_keys = {.arena = arena}};
    fitline_status status = data ? FITLINE_OK : fl_data_index(&own, error);
    if (status == FITLINE_OK)
        status = bind(&b, wanted);
    fl_arena_free(&own.arena);
    return status;
}

fitline_status fl_schema_create(fl_arena *arena, const fl_spec *wanted, const fitline_data *data,
                                fl_schema *schema, fitline_error *error) {
    return create(arena, wanted, data, NULL, schema, error);
}

fitline_status fl_schema_create_beside(fl_arena *arena, const fl_spec *spec, const fl_schema *shared,
                                       fl_schema *schema, fitline_error *error) {
    return create(arena, spec, NULL, shared, schema, error);
}
