#include "optimize/objectives/expression.h"

#include "base/digits.h"
#include "base/vectors.h"

static const double WORK_PER_STEP = 5;

static fitline_status bind_variable(void *context, const fl_node *node, const fl_node *other,
                                    fl_instruction *step, fitline_error *error) {
    (void)other;
    if (node->kind != FL_NODE_NAME || fl_is_named_constant(node, NULL))
        return FITLINE_OK;
    step->op = FL_OP_INPUT;
    step->input = fl_names_add(context, node->text, strlen(node->text));
    return step->input == FL_NO_NAME ? fl_no_memory(error) : FITLINE_OK;
}

static double evaluate(fl_evaluator *evaluator, const double *point, double *gradient) {
    const fl_program *program = &evaluator->objective->expression->program;
    double *values = evaluator->scratch;
    double value = fl_program_values(program, point, values);
    if (gradient) {
        fl_clear(gradient, evaluator->objective->size);
        fl_program_differentiate(program, values, values + program->count, gradient);
    }
    return value;
}

static void evaluate_block(fl_evaluator *evaluator, const double *const *columns, size_t count,
                           double *values) {
    fl_program_run(&evaluator->objective->expression->program, columns, count, evaluator->scratch, values);
}

void fl_text_add_operation(fl_text *text, fl_op op, const char *a, const char *b) {
    const fl_operation *operation = &fl_operations[op];
    bool is_function = operation->name[0] >= 'a' && operation->name[0] <= 'z';
    if (operation->operands == 1)
        fl_text_format(text, is_function || a[0] == '-' ? "%s(%s)" : "%s%s", operation->name, a);
    else if (is_function)
        fl_text_format(text, "%s(%s, %s)", operation->name, a, b);
    else if (op == FL_OP_POWER)
        fl_text_format(text, a[0] == '-' ? "(%s)^%s" : "%s^%s", a, b);
    else
        fl_text_format(text, "%s %s %s", a, operation->name, b);
}

static const char *show_step(fl_arena *arena, const fl_instruction *step, const double *values,
                             const char *lack) {
    fl_text text = {0};
    fl_text_add_operation(&text, step->op, fl_show_number(values[step->a], 7).text,
                          fl_show_number(values[step->b], 7).text);
    fl_text_format(&text, " has no finite %s", lack);
    return fl_text_finish(&text, arena);
}

/* Names the first operation that has no finite value, or no finite slope, at `point`. NULL if all have. */
static const char *describe_fault(fl_arena *arena, const fitline_objective *objective, const double *point) {
    const fl_program *program = &objective->expression->program;
    double *values = fl_vector(arena, program->count);
    if (!values || !fl_all_finite(point, objective->size))
        return NULL;
    fl_program_values(program, point, values);
    for (size_t i = 0; i < program->count; i++)
        if (!isfinite(values[i]))
            return show_step(arena, &program->steps[i], values, "value");
    for (size_t i = 0; i < program->count; i++)
        if (fl_operations[program->steps[i].op].operands && !isfinite(fl_step_partials(program, values, i).a))
            return show_step(arena, &program->steps[i], values, "slope");
    return NULL;
}

static fitline_status describe(fitline_objective *objective, const fl_expression *expression,
                               fitline_error *error) {
    const fl_program *program = &expression->program;
    objective->size = expression->variables.count;
    if (objective->size == 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the expression has no variables; write one such as (x-2)^2");
    objective->names = FL_NEW(&objective->arena, const char *, objective->size);
    double *origin = fl_vector(&objective->arena, objective->size);
    double *values = fl_vector(&objective->arena, 2 * program->count);
    FL_TRY(fl_arena_status(&objective->arena, error));
    for (size_t i = 0; i < objective->size; i++)
        objective->names[i] = expression->variables.entries[i].text;
    fl_program_values(program, origin, values);
    objective->is_quadratic = fl_program_is_quadratic(program, values, values + program->count);
    objective->title = expression->syntax.source;
    objective->value_name = "value";
    objective->evaluate = evaluate;
    objective->evaluate_block = evaluate_block;
    objective->describe_fault = describe_fault;
    objective->scratch_size = fl_max(2 * program->count, program->depth * FL_POINT_BLOCK);
    objective->work = WORK_PER_STEP * (double)program->count;
    objective->expression = expression;
    return FITLINE_OK;
}

static fitline_status compile(fitline_objective *objective, const char *source, fitline_error *error) {
    fl_arena *arena = &objective->arena;
    fl_expression *expression = FL_NEW(arena, fl_expression, 1);
    if (!expression)
        return fl_no_memory(error);
    expression->variables.arena = arena;
    fl_syntax *syntax = &expression->syntax;
    FL_TRY(fl_parse(arena, source, "expression", syntax, error));
    if (fl_node_is(syntax->root, FL_NODE_BINARY, "~"))
        return fl_syntax_fail(syntax, syntax->root->offset, error, FITLINE_BAD_CALL,
                              "~ makes a formula, which needs data; use descend");
    if (fl_node_is(syntax->root, FL_NODE_BINARY, "="))
        return fl_syntax_fail(syntax, syntax->root->offset, error, FITLINE_BAD_CALL,
                              "give only what stands to the right of =");
    fl_binder binder = {.bind = bind_variable, .context = &expression->variables};
    FL_TRY(fl_compile(arena, syntax, syntax->root, &binder, &expression->program, error));
    return describe(objective, expression, error);
}

fitline_status fitline_objective_from_expression(const char *expression, fitline_objective **out,
                                                 fitline_error *error) {
    *out = NULL;
    if (!expression)
        return fl_fail(error, FITLINE_BAD_CALL, "the expression is NULL");
    fitline_objective *objective = fl_owner_create(sizeof *objective);
    if (!objective)
        return fl_no_memory(error);
    return fl_objective_finish(objective, compile(objective, expression, error), out, error);
}
