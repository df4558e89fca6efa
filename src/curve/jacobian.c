/* A curve's residuals and exact derivatives, a strip of rows at a time: the tape forwards, then backwards.
 * The scratch columns are the Jacobian and the residual, a partial derivative, the steps' adjoints, the
 * steps' values, and room for the values of one row. */
#include "curve/curve.h"
#include "expr/derivative.h"

typedef struct {
    const fl_curve_rows *rows;
    const double *point;
} evaluation;

typedef struct {
    const fl_strip *strip;
    const fl_program *program;
    const fl_dense_kernels *dense;
    size_t parameters, count;
} tape;

size_t fl_curve_scratch_columns(const fl_curve *curve) {
    return curve->parameters.count + 3 + 2 * curve->program.count + curve->program.count / FL_STRIP_ROWS;
}

static double *adjoint_of(const tape *t, size_t step) {
    return fl_strip_scratch(t->strip, t->parameters + 2 + step);
}

static double *value_of(const tape *t, size_t step) {
    const fl_instruction *own = &t->program->steps[step];
    if (own->op == FL_OP_INPUT && own->input >= t->parameters)
        return fl_strip_column(t->strip, 1 + own->input - t->parameters);
    return adjoint_of(t, t->program->count + step);
}

static bool moves(const tape *t, size_t step) {
    const fl_instruction *own = &t->program->steps[step];
    return own->op == FL_OP_INPUT ? own->input < t->parameters : own->op != FL_OP_CONSTANT;
}

static bool is_square(const tape *t, const fl_instruction *step) {
    const fl_instruction *exponent = &t->program->steps[step->b];
    return step->op == FL_OP_POWER && exponent->op == FL_OP_CONSTANT && exponent->constant == 2;
}

static void fill(double *values, double value, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

static void run_forwards(const tape *t, const double *point) {
    for (size_t i = 0; i < t->program->count; i++) {
        const fl_instruction *step = &t->program->steps[i];
        const double *a = value_of(t, step->a), *b = value_of(t, step->b);
        double *out = value_of(t, i);
        if (step->op == FL_OP_CONSTANT)
            fill(out, step->constant, t->count);
        else if (step->op == FL_OP_INPUT && moves(t, i))
            fill(out, point[step->input], t->count);
        else if (step->op == FL_OP_EXP)
            t->dense->exp(a, t->count, out);
        else if (step->op == FL_OP_DIVIDE)
            t->dense->divide(a, b, t->count, out);
        else if (is_square(t, step))
            t->dense->chain(a, a, t->count, out);
        else if (step->op != FL_OP_INPUT)
            fl_operations[step->op].apply(t->count, a, b, out);
    }
}

/* Any operation's partial derivatives, row by row. */
static void pass_back_by_rows(const tape *t, size_t i) {
    const fl_instruction *step = &t->program->steps[i];
    const double *a = value_of(t, step->a), *b = value_of(t, step->b), *result = value_of(t, i);
    double *to_a = adjoint_of(t, step->a), *to_b = adjoint_of(t, step->b),
           *values = adjoint_of(t, 2 * t->program->count);
    for (size_t row = 0; row < t->count; row++) {
        values[step->a] = a[row];
        values[step->b] = b[row];
        values[i] = result[row];
        fl_partials partials = fl_step_partials(t->program, values, i);
        to_b[row] = partials.b;
        to_a[row] = partials.a;
    }
    t->dense->chain(to_a, adjoint_of(t, i), t->count, to_a);
    if (step->b != step->a)
        t->dense->chain(to_b, adjoint_of(t, i), t->count, to_b);
}

/* The tape is a tree, so each adjoint is set once. */
static void pass_back(const tape *t, size_t i) {
    const fl_instruction *step = &t->program->steps[i];
    const double *a = value_of(t, step->a), *b = value_of(t, step->b), *adjoint = adjoint_of(t, i);
    double *to_a = adjoint_of(t, step->a), *to_b = adjoint_of(t, step->b);
    double *partial = fl_strip_scratch(t->strip, t->parameters + 1);
    const fl_kernels *kernels = t->strip->sweep->engine->kernels;
    if (step->op == FL_OP_ADD || step->op == FL_OP_SUBTRACT || step->op == FL_OP_NEGATE) {
        fl_copy(to_a, adjoint, t->count);
        kernels->shift(adjoint, t->count, step->op == FL_OP_ADD ? 1 : -1, 0, to_b, NULL);
    } else if (step->op == FL_OP_MULTIPLY) {
        t->dense->chain(adjoint, b, t->count, to_a);
        t->dense->chain(adjoint, a, t->count, to_b);
    } else if (step->op == FL_OP_DIVIDE) {
        t->dense->divide(adjoint, b, t->count, to_a);
        kernels->shift(value_of(t, i), t->count, -1, 0, partial, NULL);
        t->dense->chain(to_a, partial, t->count, to_b);
    } else if (step->op == FL_OP_EXP) {
        t->dense->chain(adjoint, value_of(t, i), t->count, to_a);
    } else if (is_square(t, step)) {
        kernels->shift(a, t->count, 2, 0, partial, NULL);
        t->dense->chain(adjoint, partial, t->count, to_a);
    } else {
        pass_back_by_rows(t, i);
    }
}

static void evaluate_strip(const void *context, const fl_strip *strip) {
    const evaluation *e = context;
    const fl_curve_rows *rows = e->rows;
    tape t = {strip, &rows->curve->program, rows->engine->dense, rows->size, strip->padded};
    size_t last = t.program->count - 1;
    run_forwards(&t, e->point);
    double *seed = adjoint_of(&t, last), *residuals = fl_strip_scratch(strip, t.parameters);
    if (rows->is_weighted)
        rows->engine->kernels->shift(fl_strip_column(strip, rows->curve->column_count), t.count,
                                     1 / rows->unit, 0, seed, NULL);
    else
        fill(seed, 1 / rows->unit, t.count);
    fl_add_scaled(residuals, fl_strip_column(strip, 0), -1, value_of(&t, last), t.count);
    t.dense->chain(residuals, seed, t.count, residuals);
    fl_clear(strip->scratch, t.parameters * FL_STRIP_ROWS);
    for (size_t i = last + 1; i-- > 0;) {
        const fl_instruction *step = &t.program->steps[i];
        if (moves(&t, i) && step->op == FL_OP_INPUT)
            t.dense->add_scaled(fl_strip_scratch(strip, step->input), rows->scales[step->input],
                                adjoint_of(&t, i), strip->count);
        else if (moves(&t, i))
            pass_back(&t, i);
    }
    fl_clear(residuals + strip->count, strip->padded - strip->count);
    fl_strip_add_exact_gram(strip, 0);
}

fitline_status fl_curve_evaluate(fl_curve_rows *rows, const double *point, fitline_error *error) {
    rows->sweep.matrix = &rows->rows;
    return fl_sweep_run(&rows->sweep, evaluate_strip, &(evaluation){rows, point}, true, error);
}
