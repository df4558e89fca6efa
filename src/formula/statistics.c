/* The statistics of the rows kept that a formula needs, and the functions that are little else. */
#include <math.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "formula/transforms.h"

bool fl_may_be_learnt(const fl_node *node) {
    static const char *const names[] = {"scale", "mean", "sd", "median", "quantile", "ns", "bs", "cut"};
    for (size_t i = 0; i < FL_COUNT(names); i++)
        if (fl_node_is(node, FL_NODE_CALL, names[i]))
            return true;
    return false;
}

static const double *find_learnt(const fl_learnt *learnt, const fl_statistic *statistic) {
    for (size_t i = 0; i < learnt->count; i++)
        if (learnt->items[i].count == statistic->count &&
            strcmp(learnt->items[i].label, statistic->label) == 0)
            return learnt->items[i].values;
    return NULL;
}

/* The expression is compiled even if the statistic is known, so that the inputs are the same either way. */
static fitline_status need(const fl_scope *scope, const fl_node *of, fl_statistic statistic,
                           const double **values) {
    fl_binding *b = scope->binding;
    fl_schema *schema = b->schema;
    if (scope->uses & FL_FILTERS)
        return fl_scope_fail(scope, of,
                             "a statistic of this is taken over the rows kept, so it cannot choose them; "
                             "write its value");
    statistic.of = fl_label_of(b->arena, of);
    FL_TRY(fl_arena_status(b->arena, b->error));
    *values = find_learnt(&schema->spec.learnt, &statistic);
    size_t unlearnt = b->unlearnt_uses;
    uint32_t index = fl_names_find(&b->statistic_labels, statistic.label, strlen(statistic.label));
    if (index == FL_NO_NAME) {
        FL_TRY(fl_compile_inputs(b, scope->syntax, of, FL_LEARNS, &statistic.program));
        /* Weights of zero leave rows out, so what the weights need comes first. */
        statistic.is_due = !*values && b->unlearnt_uses == unlearnt && !schema->has_unlearnt_weights;
        fl_names_add(&b->statistic_labels, statistic.label, strlen(statistic.label));
        if (FL_RESERVE(b->arena, schema->statistics, b->statistic_capacity, schema->statistic_count + 1))
            schema->statistics[schema->statistic_count++] = statistic;
    }
    if (schema->statistic_count > FL_MAX_STATISTICS)
        return fl_scope_fail(scope, of, "more statistics are to be learnt than the limit of %d",
                             FL_MAX_STATISTICS);
    b->unlearnt_uses += !*values;
    schema->is_unlearnt |= !*values;
    return fl_arena_status(b->arena, b->error);
}

/* Ends the label of a statistic. */
static const char *label_for(fl_arena *arena, fl_text *label, const fl_node *of) {
    fl_text_add(label, " of ");
    fl_text_add_node(label, fl_ungrouped(of));
    return fl_text_finish(label, arena);
}

static fitline_status need_moments(const fl_scope *scope, const fl_node *of, const double **values) {
    fl_text label = {0};
    fl_text_add(&label, "mean, sd and count");
    fl_statistic statistic = {.label = label_for(scope->binding->arena, &label, of),
                              .count = FL_LEARNT_MOMENTS,
                              .low = -INFINITY,
                              .high = INFINITY};
    return need(scope, of, statistic, values);
}

fitline_status fl_need_quantiles(const fl_scope *scope, const fl_node *of, const fl_numbers *probabilities,
                                 double low, double high, double **values) {
    fl_binding *b = scope->binding;
    fl_text label = {0};
    for (size_t i = 0; i < probabilities->count; i++) {
        fl_text_add(&label, i ? ", " : "quantiles ");
        fl_text_add_number(&label, probabilities->values[i]);
    }
    if (isfinite(low))
        fl_text_format(&label, " between %s and %s", fl_show_number(low, 0).text,
                       fl_show_number(high, 0).text);
    fl_statistic statistic = {.label = label_for(b->arena, &label, of),
                              .probabilities =
                                  fl_duplicate(b->arena, probabilities->values, probabilities->count),
                              .count = probabilities->count,
                              .low = low,
                              .high = high};
    const double *learnt;
    FL_TRY(need(scope, of, statistic, &learnt));
    *values = learnt ? fl_duplicate(b->arena, learnt, probabilities->count) : NULL;
    return fl_arena_status(b->arena, b->error);
}

/* Missing values are always left out, so na.rm is allowed and changes nothing. */
static fitline_status read_summary(const fl_scope *scope, const fl_node *call, const fl_node **of) {
    const fl_node *values[2] = {0};
    bool removes_missing;
    FL_TRY(fl_match_arguments(scope, call, (const char *[]){"x", "na.rm", NULL}, values,
                              "one argument, as in mean(x); to compare columns row by row, use min or max"));
    *of = values[0];
    return fl_read_truth_argument(scope, values[1], "na.rm", &removes_missing);
}

fitline_status fl_compile_mean_or_sd(fl_scope *scope, fl_compiler *c, const fl_node *call) {
    const fl_node *of;
    const double *moments;
    FL_TRY(read_summary(scope, call, &of));
    FL_TRY(need_moments(scope, of, &moments));
    size_t place = fl_node_is(call, FL_NODE_CALL, "mean") ? FL_LEARNT_MEAN : FL_LEARNT_SD;
    return fl_emit_constant(c, moments ? moments[place] : NAN, call);
}

fitline_status fl_compile_median(fl_scope *scope, fl_compiler *c, const fl_node *call) {
    const fl_node *of;
    double *median;
    FL_TRY(read_summary(scope, call, &of));
    FL_TRY(
        fl_need_quantiles(scope, of, &(fl_numbers){(double[]){0.5}, 1, false}, -INFINITY, INFINITY, &median));
    return fl_emit_constant(c, median ? *median : NAN, call);
}

/* The center or the scale of scale(): learnt if it is TRUE or absent, and `neutral` if it is FALSE. */
static fitline_status read_scale_argument(const fl_scope *scope, const fl_node *node, double neutral,
                                          bool *is_learnt, double *value) {
    *value = neutral;
    *is_learnt = !node;
    if (!node || fl_is_truth_argument(node))
        return fl_read_truth_argument(scope, node, "this", is_learnt);
    fl_numbers given;
    FL_TRY(fl_read_numbers(scope, node, &given));
    *value = given.values[0];
    return given.count == 1 ? FITLINE_OK
                            : fl_scope_fail(scope, node, "this must be TRUE, FALSE or one number");
}

fitline_status fl_compile_scale(fl_scope *scope, fl_compiler *c, const fl_node *call) {
    const fl_node *values[3] = {0};
    FL_TRY(fl_match_arguments(scope, call, (const char *[]){"x", "center", "scale", NULL}, values,
                              "scale(x) or scale(x, center = 40, scale = FALSE)"));
    bool learns_centre, learns_scale;
    double centre, scale;
    size_t unlearnt = scope->binding->unlearnt_uses;
    FL_TRY(read_scale_argument(scope, values[1], 0, &learns_centre, &centre));
    FL_TRY(read_scale_argument(scope, values[2], 1, &learns_scale, &scale));
    const double *moments = NULL;
    if (learns_centre || learns_scale)
        FL_TRY(need_moments(scope, values[0], &moments));
    if (moments && learns_centre)
        centre = moments[FL_LEARNT_MEAN];
    if (moments && learns_scale) { /* the root mean square about the centre, with divisor n - 1 */
        double rows = moments[FL_LEARNT_ROWS];
        scale = hypot(moments[FL_LEARNT_SD], (moments[FL_LEARNT_MEAN] - centre) * sqrt(rows / (rows - 1)));
        if (!(scale > 0) && scope->binding->unlearnt_uses == unlearnt)
            return fl_fail(scope->binding->error, FITLINE_BAD_DATA,
                           "%s is the same in all the rows kept, so it cannot be scaled; leave it out",
                           fl_show(fl_label_of(scope->binding->arena, values[0])).text);
    }
    FL_TRY(fl_compile_node(c, values[0], NULL));
    FL_TRY(fl_apply_constant(c, FL_OP_SUBTRACT, centre, call));
    return fl_apply_constant(c, FL_OP_DIVIDE, scale, call);
}
