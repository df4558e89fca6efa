#include "inference/terms.h"

static const char *label_term(fl_arena *arena, const fl_schema *schema, const fl_term *term, bool is_bare) {
    fl_text label = {0};
    for (size_t place = 0; place < term->count; place++) {
        const fl_part *part = fl_term_part(schema, term, place);
        fl_text_add(&label, place ? ":" : "");
        if (is_bare && part->kind != FL_POWER)
            fl_text_add_node(&label, part->base);
        else
            fl_text_add(&label, part->label);
    }
    return fl_text_finish(&label, arena);
}

fitline_status fl_list_terms(fl_arena *arena, const fitline_model *model, fl_model_terms *terms,
                             fitline_error *error) {
    const fl_schema *schema = &terms->schema;
    FL_TRY(fl_schema_create(arena, &model->spec, NULL, &terms->schema, error));
    FL_TRY(fl_design_create(arena, schema, model->solution.coding, &terms->design, error));
    terms->spans = FL_NEW(arena, fl_term_span, schema->term_count);
    terms->count = 0;
    for (size_t t = schema->has_intercept; t < schema->term_count && terms->spans; t++) {
        fl_term_span span = {.term = &schema->terms[t],
                             .label = label_term(arena, schema, &schema->terms[t], false),
                             .bare_label = label_term(arena, schema, &schema->terms[t], true),
                             .first = terms->design.first_columns[t],
                             .end = terms->design.first_columns[t + 1]};
        for (size_t k = span.first; k < span.end; k++)
            span.df += !model->solution.is_dropped[k];
        terms->spans[terms->count++] = span;
    }
    return fl_arena_status(arena, error);
}
