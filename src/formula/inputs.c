/* Finds the columns that expressions name, and the fields that must be read for them. */
#include <string.h>

#include "data/dates.h"
#include "data/spellings.h"
#include "formula/transforms.h"

const char *fl_label_of(fl_arena *arena, const fl_node *node) {
    fl_text text = {0};
    fl_text_add_node(&text, node);
    return fl_text_finish(&text, arena);
}

typedef struct {
    fl_binding *binding;
    const fl_syntax *syntax;
    bool is_response;
} name_context;

/* R reads T and F as TRUE and FALSE unless columns have those names. */
static bool is_short_truth(const fl_node *name) {
    return fl_node_is(name, FL_NODE_NAME, "T") || fl_node_is(name, FL_NODE_NAME, "F");
}

static fitline_status resolve(void *argument, fl_node *name) {
    const name_context *context = argument;
    fl_binding *b = context->binding;
    size_t column = fl_data_find(b->data, name->text);
    bool is_exact = column < FL_SEVERAL_COLUMNS && strcmp(b->data->columns[column].name, name->text) == 0;
    if (fl_node_is(name, FL_NODE_NAME, ".") || (fl_is_named_constant(name, NULL) && !is_exact))
        return FITLINE_OK;
    if (is_short_truth(name) && column == FL_NO_COLUMN) {
        name->text = name->text[0] == 'T' ? "TRUE" : "FALSE";
        return FITLINE_OK;
    }
    fitline_status status = fl_data_require_in_formula(b->data, name->text, &column, b->error);
    if (status != FITLINE_OK) {
        fl_point_at(context->syntax, name->offset, b->error);
        return status;
    }
    name->text = fl_arena_string(b->arena, b->data->columns[column].name);
    name->is_quoted = true; /* from here on, this marks a column */
    b->is_mentioned[column] = true;
    b->is_outside_dot[column] |= context->is_response;
    return fl_arena_status(b->arena, b->error);
}

fitline_status fl_resolve_names(fl_binding *b, const fl_syntax *syntax, const fl_node *node,
                                bool is_response) {
    name_context context = {.binding = b, .syntax = syntax, .is_response = is_response};
    return fl_each_name(node, resolve, &context);
}

size_t fl_column_of(const fl_binding *b, const fl_node *node) {
    node = fl_ungrouped(node);
    return node->kind == FL_NODE_NAME && node->is_quoted ? fl_data_find(b->data, node->text) : FL_NO_COLUMN;
}

fitline_status fl_view_of(fl_scope scope, const fl_node *node, fl_column_view *view) {
    *view = (fl_column_view){0};
    for (node = fl_ungrouped(node);; node = fl_ungrouped(node)) {
        if (fl_is_lag_call(node)) {
            FL_TRY(fl_enter_lag(&scope, node, &node));
        } else if (fl_node_is(node, FL_NODE_CALL, "tolower") && fl_argument_count(node) == 1) {
            view->is_lower_case = true;
            node = node->right;
        } else if (scope.uses == FL_FILTERS && fl_node_is(node, FL_NODE_CALL, "factor") &&
                   fl_argument_count(node) == 1) {
            view->keeps_spellings = true;
            node = node->right;
        } else {
            break;
        }
    }
    view->column = fl_column_of(scope.binding, node);
    view->lag = scope.lag;
    return FITLINE_OK;
}

static fl_input describe_input(fl_binding *b, fl_field field, bool is_lower_case) {
    const fl_column *column = &b->data->columns[field.column];
    size_t place = b->schema->input_count;
    field.is_logical = column->is_logical && !is_lower_case;
    field.symbol =
        field.kind == FL_NUMBER && *column->symbol ? fl_arena_string(b->arena, column->symbol) : NULL;
    field.levels = NULL;
    if (b->sibling)
        field.levels = b->sibling->inputs[place].field.levels;
    else if (field.kind == FL_TEXT && (field.levels = fl_levels_create(b->arena)) && is_lower_case)
        fl_levels_lower_case(field.levels);
    if (field.levels && field.is_logical && !b->sibling)
        fl_levels_unify_truths(field.levels);
    fl_input input = {.name = fl_arena_string(b->arena, column->name),
                      .field = field,
                      .spelling_rule = column->spelling_rule};
    input.source = field.lag != 0 || is_lower_case ? input.name : NULL;
    if (field.lag != 0)
        input.name = fl_arena_format(b->arena, "lag(%s, %d)", column->name, field.lag);
    if (is_lower_case && input.name)
        input.name = fl_arena_format(b->arena, "tolower(%s)", input.name);
    return input;
}

static fitline_status add_input(fl_binding *b, fl_field field, bool is_lower_case, unsigned uses,
                                size_t *input) {
    fl_schema *schema = b->schema;
    const size_t key[] = {field.column,     field.kind,        field.is_category,
                          field.is_settled, (size_t)field.lag, is_lower_case};
    *input = fl_names_add(&b->input_keys, key, sizeof key);
    if (*input == schema->input_count &&
        FL_RESERVE(b->arena, schema->inputs, b->input_capacity, *input + 1)) {
        schema->inputs[*input] = describe_input(b, field, is_lower_case);
        schema->input_count++;
    }
    FL_TRY(fl_arena_status(b->arena, b->error));
    schema->has_lags |= field.lag != 0;
    schema->inputs[*input].uses |= uses;
    schema->inputs[*input].readers++;
    return FITLINE_OK;
}

fitline_status fl_add_input(fl_binding *b, fl_field field, unsigned uses, size_t *input) {
    return add_input(b, field, false, uses, input);
}

fitline_status fl_compile_bare_input(fl_binding *b, size_t input, const fl_node *node, fl_program *program) {
    *program = (fl_program){.steps = FL_NEW(b->arena, fl_instruction, 1), .count = 1, .depth = 1};
    if (program->steps)
        program->steps[0] = (fl_instruction){.op = FL_OP_INPUT, .input = input, .node = node};
    return fl_arena_status(b->arena, b->error);
}

fitline_status fl_bind_levels(fl_binding *b, fl_column_view view, unsigned uses, const fl_node *node,
                              fl_factor *factor) {
    fl_kind kind =
        factor->is_declared && !view.is_lower_case ? b->data->columns[view.column].category_kind : FL_TEXT;
    fl_field field = {
        .column = view.column, .kind = kind, .is_category = factor->is_declared, .lag = view.lag};
    size_t input;
    FL_TRY(add_input(b, field, view.is_lower_case, uses, &input));
    if (kind == FL_TEXT) {
        factor->text_input = input;
        factor->levels = b->schema->inputs[input].field.levels;
        return FITLINE_OK;
    }
    factor->levels = fl_levels_create(b->arena);
    return fl_compile_bare_input(b, input, node, &factor->program);
}

static bool is_truth(const fl_node *node) {
    return fl_node_is(node, FL_NODE_NAME, "TRUE") || fl_node_is(node, FL_NODE_NAME, "FALSE");
}

static bool is_date(const fl_node *node, double *days) {
    return node->kind == FL_NODE_STRING && fl_read_plain_date(node->text, strlen(node->text), days);
}

/* How to read a column that is compared with `other`, which may be NULL. A string that is no date makes it
 * text, whatever it holds. */
static fl_field field_for(const fl_binding *b, fl_column_view view, const fl_node *other) {
    fl_field field = {.column = view.column, .kind = b->data->columns[view.column].kind, .lag = view.lag};
    double days;
    if (view.is_lower_case || (other && other->kind == FL_NODE_STRING && !is_date(other, &days))) {
        field.kind = FL_TEXT;
        field.is_category = true;
    }
    return field;
}

static fitline_status bind_column(const fl_scope *scope, fl_column_view view, const fl_node *other,
                                  fl_instruction *step) {
    fl_binding *b = scope->binding;
    if (other && !b->is_saved && b->data->columns[view.column].is_date)
        FL_TRY(fl_refuse_date_arithmetic(scope->syntax, other, b->error));
    step->op = FL_OP_INPUT;
    return add_input(b, field_for(b, view, other), view.is_lower_case, scope->uses, &step->input);
}

static fitline_status add_compared_text(fl_binding *b, fl_input *input, uint32_t code, bool is_exact) {
    const char *name = fl_levels_name(input->field.levels, code);
    const char *key = is_exact || !fl_has_plain_case(name) ? NULL : fl_spelling_key(b->arena, name);
    if (FL_RESERVE(b->arena, input->texts, input->text_capacity, input->text_count + 1))
        input->texts[input->text_count++] = (fl_compared_text){code, key};
    return fl_arena_status(b->arena, b->error);
}

/* Text is compared by its code. */
static fitline_status bind_literal(const fl_scope *scope, const fl_node *node, fl_column_view view,
                                   fl_instruction *step) {
    fl_binding *b = scope->binding;
    fl_field field = field_for(b, view, node);
    if (field.kind == FL_NUMBER) {
        step->op = is_date(node, &step->constant) ? FL_OP_CONSTANT : FL_OP_COUNT;
        return FITLINE_OK;
    }
    size_t input;
    uint32_t code;
    FL_TRY(add_input(b, field, view.is_lower_case, scope->uses, &input));
    FL_TRY(fl_levels_add(b->schema->inputs[input].field.levels, node->text, strlen(node->text), &code,
                         b->error));
    step->op = FL_OP_CONSTANT;
    step->constant = code;
    if (scope->uses != FL_FILTERS || node->kind != FL_NODE_STRING)
        return FITLINE_OK;
    return add_compared_text(b, &b->schema->inputs[input], code, view.keeps_spellings);
}

static fitline_status bind(void *context, const fl_node *node, const fl_node *other, fl_instruction *step,
                           fitline_error *error) {
    const fl_scope *scope = context;
    fl_column_view view;
    (void)error;
    FL_TRY(fl_view_of(*scope, node, &view));
    if (view.column != FL_NO_COLUMN)
        return bind_column(scope, view, other, step);
    if (!other || !(node->kind == FL_NODE_STRING || is_truth(node)))
        return FITLINE_OK;
    FL_TRY(fl_view_of(*scope, other, &view));
    return view.column == FL_NO_COLUMN ? FITLINE_OK : bind_literal(scope, node, view, step);
}

static fitline_status expand(void *context, fl_compiler *c, const fl_node *call) {
    static const struct {
        const char *name;
        fl_call_compiler *compile;
    } functions[] = {{"scale", fl_compile_scale},   {"mean", fl_compile_mean_or_sd},
                     {"sd", fl_compile_mean_or_sd}, {"median", fl_compile_median},
                     {"cut", fl_compile_cut},       {"lag", fl_compile_lag},
                     {"lead", fl_compile_lag},      {"diff", fl_compile_diff}};
    fl_scope *scope = context;
    fl_column_view view;
    FL_TRY(fl_view_of(*scope, call, &view));
    for (size_t i = 0; i < FL_COUNT(functions) && view.column == FL_NO_COLUMN; i++)
        if (fl_node_is(call, FL_NODE_CALL, functions[i].name))
            return functions[i].compile(scope, c, call);
    return FITLINE_OK;
}

static bool is_text(const fl_binding *b, const fl_instruction *step) {
    return step->op == FL_OP_INPUT && b->schema->inputs[step->input].field.kind == FL_TEXT;
}

/* Text where numbers are needed is read as numbers all the same, so that the error can name a cell. */
static fitline_status require_numbers(fl_binding *b, fl_instruction *step, unsigned uses) {
    if (!is_text(b, step))
        return FITLINE_OK;
    const fl_field *text = &b->schema->inputs[step->input].field;
    fl_field field = {.column = text->column, .kind = FL_NUMBER, .is_settled = true, .lag = text->lag};
    return fl_add_input(b, field, uses, &step->input);
}

static fitline_status check_uses_of_text(fl_binding *b, const fl_syntax *syntax, fl_program *program,
                                         unsigned uses) {
    fl_instruction *last = &program->steps[program->count - 1];
    for (const fl_instruction *step = program->steps; step <= last; step++) {
        if (fl_operations[step->op].operands == 0 || step->op == FL_OP_IS_MISSING)
            continue;
        fl_instruction *first = &program->steps[step->a], *second = &program->steps[step->b];
        const fl_node *partner = (is_text(b, first) ? second : first)->node;
        bool is_comparison = step->op >= FL_OP_LESS && step->op <= FL_OP_NOT_EQUAL;
        if (!is_comparison || (partner->kind != FL_NODE_STRING && !is_truth(partner))) {
            FL_TRY(require_numbers(b, first, uses));
            FL_TRY(require_numbers(b, second, uses));
        } else if (step->op < FL_OP_EQUAL && (is_text(b, first) || is_text(b, second))) {
            return fl_syntax_fail(
                syntax, step->node->offset, b->error, FITLINE_BAD_CALL,
                "text has no order, so only == and != compare it; dates must be like 2024-03-09");
        }
    }
    return require_numbers(b, last, uses);
}

static const fl_instruction *find_step(const fl_program *program, fl_op op) {
    for (const fl_instruction *step = program->steps; step < program->steps + program->count; step++)
        if (step->op == op)
            return step;
    return NULL;
}

fitline_status fl_compile_inputs(fl_binding *b, const fl_syntax *syntax, const fl_node *node, unsigned uses,
                                 fl_program *program) {
    return fl_compile_in_scope((fl_scope){.binding = b, .syntax = syntax, .uses = uses}, node, program);
}

fitline_status fl_compile_in_scope(fl_scope scope, const fl_node *node, fl_program *program) {
    fl_binding *b = scope.binding;
    const fl_syntax *syntax = scope.syntax;
    unsigned uses = scope.uses;
    FL_TRY(fl_compile(b->arena, syntax, node, &(fl_binder){bind, &scope, expand}, program, b->error));
    const fl_instruction *test = find_step(program, FL_OP_IS_MISSING);
    if (test && uses != FL_FILTERS && find_step(program, FL_OP_THEN))
        return fl_syntax_fail(syntax, test->node->offset, b->error, FITLINE_BAD_CALL,
                              "a row that lacks a value is left out, so ifelse cannot fill it in");
    FL_TRY(check_uses_of_text(b, syntax, program, uses));
    for (fl_instruction *step = program->steps; step < program->steps + program->count; step++) {
        step->is_local_time &= !is_text(b, step);
        if (step->is_local_time)
            b->schema->inputs[step->input].field.wants_local_times = true;
    }
    return FITLINE_OK;
}
