/* R's cut(): the interval between breaks that a number lies in. */
#include <math.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "formula/transforms.h"

enum { X, BREAKS, LABELS, INCLUDE_LOWEST, RIGHT, DIGITS, ARGUMENT_COUNT };
enum { USUAL_DIGITS = 3, MOST_DIGITS = 17 };

/* Under a number of intervals, the outer breaks lie this share of the range beyond it. */
static const double MARGIN = 1e-3;

typedef struct {
    const fl_scope *scope;
    const fl_node *call, *arguments[ARGUMENT_COUNT];
    fl_numbers breaks;
    bool is_right_closed, includes_lowest;
} cut_call;

static fitline_status space_breaks(cut_call *cut) {
    fl_binding *b = cut->scope->binding;
    int intervals = 0;
    double *range;
    FL_TRY(fl_read_whole_argument(cut->scope, cut->arguments[BREAKS], "the number of intervals", 2,
                                  FL_MAX_LISTED_NUMBERS - 1, &intervals));
    FL_TRY(fl_need_quantiles(cut->scope, cut->arguments[X], &(fl_numbers){(double[]){0, 1}, 2, false},
                             -INFINITY, INFINITY, &range));
    cut->breaks =
        (fl_numbers){FL_NEW(b->arena, double, (size_t)intervals + 1), (size_t)intervals + 1, !range};
    FL_TRY(fl_arena_status(b->arena, b->error));
    if (!range)
        return FITLINE_OK;
    double width = range[1] - range[0];
    for (int i = 1; i < intervals; i++)
        cut->breaks.values[i] = range[0] + i * (width / intervals);
    cut->breaks.values[0] = range[0] - width * MARGIN;
    cut->breaks.values[intervals] = range[1] + width * MARGIN;
    return FITLINE_OK;
}

static fitline_status read_cut(const fl_scope *scope, const fl_node *call, cut_call *cut) {
    const char *usage = "cut(x, c(0, 18, 65, Inf), right = FALSE) or cut(x, 4)";
    *cut = (cut_call){.scope = scope, .call = call, .is_right_closed = true};
    FL_TRY(fl_match_arguments(
        scope, call, (const char *[]){"x", "breaks", "labels", "include.lowest", "right", "dig.lab", NULL},
        cut->arguments, usage));
    if (!cut->arguments[BREAKS])
        return fl_scope_fail(scope, call, "the breaks are missing; write %s", usage);
    FL_TRY(fl_read_truth_argument(scope, cut->arguments[RIGHT], "right", &cut->is_right_closed));
    FL_TRY(fl_read_truth_argument(scope, cut->arguments[INCLUDE_LOWEST], "include.lowest",
                                  &cut->includes_lowest));
    FL_TRY(fl_read_numbers(scope, cut->arguments[BREAKS], &cut->breaks));
    if (cut->breaks.count == 1)
        FL_TRY(space_breaks(cut));
    fl_sort_numbers(&cut->breaks);
    for (size_t i = 1; i < cut->breaks.count && !cut->breaks.is_unlearnt; i++)
        if (!(cut->breaks.values[i - 1] < cut->breaks.values[i]))
            return fl_fail(scope->binding->error, FITLINE_BAD_DATA,
                           "%s has the break %s twice; give it breaks that differ",
                           fl_show(fl_label_of(scope->binding->arena, call)).text,
                           fl_show_number(cut->breaks.values[i], 0).text);
    return FITLINE_OK;
}

/* Whether a value on break `i` belongs to the interval above it. */
static bool is_closed_above(const cut_call *cut, size_t i) {
    size_t outer = cut->is_right_closed ? 0 : cut->breaks.count - 1;
    return cut->is_right_closed == (cut->includes_lowest && i == outer);
}

/* Steps that give each interval's place, and no value outside them. NULL when memory runs out. */
static const fl_piecewise *steps_of(const cut_call *cut) {
    fl_arena *arena = cut->scope->binding->arena;
    size_t count = cut->breaks.count + 1;
    double *starts = FL_NEW(arena, double, count), *places = FL_NEW(arena, double, count);
    fl_piecewise *steps = FL_NEW(arena, fl_piecewise, 1);
    if (arena->failed)
        return NULL;
    for (size_t i = 0; i < cut->breaks.count; i++) {
        double at = cut->breaks.values[i];
        starts[i + 1] = is_closed_above(cut, i) ? at : nextafter(at, INFINITY);
        places[i] = (double)i;
    }
    places[0] = places[count - 1] = NAN;
    *steps = (fl_piecewise){
        .count = count, .order = 1, .starts = starts, .origins = starts, .coefficients = places};
    return steps;
}

/* A value outside the breaks is missing: its row is left out, or under a condition does not match. */
static fitline_status add_bounds(const cut_call *cut, const fl_piecewise *steps) {
    const fl_scope *scope = cut->scope;
    fl_binding *b = scope->binding;
    size_t unlearnt = b->unlearnt_uses;
    fl_program argument;
    FL_TRY(fl_compile_in_scope(*scope, cut->arguments[X], &argument));
    fl_piecewise *is_outside = FL_NEW(b->arena, fl_piecewise, 1);
    double *truths = FL_NEW(b->arena, double, steps->count);
    FL_TRY(fl_arena_status(b->arena, b->error));
    *is_outside = *steps;
    is_outside->coefficients = truths;
    truths[0] = truths[steps->count - 1] = 1;
    fl_bounds bounds = {fl_program_then(b->arena, &argument, is_outside), scope->uses};
    if (cut->breaks.is_unlearnt || b->unlearnt_uses > unlearnt || (scope->uses & (FL_FILTERS | FL_LEARNS)))
        return FITLINE_OK;
    if (FL_RESERVE(b->arena, b->schema->bounds, b->bounds_capacity, b->schema->bounds_count + 1))
        b->schema->bounds[b->schema->bounds_count++] = bounds;
    return fl_arena_status(b->arena, b->error);
}

fitline_status fl_compile_cut(fl_scope *scope, fl_compiler *c, const fl_node *call) {
    cut_call cut;
    if (scope->is_in_cut)
        return fl_scope_fail(scope, call, "a cut cannot be cut again");
    FL_TRY(read_cut(scope, call, &cut));
    const fl_piecewise *steps = steps_of(&cut);
    if (!steps)
        return fl_no_memory(scope->binding->error);
    scope->is_in_cut = true;
    FL_TRY(add_bounds(&cut, steps));
    FL_TRY(fl_compile_node(c, cut.arguments[X], NULL));
    scope->is_in_cut = false;
    return fl_apply_piecewise(c, steps, call);
}

bool fl_is_labelled_cut(const fl_node *node) {
    if (!fl_node_is(node, FL_NODE_CALL, "cut"))
        return false;
    for (const fl_node *argument = node->right; argument; argument = argument->next)
        if (fl_node_is(argument, FL_NODE_ARGUMENT, "labels") && fl_is_truth_argument(argument->right))
            return false;
    return true;
}

static fl_number_text show_break(double value, int digits) {
    if (isinf(value))
        return value < 0 ? (fl_number_text){"-Inf"} : (fl_number_text){"Inf"};
    return fl_show_number(value + 0.0, digits);
}

static bool tells_breaks_apart(const fl_numbers *breaks, int digits) {
    for (size_t i = 1; i < breaks->count; i++)
        if (strcmp(show_break(breaks->values[i - 1], digits).text,
                   show_break(breaks->values[i], digits).text) == 0)
            return false;
    return true;
}

static fitline_status name_intervals(const cut_call *cut, const char **names) {
    fl_binding *b = cut->scope->binding;
    const double *breaks = cut->breaks.values;
    int digits = USUAL_DIGITS;
    FL_TRY(fl_read_whole_argument(cut->scope, cut->arguments[DIGITS], "dig.lab", 1, MOST_DIGITS, &digits));
    while (digits < MOST_DIGITS && !tells_breaks_apart(&cut->breaks, digits))
        digits++;
    for (size_t i = 0; i + 1 < cut->breaks.count; i++)
        names[i] = fl_arena_format(b->arena, "%c%s,%s%c", is_closed_above(cut, i) ? '[' : '(',
                                   show_break(breaks[i], digits).text, show_break(breaks[i + 1], digits).text,
                                   is_closed_above(cut, i + 1) ? ')' : ']');
    return fl_arena_status(b->arena, b->error);
}

static fitline_status read_labels(const cut_call *cut, const char **names) {
    const fl_node *list = cut->arguments[LABELS];
    size_t count = cut->breaks.count - 1, i = 0;
    bool is_list = fl_node_is(list, FL_NODE_CALL, "c") && fl_argument_count(list) == count;
    for (const fl_node *label = list->right; is_list && label; label = label->next) {
        bool is_number = label->kind == FL_NODE_NUMBER;
        is_list = is_number || (label->kind == FL_NODE_STRING && label->text[0]);
        names[i++] = is_number ? fl_label_of(cut->scope->binding->arena, label) : label->text;
    }
    if (!is_list)
        return fl_scope_fail(
            cut->scope, list,
            "there must be a label for each of the %zu intervals, as in c(\"low\", \"high\")", count);
    return fl_arena_status(cut->scope->binding->arena, cut->scope->binding->error);
}

fitline_status fl_bind_cut_factor(const fl_scope *scope, const fl_node *call, fl_factor *factor) {
    fl_binding *b = scope->binding;
    cut_call cut;
    FL_TRY(fl_compile_in_scope(*scope, call, &factor->program));
    FL_TRY(read_cut(scope, call, &cut));
    size_t count = cut.breaks.count - 1;
    const char **names = FL_NEW(b->arena, const char *, count);
    uint32_t *codes = FL_NEW(b->arena, uint32_t, count);
    factor->interval_codes = codes;
    factor->levels = fl_levels_create(b->arena);
    FL_TRY(fl_arena_status(b->arena, b->error));
    FL_TRY((cut.arguments[LABELS] ? read_labels : name_intervals)(&cut, names));
    for (size_t i = 0; i < count; i++)
        FL_TRY(fl_levels_add(factor->levels, names[i], strlen(names[i]), &codes[i], b->error));
    return fl_levels_declare(factor->levels, names, count, b->error);
}
