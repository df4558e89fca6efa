#include "output/explain.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "estimators/descent/regression.h"
#include "kernels/family_kernels.h"
#include "optimize/objectives/expression.h"
#include "output/objective_report.h"

enum {
    SHOWN_ROWS = 12,
    ROW_NODES = 5,
    MOST_SPELLED_COEFFICIENTS = 12,
    DIGITS = FL_REPORT_DIGITS,
    DIVISOR_DIGITS = 12
};

/* ---- Expressions ---- */

typedef struct {
    const fitline_objective *objective;
    const fl_program *program;
    double *values, *adjoints;
    const char **labels; /* of each step: its number, its variable, or n1, n2, ... */
    bool *varies;
} tape;

static void label_steps(fl_arena *arena, tape *t) {
    size_t nodes = 0;
    for (size_t i = 0; i < t->program->count; i++) {
        const fl_instruction *step = &t->program->steps[i];
        if (step->op == FL_OP_CONSTANT) {
            t->labels[i] = fl_arena_string(arena, fl_show_number(step->constant, DIGITS).text);
        } else if (step->op == FL_OP_INPUT) {
            t->labels[i] = t->objective->names[step->input];
            t->varies[i] = true;
        } else {
            t->labels[i] = fl_arena_format(arena, "n%zu", ++nodes);
            t->varies[i] = t->varies[step->a] || t->varies[step->b];
        }
    }
}

static void add_forward(fl_text *out, const tape *t) {
    fl_table table = fl_table_with_headings((const char *[]){"Forward: each node", "value"}, 2);
    for (size_t i = 0; i < t->program->count; i++) {
        const fl_instruction *step = &t->program->steps[i];
        if (fl_operations[step->op].operands == 0)
            continue;
        fl_text cell = {0};
        fl_text_format(&cell, "%s = ", t->labels[i]);
        fl_text_add_operation(&cell, step->op, t->labels[step->a], t->labels[step->b]);
        fl_table_add_text(&table, fl_text_string(&cell));
        out->failed |= cell.failed;
        fl_text_free(&cell);
        fl_table_add_number(&table, t->values[i], DIGITS);
    }
    fl_table_finish(&table, fl_table_write_text, out);
}

static void add_link(fl_table *table, const tape *t, size_t node, size_t operand, double partial) {
    if (!t->varies[operand])
        return;
    fl_table_format(table, "df/d%s %s df/d%s * d%s/d%s", t->labels[operand],
                    t->program->steps[operand].op == FL_OP_INPUT ? "+=" : "=", t->labels[node],
                    t->labels[node], t->labels[operand]);
    fl_table_add_number(table, t->adjoints[node], DIGITS);
    fl_table_add_number(table, partial, DIGITS);
    fl_table_add_number(table, t->adjoints[operand], DIGITS);
}

static void add_backward(fl_text *out, const tape *t) {
    fl_table table =
        fl_table_with_headings((const char *[]){"Backward: the chain rule", "so far", "local", "product"}, 4);
    for (size_t i = t->program->count; i-- > 0;) {
        const fl_instruction *step = &t->program->steps[i];
        int operands = fl_operations[step->op].operands;
        if (operands == 0)
            continue;
        fl_partials partials = fl_step_partials(t->program, t->values, i);
        add_link(&table, t, i, step->a, partials.a);
        if (operands == 2)
            add_link(&table, t, i, step->b, partials.b);
    }
    fl_table_finish(&table, fl_table_write_text, out);
}

static void explain_expression(fl_text *out, fl_arena *arena, const fitline_objective *objective,
                               const double *point) {
    const fl_program *program = &objective->expression->program;
    tape t = {.objective = objective,
              .program = program,
              .values = fl_vector(arena, program->count),
              .adjoints = fl_vector(arena, program->count),
              .labels = FL_NEW(arena, const char *, program->count),
              .varies = FL_NEW(arena, bool, program->count)};
    double *gradient = fl_vector(arena, objective->size);
    if (!arena->failed)
        label_steps(arena, &t);
    if (arena->failed)
        return;
    fl_program_values(program, point, t.values);
    fl_program_differentiate(program, t.values, t.adjoints, gradient);
    add_forward(out, &t);
    fl_text_add(out, "\n");
    add_backward(out, &t);
    fl_text_add(out, "\nEach variable's products add up to its part of the exact gradient.\n");
}

/* ---- Costs ---- */

/* The last node is the cost's slope by the line, which times each term is its slope by that coefficient. */
static void add_nodes(fl_table *table, const double nodes[static ROW_NODES], const double *row,
                      size_t terms) {
    for (size_t i = 0; i < ROW_NODES; i++)
        fl_table_add_number(table, nodes[i], DIGITS);
    for (size_t j = 0; j < terms; j++)
        fl_table_add_number(table, nodes[ROW_NODES - 1] * row[j] + 0, DIGITS);
}

/* `row` holds the terms. */
static void add_row_working(fl_table *table, const fl_regression *r, const double *row, double response,
                            double weight, const double *point) {
    double prediction = fl_dot(row, point, r->terms);
    double error = prediction - response;
    bool is_absolute = r->cost == FITLINE_MAE;
    double slope = weight * r->loss_weight * (is_absolute ? (error > 0) - (error < 0) : 2 * error);
    const double nodes[] = {response, prediction, error,
                            weight * r->loss_weight * (is_absolute ? fabs(error) : error * error), slope};
    add_nodes(table, nodes, row, r->terms);
}

static void add_logistic_working(fl_table *table, const fl_regression *r, const double *row,
                                 const fl_row_block *block, const double *point) {
    const fl_kernels *kernels;
    if (fl_kernels_select(&r->run, &kernels, NULL) != FITLINE_OK)
        return;
    double line = fl_dot(row, point, r->terms) + (block->has_offsets ? block->y[1 + block->has_weights] : 0);
    double share = r->loss_weight * (block->has_weights ? block->y[1] : 1);
    double chance[FL_MAX_LANES], score[FL_MAX_LANES];
    kernels->family->inverse_link(FL_LOGIT, &line, 1, chance, NULL);
    fl_family_rows one = {FL_BINOMIAL, FL_LOGIT, 1, &line, block->y, &share, .score = score};
    double cost = kernels->family->evaluate(&one) / 2;
    const double nodes[] = {block->y[0], line, chance[0], cost, -score[0]};
    add_nodes(table, nodes, row, r->terms);
}

static void add_rows_working(fl_text *out, fl_arena *arena, const fitline_objective *objective,
                             size_t response, const double *point) {
    const fl_regression *r = fl_regression_of(objective);
    double *buffer = fl_vector(arena, fl_row_width(&r->rows));
    double *row = fl_vector(arena, r->terms);
    if (arena->failed)
        return;
    static const char *const linear[] = {"row", "y", "p", "e", "c", "dc/dp"};
    static const char *const logistic[] = {"row", "y", "z", "p", "c", "dc/dz"};
    fl_table table = {.columns = 1 + ROW_NODES + r->terms, .has_heading = true};
    fl_table_add_texts(&table, r->cost == FITLINE_LOG_LOSS ? logistic : linear, 1 + ROW_NODES);
    for (size_t j = 0; j < r->terms; j++)
        fl_table_format(&table, "dc/db%zu", response * r->terms + j);
    for (size_t i = 0; i < fl_min(r->rows.all.count, SHOWN_ROWS); i++) {
        fl_row_block block = fl_samples_block(&r->rows, NULL, i, 1, buffer);
        row[0] = 1;
        fl_copy(row + r->has_intercept, block.x, block.columns);
        fl_table_add_count(&table, (int64_t)i + 1);
        if (r->cost == FITLINE_LOG_LOSS)
            add_logistic_working(&table, r, row, &block, point);
        else
            add_row_working(&table, r, row, block.y[response],
                            block.has_weights ? block.y[block.responses] : 1, point + response * r->terms);
    }
    fl_text_add(out, "\n");
    fl_table_finish(&table, fl_table_write_text, out);
}

static void add_legend(fl_text *out, const fitline_objective *objective) {
    for (size_t i = 0; i < fl_min(objective->size, MOST_SPELLED_COEFFICIENTS); i++)
        fl_text_format(out, "%sb%zu for %s", i ? ", " : "Coefficients: ", i,
                       fl_show(objective->names[i]).text);
    fl_text_add(out, objective->size > MOST_SPELLED_COEFFICIENTS ? ", and so on.\n" : ".\n");
}

static void explain_cost(fl_text *out, fl_arena *arena, const fitline_objective *objective,
                         const double *point) {
    const fl_regression *r = fl_regression_of(objective);
    bool is_absolute = r->cost == FITLINE_MAE;
    const char *weighted = r->model->spec.weights ? " * weight" : "";
    const char *divided = r->cost == FITLINE_SSE
                              ? weighted
                              : fl_arena_format(arena, "%s / %s", weighted,
                                                fl_show_number(1 / r->loss_weight, DIVISOR_DIGITS).text);
    if (!divided)
        return;
    add_legend(out, objective);
    if (r->cost == FITLINE_LOG_LOSS)
        fl_text_format(
            out,
            "Forward, for each row:  z = the sum of b * term,  p = 1 / (1 + exp(-z)),  "
            "c = -log(p if y is 1, else 1 - p)%s\nBackward:  dc/dz = (p - y)%s,  dc/db = dc/dz * term\n",
            divided, divided);
    else
        fl_text_format(out,
                       "Forward, for each row:  p = the sum of b * term,  e = p - y,  c = %s%s\n"
                       "Backward:  dc/de = %s%s,  dc/dp = dc/de * 1,  dc/db = dc/dp * term\n",
                       is_absolute ? "abs(e)" : "e^2", divided, is_absolute ? "sign(e)" : "2 * e", divided);
    for (size_t response = 0; response < r->responses; response++)
        add_rows_working(out, arena, objective, response, point);
    if (r->row_count > SHOWN_ROWS)
        fl_text_format(out, "... and %" PRId64 " more.\n", r->row_count - SHOWN_ROWS);
    fl_text_format(
        out, "\nOver all rows%s, c adds up to the %s and each dc/db to its part of the exact gradient.\n",
        r->responses > 1 ? " and responses" : "", objective->value_name);
    if (r->penalty.name)
        fl_text_format(out,
                       "The penalty then adds %s to the cost, and %s * b + %s * sign(b) to the gradient of "
                       "each b but the intercept.\n",
                       fl_show_number(fl_penalty_at(r, point, NULL), DIGITS).text,
                       fl_show_number(r->penalty.ridge, DIGITS).text,
                       fl_show_number(r->penalty.lasso, DIGITS).text);
}

void fl_add_chain_rule(fl_text *out, const fitline_objective *objective, const double *point) {
    fl_arena arena = {0};
    if (objective->expression)
        explain_expression(out, &arena, objective, point);
    else
        explain_cost(out, &arena, objective, point);
    out->failed |= arena.failed;
    fl_arena_free(&arena);
}

/* A factor that is only the rounding of the sum it came from is left out. */
static void add_monomial(fl_text *out, const double *a, const double *b, size_t count, double times,
                         const char *variables) {
    double sum = fl_dot(a, b, count);
    if (fabs(sum) > 1e-14 * fl_largest(a, count) * fl_largest(b, count))
        fl_text_format(out, " %c %s %s", times * sum < 0 ? '-' : '+',
                       fl_show_number(fabs(times * sum), DIGITS).text, variables);
}

/* |root (b - centre)|^2, where `image` is root centre, less its constant. */
static void add_response_monomials(fl_text *out, const fl_quadratic *q, size_t first, const double *image) {
    char variables[64];
    for (size_t i = 0; i < q->terms; i++) {
        snprintf(variables, sizeof variables, "b%zu", first + i);
        add_monomial(out, q->factor_columns + i * q->stride, image, q->terms, -2, variables);
    }
    for (size_t i = 0; i < q->terms; i++)
        for (size_t j = i; j < q->terms; j++) {
            snprintf(variables, sizeof variables, i == j ? "b%zu^2" : "b%zu b%zu", first + i, first + j);
            add_monomial(out, q->factor_columns + i * q->stride, q->factor_columns + j * q->stride, q->terms,
                         i == j ? 1 : 2, variables);
        }
}

void fl_add_quadratic(fl_text *out, const fitline_objective *objective) {
    if (!objective->finite_sum || !fl_is_squared(fl_regression_of(objective)->cost))
        return;
    if (objective->size > MOST_SPELLED_COEFFICIENTS) {
        fl_text_format(out, "The %s is a quadratic in its %zu coefficients, too many to write out.\n",
                       objective->value_name, objective->size);
        return;
    }
    const fl_quadratic *q = &fl_regression_of(objective)->squares;
    double images[MOST_SPELLED_COEFFICIENTS] = {0};
    for (size_t i = 0; i < objective->size; i++)
        images[i] =
            fl_dot(q->factor + i % q->terms * q->stride, q->centre.hi + i / q->terms * q->stride, q->terms);
    fl_text_format(out, "At any coefficients, with each number rounded:\n%s = %s", objective->value_name,
                   fl_show_number(q->least + fl_dot(images, images, objective->size), DIGITS).text);
    for (size_t first = 0; first < objective->size; first += q->terms)
        add_response_monomials(out, q, first, images + first);
    fl_text_add(out, fl_regression_of(objective)->penalty.name ? " + the penalty\n" : "\n");
}
