/* Reads ns() and bs(), and places their knots as R's splines package does. */
#include <math.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "formula/transforms.h"

enum { X, DF, KNOTS, INTERCEPT, BOUNDARY, DEGREE, ARGUMENT_COUNT };

/* A learnt knot on the boundary moves this share of the way to the nearest knot that is not. */
static const double INWARD_SHARE = 1.0 / 8;

typedef struct {
    const fl_scope *scope;
    const fl_node *call, *arguments[ARGUMENT_COUNT];
    fl_spline spline;
    fl_numbers knots;
    bool is_unlearnt;
} spline_call;

bool fl_is_spline_call(const fl_node *node) {
    return fl_node_is(node, FL_NODE_CALL, "ns") || fl_node_is(node, FL_NODE_CALL, "bs");
}

static fitline_status match(spline_call *s) {
    if (s->spline.is_natural)
        return fl_match_arguments(s->scope, s->call,
                                  (const char *[]){"x", "df", "knots", "intercept", "Boundary.knots", NULL},
                                  s->arguments, "ns(x, df = 4) or ns(x, knots = c(30, 50))");
    static const int places[ARGUMENT_COUNT] = {X, DF, KNOTS, DEGREE, INTERCEPT, BOUNDARY};
    const fl_node *values[ARGUMENT_COUNT] = {0};
    FL_TRY(fl_match_arguments(
        s->scope, s->call,
        (const char *[]){"x", "df", "knots", "degree", "intercept", "Boundary.knots", NULL}, values,
        "bs(x, df = 5) or bs(x, knots = c(30, 50), degree = 2)"));
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        s->arguments[places[i]] = values[i];
    return FITLINE_OK;
}

/* Reads the inner knots if they are given, and else only counts them. */
static fitline_status count_knots(spline_call *s) {
    int fewest = (int)fl_spline_width(&s->spline), df = fewest;
    FL_TRY(fl_read_whole_argument(s->scope, s->arguments[DF], "df", fewest, FL_MAX_SPLINE_WIDTH, &df));
    s->knots.count = (size_t)(df - fewest);
    if (s->arguments[KNOTS])
        FL_TRY(fl_read_numbers(s->scope, s->arguments[KNOTS], &s->knots));
    s->is_unlearnt = s->knots.is_unlearnt;
    s->spline.knot_count = s->knots.count;
    size_t width = fl_spline_width(&s->spline);
    if (s->arguments[DF] && width != (size_t)df)
        return fl_scope_fail(s->scope, s->arguments[DF],
                             "these knots make df %zu; give only the knots, or only df", width);
    if (width > FL_MAX_SPLINE_WIDTH)
        return fl_scope_fail(s->scope, s->call, "this spline has more columns than the limit of %d",
                             FL_MAX_SPLINE_WIDTH);
    return FITLINE_OK;
}

static fitline_status read_boundary(spline_call *s) {
    fl_numbers ends;
    FL_TRY(fl_read_numbers(s->scope, s->arguments[BOUNDARY], &ends));
    fl_sort_numbers(&ends);
    if (ends.count != 2 || isinf(ends.values[0]) || isinf(ends.values[1]))
        return fl_scope_fail(s->scope, s->arguments[BOUNDARY], "Boundary.knots must be two finite numbers");
    s->is_unlearnt |= ends.is_unlearnt;
    s->spline.low = ends.values[0];
    s->spline.high = ends.values[1];
    return FITLINE_OK;
}

/* Ties in the data can put knots on the boundary. `first` is the outermost knot, and `step` leads inward. */
static void move_inward(double *first, ptrdiff_t step, size_t count, double boundary) {
    ptrdiff_t tied = 0;
    while ((size_t)tied < count && first[tied * step] == boundary)
        tied++;
    for (ptrdiff_t i = 0; (size_t)tied < count && i < tied; i++)
        first[i * step] = boundary + (first[tied * step] - boundary) * INWARD_SHARE;
}

/* Evenly spaced quantiles, from the least value to the greatest, give whatever was not given. */
static fitline_status learn_knots(spline_call *s) {
    fl_binding *b = s->scope->binding;
    size_t inner = s->arguments[KNOTS] ? 0 : s->knots.count;
    if (inner == 0 && s->arguments[BOUNDARY])
        return FITLINE_OK;
    fl_numbers shares = {.values = FL_NEW(b->arena, double, inner + 2), .count = inner + 2};
    FL_TRY(fl_arena_status(b->arena, b->error));
    for (size_t i = 0; i < shares.count; i++)
        shares.values[i] = i > inner ? 1 : (double)i * (1 / (double)(inner + 1));
    if (s->is_unlearnt && s->arguments[BOUNDARY]) { /* the range is not known yet, but the inputs are noted */
        fl_program unused;
        return fl_compile_inputs(b, s->scope->syntax, s->arguments[X], FL_LEARNS, &unused);
    }
    double *quantiles;
    FL_TRY(fl_need_quantiles(s->scope, s->arguments[X], &shares, s->spline.low, s->spline.high, &quantiles));
    s->is_unlearnt |= !quantiles;
    if (quantiles && !s->arguments[BOUNDARY]) {
        s->spline.low = quantiles[0];
        s->spline.high = quantiles[inner + 1];
    }
    if (quantiles && inner > 0) {
        s->knots.values = quantiles + 1;
        move_inward(quantiles + 1, 1, inner, s->spline.low);
        move_inward(quantiles + inner, -1, inner, s->spline.high);
    }
    return FITLINE_OK;
}

static fitline_status check_knots(const spline_call *s) {
    fl_binding *b = s->scope->binding;
    const fl_spline *spline = &s->spline;
    fl_shown label = fl_show(fl_label_of(b->arena, s->call));
    fl_number_text low = fl_show_number(spline->low, 0), high = fl_show_number(spline->high, 0);
    if (!(spline->low < spline->high))
        return fl_fail(b->error, FITLINE_BAD_DATA, "%s needs a range of values, and has only %s", label.text,
                       low.text);
    for (const double *knot = spline->knots; knot && knot < spline->knots + spline->knot_count; knot++) {
        bool is_on_boundary = *knot == spline->low || *knot == spline->high;
        if (is_on_boundary && spline->is_natural && !s->arguments[KNOTS])
            return fl_fail(b->error, FITLINE_BAD_DATA,
                           "so many values are %s that all the knots of %s lie there; give it knots",
                           fl_show_number(*knot, 0).text, label.text);
        if (!(*knot >= spline->low && *knot <= spline->high) || (is_on_boundary && spline->is_natural))
            return fl_fail(
                b->error, FITLINE_BAD_DATA,
                "%s has a knot at %s, which is not between its boundary knots, %s and %s; move it, "
                "or give Boundary.knots",
                label.text, fl_show_number(*knot, 0).text, low.text, high.text);
    }
    return FITLINE_OK;
}

fitline_status fl_read_spline(const fl_scope *scope, const fl_node *call, const fl_node **of, size_t *width,
                              const fl_piecewise **basis) {
    spline_call s = {
        .scope = scope,
        .call = call,
        .spline = {.is_natural = fl_node_is(call, FL_NODE_CALL, "ns"), .low = -INFINITY, .high = INFINITY}};
    int degree = 3;
    FL_TRY(match(&s));
    FL_TRY(fl_read_whole_argument(scope, s.arguments[DEGREE], "the degree", 1, FL_MAX_DEGREE, &degree));
    FL_TRY(fl_read_truth_argument(scope, s.arguments[INTERCEPT], "intercept", &s.spline.has_intercept));
    s.spline.degree = (size_t)degree;
    FL_TRY(count_knots(&s));
    if (s.arguments[BOUNDARY])
        FL_TRY(read_boundary(&s));
    FL_TRY(learn_knots(&s));
    *of = s.arguments[X];
    *width = fl_spline_width(&s.spline);
    *basis = NULL;
    if (s.is_unlearnt)
        return FITLINE_OK;
    fl_sort_numbers(&s.knots);
    s.spline.knots = s.knots.values;
    FL_TRY(check_knots(&s));
    *basis = fl_spline_basis(scope->binding->arena, &s.spline);
    return fl_arena_status(scope->binding->arena, scope->binding->error);
}
