/* Reads the arguments of the functions of formulas. */
#include <math.h>
#include <stdlib.h>

#include "base/vectors.h"
#include "expr/derivative.h"
#include "formula/transforms.h"

/* R's allowance for rounding in the length of a sequence. */
static const double SEQUENCE_SLACK = 1e-10;

fitline_status fl_match_arguments(const fl_scope *scope, const fl_node *call, const char *const *names,
                                  const fl_node **values, const char *usage) {
    for (int by_name = true; by_name >= false; by_name--)
        for (const fl_node *argument = call->right; argument; argument = argument->next) {
            if ((argument->kind == FL_NODE_ARGUMENT) != by_name)
                continue;
            size_t at = 0;
            while (names[at] && (by_name ? strcmp(names[at], argument->text) != 0 : values[at] != NULL))
                at++;
            if (!names[at] || values[at])
                return fl_scope_fail(scope, argument, "this argument is not expected; write %s", usage);
            values[at] = by_name ? argument->right : argument;
        }
    return values[0] ? FITLINE_OK : fl_scope_fail(scope, call, "an argument is missing; write %s", usage);
}

/* A column named t or f may have captured R's short form. */
bool fl_is_truth_argument(const fl_node *node) {
    return node->kind == FL_NODE_NAME &&
           (strcmp(node->text, "TRUE") == 0 || strcmp(node->text, "FALSE") == 0 ||
            (strlen(node->text) == 1 && strchr("TtFf", node->text[0])));
}

fitline_status fl_read_truth_argument(const fl_scope *scope, const fl_node *node, const char *what,
                                      bool *out) {
    if (node && !fl_is_truth_argument(node))
        return fl_scope_fail(scope, node, "%s must be TRUE or FALSE", what);
    if (node)
        *out = node->text[0] == 'T' || node->text[0] == 't';
    return FITLINE_OK;
}

static fitline_status refuse_names(void *context, const fl_node *node, const fl_node *other,
                                   fl_instruction *step, fitline_error *error) {
    (void)other, (void)step, (void)error;
    if (fl_is_named_constant(node, NULL))
        return FITLINE_OK;
    return fl_scope_fail((const fl_scope *)context, node, "a number is needed here");
}

static fitline_status read_constant(const fl_scope *scope, const fl_node *node, double *out) {
    fl_binding *b = scope->binding;
    fl_program program;
    fl_binder binder = {.bind = refuse_names, .context = (void *)scope};
    FL_TRY(fl_compile(b->arena, scope->syntax, node, &binder, &program, b->error));
    double *values = FL_NEW(b->arena, double, program.count);
    FL_TRY(fl_arena_status(b->arena, b->error));
    *out = fl_program_values(&program, NULL, values);
    return isnan(*out) ? fl_scope_fail(scope, node, "this has no value") : FITLINE_OK;
}

fitline_status fl_read_whole_argument(const fl_scope *scope, const fl_node *node, const char *what, int least,
                                      int most, int *out) {
    if (!node)
        return FITLINE_OK;
    double value;
    FL_TRY(read_constant(scope, node, &value));
    if (value < least || value > most || value != floor(value))
        return fl_scope_fail(scope, node, "%s must be a whole number from %d to %d", what, least, most);
    *out = (int)value;
    return FITLINE_OK;
}

static fitline_status append(const fl_scope *scope, const fl_node *node, double value, fl_numbers *list) {
    if (list->count == FL_MAX_LISTED_NUMBERS)
        return fl_scope_fail(scope, node, "this lists more numbers than the limit of %d",
                             FL_MAX_LISTED_NUMBERS);
    list->values[list->count++] = value;
    return FITLINE_OK;
}

/* `by` may be NULL. */
static fitline_status append_sequence(const fl_scope *scope, const fl_node *node, const fl_node *from,
                                      const fl_node *to, const fl_node *by, fl_numbers *list) {
    double first, last, step;
    FL_TRY(read_constant(scope, from, &first));
    FL_TRY(read_constant(scope, to, &last));
    step = last < first ? -1 : 1;
    if (by)
        FL_TRY(read_constant(scope, by, &step));
    double steps = (last - first) / step + SEQUENCE_SLACK;
    if (!(steps >= 0) || isinf(steps))
        return fl_scope_fail(scope, node, "this sequence never reaches its end");
    for (int i = 0; i <= steps; i++)
        FL_TRY(append(scope, node, (step > 0 ? fmin : fmax)(first + i * step, last), list));
    return FITLINE_OK;
}

static fitline_status append_seq_call(const fl_scope *scope, const fl_node *call, fl_numbers *list) {
    const char *usage = "seq(0, 100, by = 10)";
    const fl_node *values[3] = {0};
    FL_TRY(fl_match_arguments(scope, call, (const char *[]){"from", "to", "by", NULL}, values, usage));
    if (!values[1])
        return fl_scope_fail(scope, call, "the end is missing; write %s", usage);
    return append_sequence(scope, call, values[0], values[1], values[2], list);
}

static fitline_status append_quantiles(const fl_scope *scope, const fl_node *call, fl_numbers *list) {
    const fl_node *values[3] = {0};
    FL_TRY(fl_match_arguments(scope, call, (const char *[]){"x", "probs", "na.rm", NULL}, values,
                              "quantile(x, c(0.25, 0.75))"));
    fl_numbers shares = {(double[]){0, 0.25, 0.5, 0.75, 1}, 5, false};
    if (values[1])
        FL_TRY(fl_read_numbers(scope, values[1], &shares));
    for (size_t i = 0; i < shares.count; i++)
        if (shares.is_unlearnt || shares.values[i] < 0 || shares.values[i] > 1)
            return fl_scope_fail(scope, call, "the probabilities of quantiles must lie from 0 to 1");
    double *quantiles;
    FL_TRY(fl_need_quantiles(scope, values[0], &shares, -INFINITY, INFINITY, &quantiles));
    list->is_unlearnt |= !quantiles;
    for (size_t i = 0; i < shares.count; i++)
        FL_TRY(append(scope, call, quantiles ? quantiles[i] : 0, list));
    return FITLINE_OK;
}

static fitline_status append_numbers(const fl_scope *scope, const fl_node *node, fl_numbers *list) {
    node = fl_ungrouped(node);
    if (fl_node_is(node, FL_NODE_BINARY, ":"))
        return append_sequence(scope, node, node->left, node->right, NULL, list);
    if (fl_node_is(node, FL_NODE_CALL, "seq"))
        return append_seq_call(scope, node, list);
    if (fl_node_is(node, FL_NODE_CALL, "quantile"))
        return append_quantiles(scope, node, list);
    if (fl_node_is(node, FL_NODE_CALL, "c") && node->right) {
        for (const fl_node *item = node->right; item; item = item->next)
            FL_TRY(append_numbers(scope, item, list));
        return FITLINE_OK;
    }
    double value;
    FL_TRY(read_constant(scope, node, &value));
    return append(scope, node, value, list);
}

fitline_status fl_read_numbers(const fl_scope *scope, const fl_node *node, fl_numbers *out) {
    double room[FL_MAX_LISTED_NUMBERS];
    fl_numbers list = {.values = room};
    FL_TRY(append_numbers(scope, node, &list));
    *out = list;
    if (!(out->values = FL_NEW(scope->binding->arena, double, list.count)))
        return fl_no_memory(scope->binding->error);
    memcpy(out->values, room, list.count * sizeof *room);
    return FITLINE_OK;
}

void fl_sort_numbers(fl_numbers *numbers) {
    if (numbers->count > 0)
        qsort(numbers->values, numbers->count, sizeof(double), fl_compare_doubles);
}
