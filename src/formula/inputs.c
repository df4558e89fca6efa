/* Finds the columns that expressions name, and the fields that must be read for them. */
#include <string.h>

#include "base/unicode.h"
#include "data/dates.h"
#include "formula/binding.h"

const char *fl_label_of(fl_arena *arena, const fl_node *node) {
    fl_text text = {0};
    fl_text_add_node(&text, node);
    return fl_text_finish(&text, arena);
}

typedef struct {
    fl_binding *binding;
    const fl_syntax *syntax;
    bool is_response;
    unsigned uses;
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

fitline_status fl_add_input(fl_binding *b, fl_field field, unsigned uses, size_t *input) {
    fl_schema *schema = b->schema;
    const size_t key[] = {field.column, field.kind, field.is_category, field.is_settled};
    *input = fl_names_add(&b->input_keys, key, sizeof key);
    if (*input == schema->input_count &&
        FL_RESERVE(b->arena, schema->inputs, b->input_capacity, *input + 1)) {
        field.levels = field.kind == FL_TEXT ? fl_levels_create(b->arena) : NULL;
        field.is_logical = b->data->columns[field.column].is_logical;
        if (field.levels && field.is_logical)
            fl_levels_unify_truths(field.levels);
        const char *symbol = b->data->columns[field.column].symbol;
        field.symbol = field.kind == FL_NUMBER && *symbol ? fl_arena_string(b->arena, symbol) : NULL;
        const char *name = fl_arena_string(b->arena, b->data->columns[field.column].name);
        schema->inputs[schema->input_count++] = (fl_input){.name = name, .field = field};
    }
    FL_TRY(fl_arena_status(b->arena, b->error));
    schema->inputs[*input].uses |= uses;
    schema->inputs[*input].readers++;
    return FITLINE_OK;
}

fitline_status fl_compile_bare_input(fl_binding *b, size_t input, const fl_node *node, fl_program *program) {
    *program = (fl_program){.steps = FL_NEW(b->arena, fl_instruction, 1), .count = 1, .depth = 1};
    if (program->steps)
        program->steps[0] = (fl_instruction){.op = FL_OP_INPUT, .input = input, .node = node};
    return fl_arena_status(b->arena, b->error);
}

fitline_status fl_bind_levels(fl_binding *b, size_t column, unsigned uses, const fl_node *node,
                              fl_factor *factor) {
    fl_kind kind = factor->is_declared ? b->data->columns[column].category_kind : FL_TEXT;
    size_t input;
    FL_TRY(fl_add_input(b, (fl_field){.column = column, .kind = kind, .is_category = factor->is_declared},
                        uses, &input));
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
static fl_field field_for(const fl_binding *b, size_t column, const fl_node *other) {
    fl_field field = {.column = column, .kind = b->data->columns[column].kind};
    double days;

    if (other && other->kind == FL_NODE_STRING && !is_date(other, &days))
        return (fl_field){.column = column, .kind = FL_TEXT, .is_category = true};
    return field;
}

static fitline_status bind_column(const name_context *context, const fl_node *node, const fl_node *other,
                                  fl_instruction *step) {
    fl_binding *b = context->binding;
    fl_field field = field_for(b, fl_column_of(b, node), other);
    if (other && !b->is_saved && b->data->columns[field.column].is_date)
        FL_TRY(fl_refuse_date_arithmetic(context->syntax, other, b->error));
    step->op = FL_OP_INPUT;
    return fl_add_input(b, field, context->uses, &step->input);
}

/* Text is compared by its code. */
static fitline_status bind_literal(const name_context *context, const fl_node *node, size_t column,
                                   fl_instruction *step) {
    fl_binding *b = context->binding;
    fl_field field = field_for(b, column, node);
    if (field.kind == FL_NUMBER) {
        step->op = is_date(node, &step->constant) ? FL_OP_CONSTANT : FL_OP_COUNT;
        return FITLINE_OK;
    }
    size_t input;
    uint32_t code;
    FL_TRY(fl_add_input(b, field, context->uses, &input));
    FL_TRY(fl_levels_add(b->schema->inputs[input].field.levels, node->text, strlen(node->text), &code,
                         b->error));
    step->op = FL_OP_CONSTANT;
    step->constant = code;
    return FITLINE_OK;
}

static fitline_status bind(void *argument, const fl_node *node, const fl_node *other, fl_instruction *step,
                           fitline_error *error) {
    const name_context *context = argument;
    (void)error;
    if (fl_column_of(context->binding, node) != FL_NO_COLUMN)
        return bind_column(context, node, other, step);
    size_t compared = other ? fl_column_of(context->binding, other) : FL_NO_COLUMN;
    if (compared != FL_NO_COLUMN && (node->kind == FL_NODE_STRING || is_truth(node)))
        return bind_literal(context, node, compared, step);
    return FITLINE_OK;
}

static bool is_text(const fl_binding *b, const fl_instruction *step) {
    return step->op == FL_OP_INPUT && b->schema->inputs[step->input].field.kind == FL_TEXT;
}

/* Text where numbers are needed is read as numbers all the same, so that the error can name a cell. */
static fitline_status require_numbers(fl_binding *b, fl_instruction *step, unsigned uses) {
    if (!is_text(b, step))
        return FITLINE_OK;
    fl_field field = {
        .column = b->schema->inputs[step->input].field.column, .kind = FL_NUMBER, .is_settled = true};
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
    name_context context = {.binding = b, .syntax = syntax, .uses = uses};
    FL_TRY(fl_compile(b->arena, syntax, node, &(fl_binder){bind, &context}, program, b->error));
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
