/* An expression compiled to a flat tape, and run over blocks of rows. */
#ifndef FL_PROGRAM_H
#define FL_PROGRAM_H

#include "expr/operations.h"
#include "expr/syntax.h"

typedef struct {
    fl_op op;
    size_t a, b;         /* earlier steps; `b` repeats `a` for one operand */
    size_t input;        /* of FL_OP_INPUT */
    bool is_local_time;  /* an input within year() or its kin, which go by the clock and not the instant */
    double constant;     /* of FL_OP_CONSTANT */
    const fl_node *node; /* where it came from */
} fl_instruction;

/* The steps are in postfix order, so the last gives the result. */
typedef struct {
    fl_instruction *steps;
    size_t count, capacity;
    size_t depth; /* the most values that are waiting at once */
} fl_program;

/* Gives names their meaning. `bind` is offered each name, each string, and each call that is not a known
 * function. It sets `step->op` to FL_OP_INPUT or FL_OP_CONSTANT, or leaves FL_OP_COUNT to decline.
 * `other` is the opposite operand when the node is one side of a comparison, and else NULL.
 * `pi`, `TRUE` and `FALSE` are constants if it declines them. */
typedef struct {
    fitline_status (*bind)(void *context, const fl_node *node, const fl_node *other, fl_instruction *step,
                           fitline_error *error);
    void *context;
} fl_binder;

fitline_status fl_compile(fl_arena *arena, const fl_syntax *syntax, const fl_node *node,
                          const fl_binder *binder, fl_program *program, fitline_error *error);

/* Whether the node is `pi`, `TRUE` or `FALSE`. `value` may be NULL. */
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
