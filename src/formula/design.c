#include "formula/design.h"

#include <string.h>

#include "base/unicode.h"

size_t fl_design_width(const fl_design *design, const fl_term *term, size_t place) {
    const fl_part *part = fl_term_part(design->schema, term, place);
    if (part->kind == FL_CONTRASTS)
        return design->coding.levels[part->index].count - !(term->every_level >> place & 1);
    if (part->kind == FL_SPLINE)
        return part->width;
    return part->kind == FL_POWER ? 1 : (size_t)part->degree;
}

void fl_design_choices(const fl_design *design, const fl_term *term, size_t column, size_t *choices) {
    for (size_t place = 0; place < term->count; place++) {
        const fl_part *part = fl_term_part(design->schema, term, place);
        size_t width = fl_design_width(design, term, place);
        size_t choice = column % width;
        column /= width;
        if (part->kind != FL_CONTRASTS) {
            choices[place] = part->kind == FL_POWER ? (size_t)part->degree : choice + 1;
            continue;
        }
        /* The baseline comes first, and the other levels keep their order. */
        size_t baseline = design->baselines[term->parts[place]];
        choice += !(term->every_level >> place & 1);
        choices[place] = choice == 0 ? baseline : choice - (choice <= baseline);
    }
}

static const char *name_column(fl_arena *arena, const fl_design *design, const fl_term *term, size_t column) {
    size_t choices[FL_MAX_INTERACTION];
    fl_design_choices(design, term, column, choices);
    fl_text name = {0};
    fl_text_add(&name, term->count ? "" : "(Intercept)");
    for (size_t place = 0; place < term->count; place++) {
        const fl_part *part = fl_term_part(design->schema, term, place);
        fl_text_add(&name, place ? ":" : "");
        fl_text_add(&name, part->label);
        if (part->kind == FL_CONTRASTS)
            fl_text_format(&name, "[%s]", design->coding.levels[part->index].names[choices[place]]);
        else if (part->kind != FL_POWER)
            fl_text_format(&name, "[%zu]", choices[place]);
    }
    return fl_text_finish(&name, arena);
}

static fitline_status find_baseline(const fl_design *design, const fl_part *part, size_t *baseline,
                                    fitline_error *error) {
    const fl_level_list *levels = &design->coding.levels[part->index];
    for (*baseline = 0; *baseline < levels->count; ++*baseline)
        if (strcmp(levels->names[*baseline], part->reference) == 0)
            return FITLINE_OK;
    const char *nearest = fl_nearest_name(part->reference, levels->names, levels->count);
    return fl_fail(
        error, FITLINE_BAD_DATA, "no row that is kept has the level \"%s\" that relevel asks of %s; %s %s",
        fl_show(part->reference).text, fl_show(part->label).text, nearest ? "the nearest is" : "the first is",
        fl_show_string(nearest ? nearest : levels->names[0]).text);
}

static fitline_status count_columns(fl_design *design, fitline_error *error) {
    const fl_schema *schema = design->schema;
    for (size_t t = 0; t < schema->term_count; t++) {
        double columns = 1;
        for (size_t place = 0; place < schema->terms[t].count; place++)
            columns *= (double)fl_design_width(design, &schema->terms[t], place);
        if ((double)design->column_count + columns > FL_MAX_TERMS)
            return fl_fail(
                error, FITLINE_BAD_DATA,
                "the model has more coefficients than the limit of %d; use fewer levels or interactions",
                FL_MAX_TERMS);
        design->column_count += (size_t)columns;
        design->first_columns[t + 1] = design->column_count;
    }
    return FITLINE_OK;
}

fitline_status fl_design_create(fl_arena *arena, const fl_schema *schema, fl_coding coding, fl_design *design,
                                fitline_error *error) {
    *design = (fl_design){.schema = schema,
                          .coding = coding,
                          .first_columns = FL_NEW(arena, size_t, schema->term_count + 1),
                          .baselines = FL_NEW(arena, size_t, schema->part_count)};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < schema->part_count; i++)
        if (schema->parts[i].reference && schema->parts[i].index != FL_NONE)
            FL_TRY(find_baseline(design, &schema->parts[i], &design->baselines[i], error));
    FL_TRY(count_columns(design, error));
    design->column_count += schema->spec.parameter_count;
    design->names = FL_NEW(arena, const char *, design->column_count);
    for (size_t j = 0; j < schema->spec.parameter_count && design->names; j++)
        design->names[j] = fl_arena_string(arena, schema->spec.parameters[j]);
    for (size_t t = 0; t < schema->term_count && design->names; t++)
        for (size_t column = design->first_columns[t]; column < design->first_columns[t + 1]; column++)
            design->names[column] =
                name_column(arena, design, &schema->terms[t], column - design->first_columns[t]);
    return fl_arena_status(arena, error);
}
