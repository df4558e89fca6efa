#include "estimators/absorbed/absorber.h"

#include <inttypes.h>

#include "base/spelling.h"
#include "base/vectors.h"
#include "estimators/least_squares/solve.h"
#include "moments/coding.h"

static fitline_status read_graph(fl_moments_request *request, fl_bound_moments *moments,
                                 fitline_error *error) {
    fl_absorber *a = request->context;
    fl_arena *arena = &moments->arena;
    FL_TRY(fl_reading_create(arena, &moments->schema, request->data, FL_FOR_FITTING,
                             request->wanted->column_count > 0, request->run, &a->reading, error));
    a->reading.coded_keys = FL_ABSORBED_KEYS;
    fl_pass pass = fl_reading_pass(&a->reading, request->run);
    pass.warnings = &moments->warnings;
    pass.most_derived = moments->schema.absorbed_count;
    /* The graph is freed with its arena, which may be before the absorber is. */
    if (!(a->graph = FL_NEW(arena, fl_level_graph, 1)))
        return fl_no_memory(error);
    FL_TRY(fl_read_level_graph(arena, &a->reading, request->data, &pass, a->marker, a->graph, error));
    request->was_retyped = pass.was_retyped;
    a->reading.has_cached_keys = pass.was_cached;
    return FITLINE_OK;
}

fitline_status fl_absorber_begin(const fl_fit_request *request, fitline_model *model, fl_absorber **out,
                                 fitline_error *error) {
    fl_absorber *a = *out = fl_owner_create(sizeof *a);
    if (!a)
        return fl_no_memory(error);
    fl_model_begin_fit(model, a);
    FL_TRY(fl_arena_status(&model->arena, error));
    a->request = request;
    return FITLINE_OK;
}

fitline_status fl_absorber_own_moments(fl_absorber *a, fitline_model *model, fitline_error *error) {
    fl_arena_defer(&a->arena, fl_owner_destroy, a->moments);
    FL_TRY(fl_arena_status(&a->arena, error));
    model->spec = fl_spec_copy(&model->arena, &a->moments->schema.spec);
    fl_warnings_add_all(&model->warnings, &a->moments->warnings);
    model->data_warning_count = model->warnings.count;
    return fl_arena_status(&model->arena, error);
}

fitline_status fl_absorber_create(const fl_fit_request *request, const fl_row_marker *marker,
                                  fitline_model *model, fl_absorber **out, fitline_error *error) {
    FL_TRY(fl_absorber_begin(request, model, out, error));
    fl_absorber *a = *out;
    a->marker = marker;
    fl_moments_request reading = {.wanted = request->spec,
                                  .data = request->data,
                                  .run = &request->options->run,
                                  .fill = read_graph,
                                  .context = a};
    FL_TRY(fl_moments_read(&reading, &a->moments, error));
    for (size_t f = 0; f < a->reading.field_count; f++)
        a->reading.fields[f].is_settled = true;
    return fl_absorber_own_moments(a, model, error);
}

static fitline_status require_rows(const fl_absorber *a, fitline_error *error) {
    const fitline_fit_options *options = a->request->options;
    if (a->graph->rows == 0 || a->moments->sums.rows > 0)
        return fl_require_rows(&a->moments->sums, &a->moments->warnings, error);
    if (a->marker)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "there are no rows to fit: by separation, the absorbed effects predict each of the %" PRId64
            " perfectly; absorb fewer factors, or use %s",
            a->graph->rows, FL_OPTION_AS(options->run.spelling, "penalty", "ridge"));
    return fl_fail(error, FITLINE_BAD_DATA,
                   "there are no rows to fit: each of the %" PRId64
                   " is a singleton, alone in an absorbed level "
                   "that then fits it exactly; absorb fewer factors",
                   a->graph->rows);
}

const fl_schema *fl_terms_to_sum(fl_arena *arena, const fl_schema *schema) {
    if (schema->class_part == FL_NONE)
        return schema;
    fl_schema *longer = FL_NEW(arena, fl_schema, 1);
    fl_term *terms = FL_NEW(arena, fl_term, schema->term_count + 1);
    if (!longer || !terms)
        return NULL;
    *longer = *schema;
    longer->terms = memcpy(terms, schema->terms, schema->term_count * sizeof *terms);
    terms[longer->term_count++] = (fl_term){.count = 1, .parts = {(uint32_t)schema->class_part}};
    return longer;
}

static fitline_status gather(fl_absorber *a, fitline_error *error) {
    fl_reading reading = a->reading;
    reading.coded_keys = 0;
    fl_moments_request request = {.wanted = a->request->spec,
                                  .data = a->request->data,
                                  .run = &a->request->options->run,
                                  .reading = &reading};
    const fl_schema *terms = fl_terms_to_sum(&a->arena, &a->moments->schema);
    if (!terms)
        return fl_no_memory(error);
    FL_TRY(fl_moments_sum(&request, terms, a->moments, error));
    a->moments->basis.schema = &a->moments->schema;
    return FITLINE_OK;
}

static fitline_status create_design(fl_absorber *a, fitline_error *error) {
    fl_coding coding = {0};
    const fl_kernels *kernels;
    fl_warnings repeated = {.arena = &a->arena}; /* the solver gives them again */
    FL_TRY(fl_kernels_select(&a->request->options->run, &kernels, error));
    FL_TRY(
        fl_find_coding(&a->arena, &a->moments->sums, kernels, &coding, &a->factor_codes, &repeated, error));
    coding.absorbed.count = a->graph->level_count;
    FL_TRY(fl_design_create(&a->arena, &a->moments->schema, coding, &a->design, error));
    a->design.absorbed_codes = a->graph->codes;
    return FITLINE_OK;
}

/* Weights are scaled to sum to at most about 1. */
static int weight_exponent_for(const fl_sums *moments) {
    return -moments->weight_exponent - 2 * (ilogb((double)moments->rows) / 2 + 1);
}

static fitline_status prepare_projection(fl_absorber *a, fitline_model *model, fitline_error *error) {
    fl_level_graph *graph = a->graph;
    FL_TRY(fl_projection_init(&a->projection, &model->arena, &a->arena, graph, &a->sums.table, a->sums.run,
                              error));
    if (graph->factor_count == 1)
        return FITLINE_OK;
    FL_TRY(fl_group_cells(graph, a->sums.weight_exponent, a->sums.run, error));
    FL_TRY(fl_find_components(graph, error));
    fl_start_null_vector(&a->projection);
    return FITLINE_OK;
}

fitline_status fl_absorber_prepare(fl_absorber *a, fitline_model *model, fitline_error *error) {
    fl_level_graph *graph = a->graph;
    const fitline_run *run = &a->request->options->run;
    bool is_lone = graph->factor_count == 1;
    FL_TRY(require_rows(a, error));
    FL_TRY(create_design(a, error));
    size_t responses = a->moments->schema.response_count;
    a->between_norms = fl_vector(&a->arena, responses);
    a->sums = (fl_column_sums){.graph = graph,
                               .reading = &a->design_reading,
                               .data = a->request->data,
                               .run = run,
                               .weight_exponent = weight_exponent_for(&a->moments->sums),
                               .table = fl_level_table_for(&model->arena, &a->design, responses + !is_lone,
                                                           graph->level_count, is_lone),
                               .arena = &a->arena};
    if (a->arena.failed || model->arena.failed)
        return fl_no_memory(error);
    FL_TRY(fl_level_table_allocate(is_lone ? &model->arena : &a->arena, &a->sums.table, error));
    return prepare_projection(a, model, error);
}

fitline_status fl_absorber_keep_rows(fl_absorber *a, fitline_model *model, fitline_error *error) {
    FL_TRY(fl_peel_levels(a->graph, a->request->options->keep_singletons, error));
    a->reading.omitted = a->graph->is_omitted ? a->graph->codes : NULL;
    FL_TRY(gather(a, error));
    fl_warnings_add_all(&model->warnings, &a->moments->warnings); /* of spellings, which the sums settle */
    FL_TRY(fl_absorber_prepare(a, model, error));
    return fl_design_reading_create(&a->arena, &a->design, &a->reading, &a->design_reading, error);
}

fitline_status fl_absorber_peel_again(fl_absorber *a, fitline_model *model, fitline_error *error) {
    FL_TRY(fl_peel_levels(a->graph, a->request->options->keep_singletons, error));
    return prepare_projection(a, model, error);
}

fitline_status fl_fit_absorbed(const fl_fit_request *request, fitline_model *model, fitline_error *error) {
    fl_absorber *a;
    FL_TRY(fl_absorber_create(request, NULL, model, &a, error));
    FL_TRY(fl_absorber_keep_rows(a, model, error));
    fl_free_cells(&a->graph->cells);
    a->reading.coded_keys |= FL_CLUSTER_KEYS;
    FL_TRY(fl_sum_columns(&a->sums, error));
    FL_TRY(fl_add_singleton_rows(&a->sums, NULL, NULL, error));
    FL_TRY(
        fl_absorber_solve(a, &a->moments->sums, 0, &model->arena, &model->solution, &model->warnings, error));
    return fl_absorber_finish(a, model, error);
}
