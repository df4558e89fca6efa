/* An expression compiled to a flat tape, and run over blocks of rows. */
#ifndef FL_PROGRAM_H
#define FL_PROGRAM_H

#include "expr/operations.h"
#include "expr/piecewise.h"
#include "expr/syntax.h"

typedef struct {
    fl_op op;
    size_t a, b;        /* earlier steps; `b` repeats `a` for one operand */
    size_t input;       /* of FL_OP_INPUT */
    bool is_local_time; /* an input within year() or its kin, which go by the clock and not the instant */
    double constant;    /* of FL_OP_CONSTANT */
    const fl_piecewise *piecewise; /* of FL_OP_PIECEWISE */
    const fl_node *node;           /* where it came from */
} fl_instruction;

/* As fl_operation.apply. */
static inline void fl_apply_step(const fl_instruction *step, size_t count, const double *a, const double *b,
                                 double *out) {
    if (step->piecewise)
        fl_piecewise_values(step->piecewise, a, count, out);
    else
        fl_operations[step->op].apply(count, a, b, out);
}

/* The steps are in postfix order, so the last gives the result. */
typedef struct {
    fl_instruction *steps;
    size_t count, capacity;
    size_t depth; /* the most values that are waiting at once */
} fl_program;

typedef struct fl_compiler fl_compiler;

/* Gives names their meaning. `bind` is offered each name, each string, and each call that is not a known
 * function. It sets `step->op` to FL_OP_INPUT or FL_OP_CONSTANT, or leaves FL_OP_COUNT to decline.
 * `other` is the opposite operand when the node is one side of a comparison, and else NULL.
 * `pi`, `Inf`, `TRUE` and `FALSE` are constants if it declines them.
 * `expand`, which may be NULL, is offered such a call first. It declines by adding no step. */
typedef struct {
    fitline_status (*bind)(void *context, const fl_node *node, const fl_node *other, fl_instruction *step,
                           fitline_error *error);
    void *context;
    fitline_status (*expand)(void *context, fl_compiler *c, const fl_node *call);
} fl_binder;

fitline_status fl_compile(fl_arena *arena, const fl_syntax *syntax, const fl_node *node,
                          const fl_binder *binder, fl_program *program, fitline_error *error);

/* For `expand`. Each adds steps, of which the last has the result. */
fitline_status fl_compile_node(fl_compiler *c, const fl_node *node, const fl_node *other);
fitline_status fl_emit_constant(fl_compiler *c, double value, const fl_node *node);
/* Applies `op` to step `a` and the last step. */
fitline_status fl_emit_operation(fl_compiler *c, fl_op op, size_t a, const fl_node *node);
/* These apply something to the last step. */
fitline_status fl_apply_constant(fl_compiler *c, fl_op op, double second_operand, const fl_node *node);
fitline_status fl_apply_piecewise(fl_compiler *c, const fl_piecewise *function, const fl_node *node);
size_t fl_last_step(const fl_compiler *c);

/* A copy of `program` that ends by applying `function`. A failure is recorded in the arena. */
fl_program fl_program_then(fl_arena *arena, const fl_program *program, const fl_piecewise *function);

/* Whether the node is `pi`, `Inf`, `TRUE` or `FALSE`. `value` may be NULL. */
bool fl_is_named_constant(const fl_node *node, double *value);

static inline bool fl_program_is_condition(const fl_program *program) {
    return program->steps[program->count - 1].op >= FL_OP_LESS;
}

static inline bool fl_program_reads(const fl_program *program, size_t input) {
    for (size_t i = 0; i < program->count; i++)
        if (program->steps[i].op == FL_OP_INPUT && program->steps[i].input == input)
            return true;
    return false;
}

/* Evaluates `rows` rows into `out`. `scratch` has room for depth * rows doubles. */
void fl_program_run(const fl_program *program, const double *const *inputs, size_t rows, double *scratch,
                    double *out);
/* The same, where `local_times` has the inputs as the clock read them in their own zones. */
void fl_program_run_zoned(const fl_program *program, const double *const *inputs,
                          const double *const *local_times, size_t rows, double *scratch, double *out);

#endif
