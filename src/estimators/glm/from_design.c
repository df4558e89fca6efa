#include "estimators/glm/from_design.h"

#include "base/spelling.h"
#include "base/unicode.h"
#include "estimators/glm/in_place.h"
#include "estimators/least_squares/solve.h"
#include "moments/coding.h"

typedef struct {
    const fl_design_source *source;
    fl_design_reader *reader;
    fl_outcomes outcomes;
    uint32_t *folds;
} row_reader;

static void *create_reader(const void *context, fl_arena *arena, size_t block_rows) {
    const fl_design_source *source = context;
    row_reader *r = FL_NEW(arena, row_reader, 1);
    if (r)
        *r = (row_reader){source, fl_design_reader_create(arena, &source->design_reading, block_rows),
                          fl_outcomes_create(arena, block_rows), FL_NEW(arena, uint32_t, block_rows)};
    return r;
}

static fitline_status read_rows(void *reader, const fl_block *block, fl_glm_rows *out, fitline_error *error) {
    row_reader *r = reader;
    const fl_design_source *source = r->source;
    const fl_design_rows *design_rows;
    FL_TRY(fl_read_design_rows(r->reader, block, &design_rows, error));
    FL_TRY(fl_read_outcomes(source->family, &source->design_reading, design_rows, &r->outcomes, error));
    const fl_rows *rows = design_rows->rows;
    *out = (fl_glm_rows){rows->count, rows->incomplete, design_rows->entries, r->outcomes, .folds = r->folds};
    for (size_t row = 0; source->fold_of_code && row < rows->count; row++)
        r->folds[row] = source->fold_of_code[rows->keys[FL_FOLD_KEY][row]];
    return FITLINE_OK;
}

fitline_status fl_number_named_folds(fl_arena *arena, fl_design_source *s, fitline_error *error) {
    const fl_factor *key = &s->design.schema->keys[FL_FOLD_KEY];
    size_t count = fl_levels_count(key->levels);
    if (count > FL_MAX_FOLDS)
        return fl_fail(error, FITLINE_BAD_DATA, "'%s' has more values than the limit of %d folds",
                       fl_show(key->label).text, FL_MAX_FOLDS);
    fl_level_list list = {FL_NEW(arena, const char *, count), count};
    uint32_t *codes = FL_NEW(arena, uint32_t, count);
    s->fold_of_code = FL_NEW(arena, uint32_t, count);
    FL_TRY(fl_arena_status(arena, error));
    for (uint32_t code = 0; code < count; code++)
        list.names[codes[code] = code] = fl_levels_name(key->levels, code);
    fl_sort_levels(key, &list, codes, arena);
    for (uint32_t fold = 0; fold < count; fold++)
        s->fold_of_code[codes[fold]] = fold;
    s->source.named_folds = count;
    return fl_arena_status(arena, error);
}

static bool has_part(const fl_schema *schema, const fl_term *term, fl_part_kind kind) {
    for (size_t place = 0; place < term->count; place++)
        if (fl_term_part(schema, term, place)->kind == kind)
            return true;
    return false;
}

static fitline_status list_spans(fl_arena *arena, const fl_design *design, fl_glm_source *source,
                                 fitline_error *error) {
    const fl_schema *schema = design->schema;
    fl_entry_span *spans = FL_NEW(arena, fl_entry_span, design->column_count);
    FL_TRY(fl_arena_status(arena, error));
    source->spans = spans;
    for (size_t t = 0; t < schema->term_count; t++) {
        size_t first = design->first_columns[t], width = design->first_columns[t + 1] - first;
        bool is_dense = !has_part(schema, &schema->terms[t], FL_CONTRASTS);
        for (size_t i = 0, count = fl_count_entries(design, &schema->terms[t]); i < count; i++)
            spans[source->span_count++] =
                is_dense ? (fl_entry_span){first + i, 1, true} : (fl_entry_span){first, width, false};
    }
    return FITLINE_OK;
}

fitline_status fl_design_source_open(fl_arena *arena, fitline_data *data, const fitline_run *run,
                                     fl_design_source *s, fitline_error *error) {
    const fl_schema *schema = s->design.schema;
    s->source = (fl_glm_source){.data = data,
                                .rows = s->source.rows,
                                .columns = s->design.column_count,
                                .has_intercept = schema->has_intercept,
                                .has_offset = schema->offset != FL_NONE,
                                .context = s,
                                .create_reader = create_reader,
                                .read = read_rows};
    if (fl_is_multinomial(s->family))
        s->source.classes = s->design.coding.levels[schema->parts[schema->class_part].index].count;
    FL_TRY(list_spans(arena, &s->design, &s->source, error));
    if (!data)
        return FITLINE_OK;
    FL_TRY(fl_reading_create(arena, schema, data, FL_FOR_FITTING, true, run, &s->reading, error));
    s->source.pass = fl_reading_pass(&s->reading, run);
    FL_TRY(fl_design_reading_create(arena, &s->design, &s->reading, &s->design_reading, error));
    return fl_offer_rows_in_place(arena, s, error);
}

fitline_status fl_check_classes(const fl_glm_family *family, const fl_design *design,
                                fitline_spelling spelling, fitline_error *error) {
    const fl_schema *schema = design->schema;
    const fl_level_list *classes = schema->class_part == FL_NONE
                                       ? &(fl_level_list){0}
                                       : &design->coding.levels[schema->parts[schema->class_part].index];
    fl_shown name = fl_show(schema->responses->label);
    if (classes->count == 1)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "'%s' is \"%s\" in every row, which is complete separation: there is nothing to tell apart",
            name.text, fl_show(classes->names[0]).text);
    if (classes->count > 2 && !fl_is_multinomial(family))
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "'%s' has %zu levels, and a binomial response has two; use %s, or compare it with one level, "
            "as in I(%s == \"%s\")",
            name.text, classes->count, FL_OPTION_AS(spelling, "family", "multinomial"), name.text,
            fl_show(classes->names[0]).text);
    if (classes->count > FL_MAX_CLASSES)
        return fl_fail(error, FITLINE_BAD_DATA, "'%s' has %zu levels, more than the limit of %d classes",
                       name.text, classes->count, FL_MAX_CLASSES);
    if (fl_is_multinomial(family) && schema->offset != FL_NONE)
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "a multinomial takes no offset, which would move every class alike and so change nothing");
    return FITLINE_OK;
}

static fitline_status size_model(fl_arena *arena, const fl_fit_request *request, const fl_schema *schema,
                                 fitline_model *model, fl_design_source *s, fitline_error *error) {
    fl_solution *solution = &model->solution;
    const fitline_method_options *method = &request->options->method;
    solution->family = s->family = fl_find_family(method->family);
    fl_find_link(method->link, &solution->link);
    model->spec = fl_spec_copy(&model->arena, &schema->spec);
    FL_TRY(fl_design_create(&model->arena, schema, solution->coding, &s->design, error));
    FL_TRY(fl_solution_init(&model->arena, &s->design, solution, error));
    FL_TRY(fl_check_classes(s->family, &s->design, request->options->run.spelling, error));
    if (s->design.column_count == 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the model has no terms; keep at least the intercept");
    if (fl_is_multinomial(s->family)) {
        FL_TRY(fl_solution_repeat(&model->arena, solution, solution->classes.count - 1, error));
        for (size_t r = 0; r < solution->response_count; r++)
            solution->responses[r].label = solution->classes.names[r + 1];
    }
    fl_model_begin_estimates(model);
    return fl_design_source_open(arena, request->data, &request->options->run, s, error);
}

fitline_status fl_design_source_of_moments(fl_arena *arena, const fl_fit_request *request,
                                           const fl_bound_moments *moments, fitline_model *model,
                                           fl_design_source *s, fitline_error *error) {
    const fl_kernels *kernels;
    uint32_t **codes;
    FL_TRY(fl_kernels_select(&request->options->run, &kernels, error));
    fl_warnings_add_all(&model->warnings, &moments->warnings);
    FL_TRY(fl_require_rows(&moments->sums, &model->warnings, error));
    FL_TRY(fl_find_coding(&model->arena, &moments->sums, kernels, &model->solution.coding, &codes,
                          &model->warnings, error));
    *s = (fl_design_source){.source.rows = moments->sums.rows};
    return size_model(arena, request, &moments->schema, model, s, error);
}

/* Arrays of numbers have no types to correct, and most models of them have no levels to learn. */
static bool needs_first_pass(const fl_schema *schema, const fitline_data *data) {
    bool needs_one = data->rows <= 0 || !data->arrays || schema->factor_count > 0 || schema->spec.where;
    for (size_t v = 0; v < schema->variable_count; v++)
        needs_one |= schema->variables[v].orthogonal_degree > 0;
    for (size_t i = 0; i < schema->input_count && !needs_one; i++) {
        const fitline_column *array = &data->arrays[schema->inputs[i].field.column];
        needs_one = !array->values || array->type == FITLINE_STRING;
    }
    return needs_one;
}

fitline_status fl_design_source_create(fl_arena *arena, const fl_fit_request *request, fitline_model *model,
                                       fl_design_source *s, fitline_error *error) {
    fitline_data *data = request->data;
    fl_spec spec = *request->spec;
    spec.folds = request->options->method.fold_column;
    *s = (fl_design_source){.source.rows = data->rows};
    FL_TRY(fl_schema_create(arena, &spec, spec.column_count > 0 ? NULL : data, &s->schema, error));
    if (spec.column_count == 0 && !needs_first_pass(&s->schema, data)) {
        model->solution.coding.polynomials = FL_NEW(&model->arena, fl_polynomials, s->schema.variable_count);
        return size_model(arena, request, &s->schema, model, s, error);
    }
    fl_bound_moments *moments;
    FL_TRY(fl_moments_gather(&spec, data, &request->options->run, false, &moments, error));
    fl_arena_defer(arena, fl_owner_destroy, moments);
    FL_TRY(fl_arena_status(arena, error));
    return fl_design_source_of_moments(arena, request, moments, model, s, error);
}
