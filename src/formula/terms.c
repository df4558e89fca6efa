/* The algebra of model terms (Wilkinson and Rogers), with R's order and R's choice of contrasts. */
#include <string.h>

#include "formula/transforms.h"

enum { MOST_STEPS = 100 * FL_MAX_TERMS, MOST_OFFSETS = 20 };

/* Terms in order, without repeats. A removed one stays as a term of no parts. */
typedef struct {
    fl_term *terms;
    size_t count, capacity;
    fl_names keys;
    size_t *places; /* for each key, 1 + its place in `terms`, or 0 */
    size_t place_capacity;
} term_set;

typedef struct {
    fl_binding *binding;
    fl_arena scratch;
    const fl_node *node; /* being expanded */
    size_t steps;
} expansion;

static fitline_status expand(expansion *e, const fl_node *node, bool is_removed, term_set *set);

static size_t key_size(const fl_term *term) {
    return term->count * sizeof *term->parts;
}

static fitline_status fail_too_many(const expansion *e) {
    return fl_formula_fail(e->binding, e->node, "this expands to more terms than the limit of %d",
                           FL_MAX_TERMS);
}

static fitline_status add_term(expansion *e, term_set *set, const fl_term *term) {
    if (++e->steps > MOST_STEPS)
        return fail_too_many(e);
    if (term->count == 0)
        return FITLINE_OK;
    set->keys.arena = &e->scratch;
    uint32_t key = fl_names_add(&set->keys, term->parts, key_size(term));
    if (key == FL_NO_NAME || !FL_RESERVE(&e->scratch, set->places, set->place_capacity, key + 1) ||
        !FL_RESERVE(&e->scratch, set->terms, set->capacity, set->count + 1))
        return fl_no_memory(e->binding->error);
    if (set->places[key] == 0) {
        set->terms[set->count++] = *term;
        set->places[key] = set->count;
    }
    return set->count > FL_MAX_TERMS ? fail_too_many(e) : FITLINE_OK;
}

static fitline_status add_set(expansion *e, term_set *set, const term_set *more) {
    for (size_t i = 0; i < more->count; i++)
        FL_TRY(add_term(e, set, &more->terms[i]));
    return FITLINE_OK;
}

static void remove_set(term_set *set, const term_set *unwanted) {
    if (!set->places)
        return;
    for (size_t i = 0; i < unwanted->count; i++) {
        uint32_t key = fl_names_find(&set->keys, unwanted->terms[i].parts, key_size(&unwanted->terms[i]));
        if (key != FL_NO_NAME && set->places[key]) {
            set->terms[set->places[key] - 1].count = 0;
            set->places[key] = 0;
        }
    }
}

static fitline_status join(const expansion *e, fl_term a, const fl_term *b, fl_term *both) {
    *both = (fl_term){0};
    for (size_t i = 0, j = 0; i < a.count || j < b->count;) {
        if (both->count == FL_MAX_INTERACTION)
            return fl_formula_fail(e->binding, e->node, "an interaction has more parts than the limit of %d",
                                   FL_MAX_INTERACTION);
        uint32_t from_a = i < a.count ? a.parts[i] : UINT32_MAX,
                 from_b = j < b->count ? b->parts[j] : UINT32_MAX;
        both->parts[both->count++] = from_a < from_b ? from_a : from_b;
        i += from_a <= from_b;
        j += from_b <= from_a;
    }
    return FITLINE_OK;
}

/* `out` may be `left`, to which it only appends. */
static fitline_status add_interactions(expansion *e, term_set left, const term_set *right, term_set *out) {
    for (size_t i = 0; i < left.count; i++)
        for (size_t j = 0; j < right->count; j++) {
            fl_term both = {0};
            if (left.terms[i].count && right->terms[j].count)
                FL_TRY(join(e, left.terms[i], &right->terms[j], &both));
            FL_TRY(add_term(e, out, &both));
        }
    return FITLINE_OK;
}

static fitline_status raise_set(expansion *e, const fl_node *exponent, term_set *set) {
    exponent = fl_ungrouped(exponent);
    if (exponent->kind != FL_NODE_NUMBER || exponent->number < 1 ||
        exponent->number != floor(exponent->number))
        return fl_formula_fail(
            e->binding, exponent,
            "a sum of terms takes a whole power, which crosses them; for arithmetic use I()");
    const term_set base = *set;
    for (int order = 2; order <= fmin(exponent->number, FL_MAX_INTERACTION + 1); order++) {
        term_set crossed = {0};
        FL_TRY(add_interactions(e, base, set, &crossed));
        *set = crossed;
    }
    return FITLINE_OK;
}

static fitline_status nest(expansion *e, term_set *set, const term_set *inner) {
    fl_term all = {0};
    for (size_t i = 0; i < set->count; i++)
        FL_TRY(join(e, all, &set->terms[i], &all));
    return add_interactions(e, (term_set){.terms = &all, .count = 1}, inner, set);
}

/* `set` holds the left operand, and gets the result. */
static fitline_status apply_operator(expansion *e, const fl_node *node, bool is_removed, term_set *set) {
    int symbol = node->text[1] ? '?' : node->text[0];
    e->node = node;
    if (symbol == '^')
        return raise_set(e, node->right, set);
    if (symbol == '|')
        return fl_formula_fail(e->binding, node,
                               "there may be one | before absorbed factors and one before instruments, as in "
                               "y ~ x | firm + year | d ~ z");
    if (!strchr("+-:*/", symbol))
        return fl_formula_fail(e->binding, node, "'%s' does not join terms; put a comparison inside I()",
                               node->text);
    term_set right = {0};
    FL_TRY(expand(e, node->right, is_removed != (symbol == '-'), &right));
    e->node = node;
    const term_set left = *set;
    if (symbol == '-')
        remove_set(set, &right);
    if (symbol == ':')
        *set = (term_set){0};
    if (symbol == '+' || symbol == '*')
        FL_TRY(add_set(e, set, &right));
    if (symbol == ':' || symbol == '*')
        FL_TRY(add_interactions(e, left, &right, set));
    return symbol == '/' ? nest(e, set, &right) : FITLINE_OK;
}

static fitline_status add_part_term(expansion *e, const fl_node *node, term_set *set) {
    fl_term term = {.count = 1};
    if (fl_node_is(node, FL_NODE_CALL, "i"))
        FL_TRY(fl_add_indicator_parts(e->binding, node, &term));
    else
        FL_TRY(fl_add_part(e->binding, node, &term.parts[0]));
    return add_term(e, set, &term);
}

/* lag(x, 1:3) is the sum of a term for each lag. */
static fitline_status add_lag_terms(expansion *e, const fl_node *call, term_set *set) {
    fl_binding *b = e->binding;
    fl_scope scope = fl_formula_scope(b);
    const fl_node *of;
    fl_numbers lags;
    FL_TRY(fl_read_lags(&scope, call, &of, &lags));
    if (lags.count == 1)
        return add_part_term(e, call, set);
    for (size_t i = 0; i < lags.count; i++) {
        fl_node *nodes = FL_NEW(b->arena, fl_node, 3);
        if (!nodes)
            return fl_no_memory(b->error);
        double distance = (fl_node_is(call, FL_NODE_CALL, "lead") ? -lags.values[i] : lags.values[i]) + 0.0;
        nodes[0] =
            (fl_node){.kind = FL_NODE_CALL, .text = call->text, .offset = call->offset, .right = &nodes[1]};
        nodes[1] = *of;
        nodes[1].next = &nodes[2];
        nodes[2] = (fl_node){.kind = FL_NODE_NUMBER, .text = "", .number = distance, .offset = call->offset};
        if (of->left) /* a copy of a chain would not be its left operand's parent */
            nodes[1] =
                (fl_node){.kind = FL_NODE_GROUP, .text = "(", .right = (fl_node *)of, .next = &nodes[2]};
        FL_TRY(add_part_term(e, nodes, set));
    }
    return FITLINE_OK;
}

static fitline_status add_other_columns(expansion *e, const fl_node *dot, term_set *set) {
    fl_binding *b = e->binding;
    for (size_t i = 0; i < b->data->column_count; i++) {
        const fl_column *column = &b->data->columns[i];
        if (!column->name || column->is_row_names || b->is_outside_dot[i])
            continue;
        fl_node *name = FL_NEW(b->arena, fl_node, 1);
        if (!name)
            return fl_no_memory(b->error);
        *name =
            (fl_node){.kind = FL_NODE_NAME, .text = column->name, .is_quoted = true, .offset = dot->offset};
        FL_TRY(fl_resolve_names(b, &b->syntax, name, false));
        FL_TRY(add_part_term(e, name, set));
    }
    return FITLINE_OK;
}

static fitline_status add_offset(fl_binding *b, const fl_node *call, bool is_removed) {
    if (fl_argument_count(call) != 1 || is_removed)
        return fl_formula_fail(b, call, "an offset takes one argument, and is added: + offset(x)");
    if (b->offset_count == MOST_OFFSETS ||
        !FL_RESERVE(b->arena, b->offsets, b->offset_capacity, b->offset_count + 1))
        return b->arena->failed ? fl_no_memory(b->error)
                                : fl_formula_fail(b, call, "there are too many offsets");
    b->offsets[b->offset_count++] = call->right;
    return FITLINE_OK;
}

static fitline_status expand_operand(expansion *e, const fl_node *node, bool is_removed, term_set *set) {
    fl_binding *b = e->binding;
    e->node = node;
    if (node->kind == FL_NODE_GROUP || fl_node_is(node, FL_NODE_UNARY, "+"))
        return expand(e, node->right, is_removed, set);
    if (fl_node_is(node, FL_NODE_UNARY, "-"))
        return expand(e, node->right, !is_removed, &(term_set){0});
    if (node->kind == FL_NODE_NUMBER && node->number != 0 && node->number != 1)
        return fl_formula_fail(b, node,
                               "a number is not a term; put arithmetic inside I(), and backquotes "
                               "round a name that is a number");
    if (node->kind == FL_NODE_NUMBER) {
        b->schema->has_intercept = (node->number == 1) != is_removed;
        return FITLINE_OK;
    }
    if (fl_node_is(node, FL_NODE_NAME, "."))
        return add_other_columns(e, node, set);
    if (fl_node_is(node, FL_NODE_CALL, "offset"))
        return add_offset(b, node, is_removed);
    return (fl_is_lag_call(node) ? add_lag_terms : add_part_term)(e, node, set);
}

static fitline_status expand(expansion *e, const fl_node *node, bool is_removed, term_set *set) {
    const fl_node *at = fl_leftmost(node);
    fl_term power = {.count = 1, .parts = {FL_NO_NAME}};
    if (at != node && fl_node_is(at->parent, FL_NODE_BINARY, "^"))
        FL_TRY(fl_add_power_part(e->binding, at->parent, &power.parts[0]));
    if (power.parts[0] != FL_NO_NAME) {
        e->node = at = at->parent;
        FL_TRY(add_term(e, set, &power));
    } else {
        FL_TRY(expand_operand(e, at, is_removed, set));
    }
    while (at != node) {
        at = at->parent;
        FL_TRY(apply_operator(e, at, is_removed, set));
    }
    return FITLINE_OK;
}

/* Whether `other` has all of the term's parts, except perhaps the one at `left_out`. */
static bool covers(const fl_term *other, const fl_term *term, size_t left_out) {
    size_t j = 0;
    for (size_t i = 0; i < term->count; i++) {
        while (j < other->count && other->parts[j] < term->parts[i])
            j++;
        if (i != left_out && (j == other->count || other->parts[j] != term->parts[i]))
            return false;
    }
    return true;
}

/* A factor loses its baseline where the term without it lies within an earlier term. With no intercept,
 * the first factor of all takes the intercept's place. The terms before `first` are coded already. */
static void choose_contrasts(const fl_schema *schema, fl_term *terms, size_t first, size_t count,
                             bool *lacks_intercept) {
    for (fl_term *term = terms + first; term < terms + count; term++)
        for (size_t place = 0; place < term->count; place++) {
            const fl_part *part = fl_term_part(schema, term, place);
            if (part->kind != FL_CONTRASTS)
                continue;
            if (part->baseline_rule != FL_AS_MARGINS_NEED) {
                term->every_level |= (uint32_t)(part->baseline_rule == FL_WITH_BASELINE) << place;
                continue;
            }
            bool has_margin = term->count == 1;
            for (const fl_term *earlier = terms; earlier < term && !has_margin; earlier++)
                has_margin = covers(earlier, term, place);
            term->every_level |= (uint32_t)(!has_margin || *lacks_intercept) << place;
            *lacks_intercept = false;
        }
}

static bool is_a_response(const fl_schema *schema, const fl_term *term) {
    for (size_t i = 0; i < schema->response_count && term->count == 1; i++)
        if (strcmp(schema->responses[i].label, fl_term_part(schema, term, 0)->label) == 0)
            return true;
    return false;
}

static bool has_term(const term_set *set, const fl_term *term) {
    uint32_t key = fl_names_find(&set->keys, term->parts, key_size(term));
    return key != FL_NO_NAME && set->places[key];
}

/* The number of its parts, of which a call of i() is one. */
static uint32_t order_of(const fl_schema *schema, const fl_term *term) {
    uint32_t order = 0;
    for (size_t place = 0; place < term->count; place++) {
        const fl_part *part = fl_term_part(schema, term, place);
        order += part->is_period || part->baseline_rule == FL_AS_MARGINS_NEED;
    }
    return order;
}

/* Appends the terms of lower order first. Returns the new count. */
static size_t append_terms(const fl_schema *schema, const term_set *set, fl_term *terms, size_t count) {
    for (uint32_t order = 1; order <= FL_MAX_INTERACTION; order++)
        for (const fl_term *term = set->terms; term && term < set->terms + set->count; term++)
            if (order_of(schema, term) == order && !is_a_response(schema, term))
                terms[count++] = *term;
    return count;
}

/* The two stages: each is coded as if it followed the other terms, which `scratch` starts with. */
static void add_stages(fl_schema *schema, const term_set *instrumented, const term_set *instruments,
                       bool lacks_intercept, fl_term *scratch) {
    size_t others = schema->term_count, first = schema->has_intercept;
    memcpy(scratch, schema->terms, others * sizeof *scratch);
    size_t end = append_terms(schema, instrumented, scratch, others);
    choose_contrasts(schema, scratch, others, end, &(bool){lacks_intercept});
    schema->instrumented_count = end - others;
    memcpy(schema->terms + first, scratch + others, (end - others) * sizeof *scratch);
    memcpy(schema->terms + first + end - others, scratch + first, (others - first) * sizeof *scratch);
    schema->term_count = end;
    end = append_terms(schema, instruments, scratch, others);
    choose_contrasts(schema, scratch, others, end, &lacks_intercept);
    schema->instrument_count = end - others;
    memcpy(schema->terms + schema->term_count, scratch + others, (end - others) * sizeof *scratch);
}

static fitline_status expand_stage(expansion *e, const fl_node *node, term_set *set) {
    fl_binding *b = e->binding;
    bool has_intercept = b->schema->has_intercept;
    size_t offsets = b->offset_count;
    FL_TRY(expand(e, node, false, set));
    b->schema->has_intercept = has_intercept;
    if (b->offset_count > offsets)
        return fl_formula_fail(b, node, "an offset goes among the terms, before the |");
    return FITLINE_OK;
}

/* The other terms are their own instruments, so naming one again adds nothing. */
static fitline_status expand_stages(expansion *e, const fl_sections *sections, const term_set *others,
                                    term_set *instrumented, term_set *instruments) {
    FL_TRY(expand_stage(e, sections->instrumented, instrumented));
    FL_TRY(expand_stage(e, sections->instruments, instruments));
    remove_set(instruments, others);
    size_t count = 0;
    for (const fl_term *term = instrumented->terms; term && term < instrumented->terms + instrumented->count;
         term++) {
        if (has_term(others, term) || has_term(instruments, term))
            return fl_formula_fail(e->binding, sections->instrumented,
                                   "a term that is instrumented may be neither among the other terms nor an "
                                   "instrument");
        count += term->count > 0 && !is_a_response(e->binding->schema, term);
    }
    if (count == 0)
        return fl_formula_fail(e->binding, sections->instrumented, "there is no term to instrument");
    return FITLINE_OK;
}

static fitline_status list_terms(expansion *e, const fl_sections *sections) {
    fl_binding *b = e->binding;
    fl_schema *schema = b->schema;
    term_set set = {0}, instrumented = {0}, instruments = {0};
    schema->has_intercept = true;
    FL_TRY(expand(e, sections->terms, false, &set));
    /* The absorbed levels span an intercept, whatever the formula says. */
    schema->has_intercept |= schema->absorbed_count > 0;
    if (sections->instruments)
        FL_TRY(expand_stages(e, sections, &set, &instrumented, &instruments));
    size_t most = set.count + instrumented.count + instruments.count + 1;
    schema->terms = FL_NEW(b->arena, fl_term, most);
    fl_term *scratch = FL_NEW(&e->scratch, fl_term, sections->instruments ? most : 0);
    if (!schema->terms || !scratch)
        return fl_no_memory(b->error);
    schema->term_count = append_terms(schema, &set, schema->terms, schema->has_intercept);
    bool lacks_intercept = !schema->has_intercept;
    choose_contrasts(schema, schema->terms, 0, schema->term_count, &lacks_intercept);
    if (sections->instruments)
        add_stages(schema, &instrumented, &instruments, lacks_intercept, scratch);
    if (schema->term_count == 0)
        return fl_formula_fail(b, b->syntax.root, "there is no term to fit, not even an intercept");
    return FITLINE_OK;
}

fitline_status fl_expand_terms(fl_binding *b, const fl_sections *sections) {
    expansion e = {.binding = b, .node = sections->terms};
    fitline_status status = list_terms(&e, sections);
    fl_arena_free(&e.scratch);
    return status;
}

static bool is_coded(const fl_schema *schema, const fl_term *term) {
    bool has_coding = term->count == 0;
    for (size_t place = 0; place < term->count; place++) {
        fl_part_kind kind = fl_term_part(schema, term, place)->kind;
        has_coding |= kind == FL_CONTRASTS || kind == FL_ORTHOGONAL_POLYNOMIAL;
    }
    return has_coding;
}

fl_schema *fl_coded_terms(fl_arena *arena, const fl_schema *schema, size_t leading) {
    fl_schema *coded = FL_NEW(arena, fl_schema, 1);
    fl_term *terms = FL_NEW(arena, fl_term, schema->term_count + 1);
    if (arena->failed)
        return NULL;
    *coded = *schema;
    coded->terms = terms;
    coded->term_count = 0;
    for (size_t t = 0; t < schema->term_count; t++)
        if (t < leading || is_coded(schema, &schema->terms[t]))
            terms[coded->term_count++] = schema->terms[t];
    if (schema->class_part != FL_NONE)
        terms[coded->term_count++] = (fl_term){.count = 1, .parts = {(uint32_t)schema->class_part}};
    return coded;
}
