#include "base/unicode.h"
#include "base/vectors.h"
#include "formula/transforms.h"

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
    return fl_bind_variables(b, first);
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
