#include "expr/program.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/unicode.h"

struct fl_compiler {
    fl_arena *arena;
    const fl_syntax *syntax;
    const fl_binder *binder;
    fl_program *program;
    size_t waiting;
    fitline_error *error;
};

bool fl_is_named_constant(const fl_node *node, double *value) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"Inf", INFINITY}, {"TRUE", 1}, {"FALSE", 0}};
    for (size_t i = 0; i < FL_COUNT(constants); i++)
        if (fl_node_is(node, FL_NODE_NAME, constants[i].name)) {
            if (value)
                *value = constants[i].value;
            return true;
        }
    return false;
}

static fitline_status emit(fl_compiler *c, fl_instruction step) {
    fl_program *program = c->program;
    if (program->count > FL_MAX_EXPRESSION_BYTES)
        return fl_syntax_fail(c->syntax, step.node->offset, c->error, FITLINE_BAD_CALL,
                              "this takes more steps than the limit of %d", FL_MAX_EXPRESSION_BYTES);
    if (!FL_RESERVE(c->arena, program->steps, program->capacity, program->count + 1))
        return fl_no_memory(c->error);
    program->steps[program->count++] = step;
    c->waiting = c->waiting + 1 - (size_t)fl_operations[step.op].operands;
    program->depth = fl_max(program->depth, c->waiting);
    return FITLINE_OK;
}

size_t fl_last_step(const fl_compiler *c) {
    return c->program->count - 1;
}

fitline_status fl_emit_operation(fl_compiler *c, fl_op op, size_t a, const fl_node *node) {
    return emit(c, (fl_instruction){.op = op, .a = a, .b = fl_last_step(c), .node = node});
}

fitline_status fl_emit_constant(fl_compiler *c, double value, const fl_node *node) {
    return emit(c, (fl_instruction){.op = FL_OP_CONSTANT, .constant = value, .node = node});
}

fitline_status fl_apply_constant(fl_compiler *c, fl_op op, double second_operand, const fl_node *node) {
    size_t first_operand = fl_last_step(c);
    FL_TRY(fl_emit_constant(c, second_operand, node));
    return fl_emit_operation(c, op, first_operand, node);
}

static fl_instruction piecewise_step(const fl_program *program, const fl_piecewise *function,
                                     const fl_node *node) {
    size_t last = program->count - 1;
    return (fl_instruction){.op = FL_OP_PIECEWISE, .a = last, .b = last, .piecewise = function, .node = node};
}

fitline_status fl_apply_piecewise(fl_compiler *c, const fl_piecewise *function, const fl_node *node) {
    return emit(c, piecewise_step(c->program, function, node));
}

fl_program fl_program_then(fl_arena *arena, const fl_program *program, const fl_piecewise *function) {
    size_t count = program->count;
    fl_instruction *steps = FL_NEW(arena, fl_instruction, count + 1);
    if (!steps)
        return (fl_program){0};
    memcpy(steps, program->steps, count * sizeof *steps);
    steps[count] = piecewise_step(program, function, steps[count - 1].node);
    return (fl_program){.steps = steps, .count = count + 1, .capacity = count + 1, .depth = program->depth};
}

/* Computes steps `first` to `last` again. A copy, unlike a second compilation, reads the same random draws.
 */
static fitline_status repeat(fl_compiler *c, size_t first, size_t last) {
    size_t distance = c->program->count - first;
    for (size_t i = first; i <= last; i++) {
        fl_instruction step = c->program->steps[i];
        if (fl_operations[step.op].operands > 0) {
            step.a += distance;
            step.b += distance;
        }
        FL_TRY(emit(c, step));
    }
    return FITLINE_OK;
}

/* For R's functions that look at more than one row. NULL for any other. */
static const char *advice_on(const char *function) {
    static const struct {
        const char *names, *advice;
    } known[] = {
        {" mean sd median scale cut lag lead diff ",
         "needs other rows, so only the formula of a fit can have it"},
        {" ns bs poly ", "gives several columns, so it must be a term of a formula, with nothing round it"},
        {" quantile seq c ", "gives a list, which only breaks, knots, lags and %in% take"},
        {" tolower ", "takes one column of text, as in tolower(g) or tolower(g) == \"a\""},
        {" s ", "is not available; use a spline such as ns(x, 4)"},
        {" sum cumsum ", "is not available; add it to the data as a column"}};
    char word[16];
    snprintf(word, sizeof word, " %.12s ", function);
    for (size_t i = 0; i < FL_COUNT(known); i++)
        if (strstr(known[i].names, word))
            return known[i].advice;
    return NULL;
}

static fitline_status fail_unknown(const fl_compiler *c, const fl_node *node) {
    const char *problem = "has no meaning here";
    const char *nearest = NULL;
    if (node->kind == FL_NODE_STRING)
        problem = "is text, which can only be compared with a column; a name goes in backquotes";
    if (node->kind == FL_NODE_CALL && advice_on(node->text)) {
        problem = advice_on(node->text);
    } else if (node->kind == FL_NODE_CALL) {
        const char *names[FL_OP_COUNT];
        for (size_t op = 0; op < FL_OP_COUNT; op++)
            names[op] = fl_operations[op].name;
        problem = "is not a function that can be used here";
        nearest = strcmp(node->text, "ln") == 0 ? "log" : fl_nearest_name(node->text, names, FL_OP_COUNT);
    }
    if (fl_node_is(node, FL_NODE_BINARY, "="))
        nearest = "==";
    return fl_syntax_fail(c->syntax, node->offset, c->error, FITLINE_BAD_CALL, "'%s' %s%s%s%s",
                          fl_show(node->text).text, problem, nearest ? "; did you mean " : "",
                          nearest ? nearest : "", nearest ? "?" : "");
}

static fitline_status compile_bound(fl_compiler *c, const fl_node *node, const fl_node *other) {
    fl_instruction step = {.op = FL_OP_COUNT, .node = node};
    FL_TRY(c->binder->bind(c->binder->context, node, other, &step, c->error));
    if (step.op == FL_OP_COUNT && fl_is_named_constant(node, &step.constant))
        step.op = FL_OP_CONSTANT;
    return step.op == FL_OP_COUNT ? fail_unknown(c, node) : emit(c, step);
}

/* log(x, base) is log(x) / log(base). The first argument is already compiled. */
static fitline_status compile_log_with_base(fl_compiler *c, const fl_node *call) {
    const fl_node *base = call->right->next;
    FL_TRY(fl_emit_operation(c, FL_OP_LOG, fl_last_step(c), call));
    size_t numerator = fl_last_step(c);
    FL_TRY(fl_compile_node(c, fl_node_is(base, FL_NODE_ARGUMENT, "base") ? base->right : base, NULL));
    FL_TRY(fl_emit_operation(c, FL_OP_LOG, fl_last_step(c), call));
    return fl_emit_operation(c, FL_OP_DIVIDE, numerator, call);
}

static fitline_status compile_ifelse(fl_compiler *c, const fl_node *call) {
    if (fl_argument_count(call) != 3)
        return fl_syntax_fail(c->syntax, call->offset, c->error, FITLINE_BAD_CALL,
                              "ifelse takes a condition and two values");
    size_t first = c->program->count;
    FL_TRY(fl_compile_node(c, call->right, NULL));
    size_t condition = fl_last_step(c);
    FL_TRY(fl_compile_node(c, call->right->next, NULL));
    FL_TRY(fl_emit_operation(c, FL_OP_THEN, condition, call));
    size_t if_true = fl_last_step(c);
    FL_TRY(fl_compile_node(c, call->right->next->next, NULL));
    size_t otherwise = fl_last_step(c);
    FL_TRY(repeat(c, first, condition));
    FL_TRY(fl_emit_operation(c, FL_OP_UNLESS, otherwise, call));
    return fl_emit_operation(c, FL_OP_ADD, if_true, call);
}

/* Marks the inputs from step `first` on. */
static void use_local_times(fl_program *program, size_t first) {
    for (size_t i = first; i < program->count; i++)
        program->steps[i].is_local_time = program->steps[i].op == FL_OP_INPUT;
}

static fitline_status compile_bound_call(fl_compiler *c, const fl_node *call, const fl_node *other) {
    size_t count = c->program->count;
    if (c->binder->expand)
        FL_TRY(c->binder->expand(c->binder->context, c, call));
    return c->program->count > count ? FITLINE_OK : compile_bound(c, call, other);
}

static fitline_status compile_call(fl_compiler *c, const fl_node *call, const fl_node *other) {
    size_t count = fl_argument_count(call);
    if (fl_node_is(call, FL_NODE_CALL, "I") && count == 1)
        return fl_compile_node(c, call->right, NULL);
    if (fl_node_is(call, FL_NODE_CALL, "ifelse"))
        return compile_ifelse(c, call);
    bool is_parallel = fl_node_is(call, FL_NODE_CALL, "pmin") || fl_node_is(call, FL_NODE_CALL, "pmax");
    fl_op op = fl_find_operation(call->text + is_parallel, 0);
    if (op == FL_OP_COUNT)
        return compile_bound_call(c, call, other);
    bool takes_many = fl_operations[op].operands == 2;
    bool has_base = op == FL_OP_LOG && count == 2;
    if (!has_base && (takes_many ? count < 2 : count != 1))
        return fl_syntax_fail(c->syntax, call->offset, c->error, FITLINE_BAD_CALL, "%s takes %s", call->text,
                              takes_many ? "two or more arguments" : "one argument");
    size_t first = c->program->count;
    FL_TRY(fl_compile_node(c, call->right, NULL));
    if (op >= FL_OP_YEAR && op <= FL_OP_WEEKDAY)
        use_local_times(c->program, first);
    if (has_base)
        return compile_log_with_base(c, call);
    if (!takes_many)
        return fl_emit_operation(c, op, fl_last_step(c), call);
    for (const fl_node *argument = call->right->next; argument; argument = argument->next) {
        size_t so_far = fl_last_step(c);
        FL_TRY(fl_compile_node(c, argument, NULL));
        FL_TRY(fl_emit_operation(c, op, so_far, call));
    }
    return FITLINE_OK;
}

static bool is_comparison(const fl_node *node) {
    fl_op op = fl_find_operation(node->text, 2);
    return op >= FL_OP_LESS && op <= FL_OP_NOT_EQUAL;
}

/* The first of the values after %in%, which are chained by `next`. */
static const fl_node *members_of(const fl_node *membership) {
    const fl_node *set = membership->right;
    return fl_node_is(set, FL_NODE_CALL, "c") && set->right ? set->right : set;
}

static bool is_whole_number(const fl_node *node, double *value) {
    node = fl_ungrouped(node);
    bool is_negative = fl_node_is(node, FL_NODE_UNARY, "-");
    node = is_negative ? node->right : node;
    *value = is_negative ? -node->number : node->number;
    return node->kind == FL_NODE_NUMBER && *value == floor(*value);
}

/* The member of a range such as 6:8 that is nearest to the value of steps `first` to `last`. */
static fitline_status compile_nearest(fl_compiler *c, const fl_node *range, size_t first, size_t last) {
    double from, to;
    if (!is_whole_number(range->left, &from) || !is_whole_number(range->right, &to))
        return fl_syntax_fail(c->syntax, range->offset, c->error, FITLINE_BAD_CALL,
                              "a range goes from one whole number to another, as 6:8 does");
    FL_TRY(repeat(c, first, last));
    FL_TRY(fl_emit_operation(c, FL_OP_ROUND, fl_last_step(c), range));
    FL_TRY(fl_apply_constant(c, FL_OP_MAX, fmin(from, to), range));
    return fl_apply_constant(c, FL_OP_MIN, fmax(from, to), range);
}

/* x %in% c(a, b) is x == a | x == b but, as in R, it is false for a missing x. */
static fitline_status compile_membership(fl_compiler *c, const fl_node *node, size_t first) {
    size_t last = fl_last_step(c), so_far = last;
    for (const fl_node *member = members_of(node); member; member = member->next) {
        bool is_first = member == members_of(node);
        if (!is_first)
            FL_TRY(repeat(c, first, last));
        size_t value = fl_last_step(c);
        if (fl_node_is(fl_ungrouped(member), FL_NODE_BINARY, ":"))
            FL_TRY(compile_nearest(c, fl_ungrouped(member), first, last));
        else
            FL_TRY(fl_compile_node(c, member, node->left));
        FL_TRY(fl_emit_operation(c, FL_OP_EQUAL, value, node));
        if (!is_first)
            FL_TRY(fl_emit_operation(c, FL_OP_OR, so_far, node));
        so_far = fl_last_step(c);
    }
    return fl_emit_operation(c, FL_OP_HOLDS, so_far, node);
}

/* The left operand is already compiled, from step `first` on. */
static fitline_status compile_binary(fl_compiler *c, const fl_node *node, size_t first) {
    if (fl_node_is(node, FL_NODE_BINARY, "%in%"))
        return compile_membership(c, node, first);
    fl_op op = fl_find_operation(node->text, 2);
    if (op == FL_OP_COUNT)
        return fail_unknown(c, node);
    if (is_comparison(node) && node->left->kind == FL_NODE_BINARY && is_comparison(node->left))
        return fl_syntax_fail(c->syntax, node->offset, c->error, FITLINE_BAD_CALL,
                              "comparisons do not chain; join them with &");
    size_t left = fl_last_step(c);
    FL_TRY(fl_compile_node(c, node->right, is_comparison(node) ? node->left : NULL));
    return fl_emit_operation(c, op, left, node);
}

static fitline_status compile_operand(fl_compiler *c, const fl_node *node, const fl_node *other) {
    switch (node->kind) {
    case FL_NODE_NUMBER:
        return fl_emit_constant(c, node->number, node);
    case FL_NODE_NAME:
    case FL_NODE_STRING:
        return compile_bound(c, node, other ? fl_ungrouped(other) : NULL);
    case FL_NODE_GROUP:
        return fl_compile_node(c, node->right, other);
    case FL_NODE_CALL:
        return compile_call(c, node, other ? fl_ungrouped(other) : NULL);
    case FL_NODE_UNARY:
        FL_TRY(fl_compile_node(c, node->right, NULL));
        if (node->text[0] == '+')
            return FITLINE_OK;
        return fl_emit_operation(c, fl_find_operation(node->text, 1), fl_last_step(c), node);
    default:
        return fl_syntax_fail(
            c->syntax, node->offset, c->error, FITLINE_BAD_CALL,
            "there is no argument named '%s'; to compare, write ==", fl_show(node->text).text);
    }
}

fitline_status fl_compile_node(fl_compiler *c, const fl_node *node, const fl_node *other) {
    const fl_node *at = fl_leftmost(node);
    size_t first = c->program->count;
    if (at != node && fl_node_is(at->parent, FL_NODE_BINARY, "%in%"))
        other = members_of(at->parent);
    else if (at != node)
        other = is_comparison(at->parent) ? at->parent->right : NULL;
    FL_TRY(compile_operand(c, at, other));
    while (at != node) {
        at = at->parent;
        FL_TRY(compile_binary(c, at, first));
    }
    return FITLINE_OK;
}

fitline_status fl_compile(fl_arena *arena, const fl_syntax *syntax, const fl_node *node,
                          const fl_binder *binder, fl_program *program, fitline_error *error) {
    *program = (fl_program){0};
    fl_compiler c = {.arena = arena, .syntax = syntax, .binder = binder, .program = program, .error = error};
    return fl_compile_node(&c, node, NULL);
}
