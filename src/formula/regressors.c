#include "formula/regressors.h"

#include <math.h>
#include <string.h>

#include "base/digits.h"

typedef struct {
    fl_arena *arena;
    const fl_design *design;
    const fl_schema *schema;
    fl_regressors *list;
    bool *is_in_term; /* for each part */
    bool *has_levels; /* for each column: it is a factor as it stands */
    bool *is_listed;  /* for each column, and then for each factor */
} lister;

/* Numbers the columns. One that is made from another, as a lag is, varies by itself. */
static size_t column_of(const fl_schema *schema, size_t input) {
    const fl_input *own = &schema->inputs[input];
    if (!own->source)
        return own->field.column;
    size_t first = 0;
    while (strcmp(schema->inputs[first].name, own->name) != 0)
        first++;
    return schema->spec.column_count + first;
}

static size_t count_columns(const fl_schema *schema) {
    return schema->spec.column_count + schema->input_count;
}

/* The input whose values are the factor's levels, or FL_NONE. */
static size_t bare_input_of(const fl_factor *factor) {
    return factor->text_input != FL_NONE ? factor->text_input : fl_bare_input(&factor->program);
}

bool fl_reads_regressor(const fl_program *program, const fl_regressor *regressor) {
    for (size_t i = 0; i < regressor->input_count; i++)
        if (fl_program_reads(program, regressor->inputs[i]))
            return true;
    return false;
}

static void find_places(const lister *l, fl_regressor *number) {
    fl_term_place *places = NULL;
    size_t capacity = 0;
    for (size_t t = 0; t < l->schema->term_count; t++)
        for (size_t place = 0; place < l->schema->terms[t].count; place++) {
            const fl_part *part = fl_term_part(l->schema, &l->schema->terms[t], place);
            if (part->kind != FL_CONTRASTS &&
                fl_reads_regressor(&l->schema->variables[part->index].program, number) &&
                FL_RESERVE(l->arena, places, capacity, number->place_count + 1))
                places[number->place_count++] = (fl_term_place){t, place};
        }
    number->places = places;
}

static void add_column(const lister *l, size_t input, size_t factor, size_t baseline) {
    const fl_schema *schema = l->schema;
    size_t column = column_of(schema, input), capacity = 0, *inputs = NULL;
    if (l->is_listed[column])
        return;
    l->is_listed[column] = true;
    fl_regressor *added = &l->list->items[l->list->count++];
    *added = (fl_regressor){.name = schema->inputs[input].name, .factor = factor, .baseline = baseline};
    for (size_t i = 0; i < schema->input_count; i++) {
        bool can_vary = factor != FL_NONE || schema->inputs[i].field.kind == FL_NUMBER;
        if (column_of(schema, i) == column && can_vary && (schema->inputs[i].uses & FL_PREDICTS) &&
            FL_RESERVE(l->arena, inputs, capacity, added->input_count + 1))
            inputs[added->input_count++] = i;
    }
    added->inputs = inputs;
    if (factor == FL_NONE)
        find_places(l, added);
}

static void add_numbers(const lister *l, const fl_program *program) {
    for (const fl_instruction *step = program->steps; step < program->steps + program->count; step++)
        if (step->op == FL_OP_INPUT && l->schema->inputs[step->input].field.kind == FL_NUMBER &&
            !l->has_levels[column_of(l->schema, step->input)])
            add_column(l, step->input, FL_NONE, 0);
}

/* Such as I(g == "a") beside g, which changes only when g does. */
static bool follows_from_factors(const lister *l, const fl_program *program) {
    for (const fl_instruction *step = program->steps; step < program->steps + program->count; step++)
        if (step->op == FL_OP_INPUT && !l->has_levels[column_of(l->schema, step->input)])
            return false;
    return true;
}

static void add_factor(const lister *l, size_t part_index) {
    const fl_part *part = &l->schema->parts[part_index];
    const fl_factor *factor = &l->schema->factors[part->index];
    size_t baseline = l->design->baselines[part_index];
    bool *is_listed = &l->is_listed[count_columns(l->schema) + part->index];
    if (bare_input_of(factor) != FL_NONE)
        add_column(l, bare_input_of(factor), part->index, baseline);
    else if (!*is_listed && !follows_from_factors(l, &factor->program))
        l->list->items[l->list->count++] =
            (fl_regressor){.name = part->label, .factor = part->index, .baseline = baseline};
    *is_listed = true;
}

static void survey(const lister *l) {
    const fl_schema *schema = l->schema;
    for (const fl_term *term = schema->terms; term < schema->terms + schema->term_count; term++)
        for (size_t place = 0; place < term->count; place++) {
            const fl_part *part = fl_term_part(schema, term, place);
            l->is_in_term[term->parts[place]] = true;
            if (part->kind == FL_CONTRASTS && bare_input_of(&schema->factors[part->index]) != FL_NONE)
                l->has_levels[column_of(schema, bare_input_of(&schema->factors[part->index]))] = true;
        }
    const fl_factor *absorbed = &schema->keys[FL_ABSORBED_KEY];
    for (const fl_factor *key = absorbed; key < absorbed + schema->absorbed_count; key++)
        if (bare_input_of(key) != FL_NONE)
            l->is_listed[column_of(schema, bare_input_of(key))] = true;
}

fitline_status fl_list_regressors(fl_arena *arena, const fl_design *design, fl_regressors *out,
                                  fitline_error *error) {
    const fl_schema *schema = design->schema;
    size_t most = count_columns(schema) + schema->factor_count;
    *out = (fl_regressors){.items = FL_NEW(arena, fl_regressor, most)};
    lister l = {.arena = arena,
                .design = design,
                .schema = schema,
                .list = out,
                .is_in_term = FL_NEW(arena, bool, schema->part_count),
                .has_levels = FL_NEW(arena, bool, count_columns(schema)),
                .is_listed = FL_NEW(arena, bool, most)};
    FL_TRY(fl_arena_status(arena, error));
    survey(&l);
    for (size_t i = 0; i < schema->part_count; i++)
        if (l.is_in_term[i] && schema->parts[i].kind == FL_CONTRASTS)
            add_factor(&l, i);
        else if (l.is_in_term[i])
            add_numbers(&l, &schema->variables[schema->parts[i].index].program);
    for (size_t c = schema->curve.read_count; c-- > 0;) /* they were found from the right */
        add_numbers(&l, &schema->variables[schema->curve.variables[c]].program);
    return fl_arena_status(arena, error);
}

/* Of a level of a column that is read as numbers. */
static double number_named(const char *level) {
    double size = NAN;
    bool is_negative = *level == '-';
    if (fl_read_number(level + is_negative, strlen(level + is_negative), &size) > 0)
        return is_negative ? -size : size;
    return *level == 'T' || *level == 't';
}

fitline_status fl_suppose_level(fl_arena *arena, const fl_design *design, const fl_regressor *factor,
                                size_t place, fl_supposition *out, fitline_error *error) {
    const fl_schema *schema = design->schema;
    const char *level = design->coding.levels[factor->factor].names[place];
    *out = fl_suppose_number(arena, factor, number_named(level));
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < factor->input_count; i++) {
        fl_levels *levels = schema->inputs[factor->inputs[i]].field.levels;
        if (levels)
            FL_TRY(fl_levels_add(levels, level, strlen(level), &out->inputs[i].code, error));
    }
    if (factor->input_count > 0)
        return FITLINE_OK;
    out->factor = factor->factor;
    return fl_levels_add(schema->factors[factor->factor].levels, level, strlen(level), &out->code, error);
}

fl_supposition fl_suppose_number(fl_arena *arena, const fl_regressor *number, double value) {
    fl_supposed_input *inputs = FL_NEW(arena, fl_supposed_input, number->input_count);
    for (size_t i = 0; inputs && i < number->input_count; i++)
        inputs[i] = (fl_supposed_input){.input = number->inputs[i], .number = value};
    return (fl_supposition){.inputs = inputs, .input_count = number->input_count, .factor = FL_NONE};
}
