/* Binds a formula to a table and gathers it, again if that shows a column to be of another kind. */
#include "base/unicode.h"
#include "formula/compared_texts.h"
#include "formula/design_matrix.h"
#include "moments/cluster_sums.h"
#include "moments/level_merging.h"
#include "moments/moments.h"
#include "moments/precision.h"

static fl_bound_moments *create(void) {
    fl_bound_moments *moments = fl_owner_create(sizeof *moments);
    if (moments)
        moments->warnings.arena = &moments->arena;
    return moments;
}

static fitline_status clear(const fl_schema *terms, bool has_working_weights, fl_bound_moments *moments,
                            fitline_error *error) {
    FL_TRY(fl_basis_create(&moments->arena, terms, has_working_weights, &moments->basis, error));
    fl_sums_init(&moments->sums, &moments->arena, &moments->basis, true);
    return fl_arena_status(&moments->arena, error);
}

fitline_status fl_moments_clear(const fl_schema *terms, fl_bound_moments *moments, fitline_error *error) {
    return clear(terms, false, moments, error);
}

/* Under a family, moments serve only to show the levels and the polynomials. NULL when memory runs out. */
static const fl_schema *summed_terms(fl_bound_moments *moments) {
    const fl_schema *schema = &moments->schema;
    return schema->spec.response_form == FL_LINEAR_RESPONSE ? schema
                                                            : fl_coded_terms(&moments->arena, schema, 0);
}

fitline_status fl_moments_bind(const fl_spec *wanted, const fitline_data *data, fl_bound_moments **out,
                               fitline_error *error) {
    *out = NULL;
    fl_bound_moments *moments = create();
    if (!moments)
        return fl_no_memory(error);
    fitline_status status = fl_schema_create(&moments->arena, wanted, data, &moments->schema, error);
    fl_schema_join_instruments(&moments->schema);
    if (status == FITLINE_OK) {
        const fl_schema *terms = summed_terms(moments);
        status = terms ? fl_moments_clear(terms, moments, error) : fl_no_memory(error);
    }
    return fl_owner_hand_over(status, moments, out);
}

static bool has_settled_kinds(const fl_moments_request *request) {
    return request->wanted->column_count > 0;
}

fitline_status fl_require_learnt(const fl_schema *schema, fitline_error *error) {
    if (schema->is_unlearnt)
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "the formula needs the %s, which each piece would take from its own rows, so their "
            "moments could not be merged; give the numbers, as in scale(x, 40, 12), cut(x, c(0, 18, "
            "65)) or ns(x, knots = c(30, 50), Boundary.knots = c(18, 90))",
            fl_show(schema->statistics->label).text);
    return FITLINE_OK;
}

fitline_status fl_moments_sum(fl_moments_request *request, const fl_schema *terms, fl_bound_moments *moments,
                              fitline_error *error) {
    fl_arena *arena = &moments->arena;
    fl_reading reading;
    FL_TRY(fl_require_learnt(terms, error));
    FL_TRY(clear(terms, request->reweighting != NULL, moments, error));
    if (request->may_round && fl_table_is_worth_rounding(&moments->basis, request->data->rows))
        moments->sums.is_exact = moments->sums.has_low_words = false;
    if (request->reading) {
        reading = *request->reading;
    } else {
        FL_TRY(fl_reading_create(arena, &moments->schema, request->data, FL_FOR_FITTING,
                                 has_settled_kinds(request), request->run, &reading, error));
        if (request->keeps_clusters && fl_suits_cluster_sums(&moments->basis, request->data->rows)) {
            moments->sums.clusters = fl_cluster_sums_create(arena, &moments->basis, NULL);
            reading.coded_keys = FL_CLUSTER_KEYS;
        } else {
            fl_reading_skip_keys(&reading);
        }
    }
    fl_gather gather = {.source = fl_gather_source_of(&reading, request->data, request->run),
                        .plan = request->pools_folds ? NULL : &request->plan,
                        .reweighting = request->reweighting,
                        .total = &moments->sums};
    gather.source.pass.warnings = &moments->warnings;
    request->plan.place = reading.field_count;
    if (request->plan.column)
        fl_pass_add_field(arena, &gather.source.pass, &request->plan.field);
    FL_TRY(fl_arena_status(arena, error));
    fitline_status status = fl_gather_run(&gather, error);
    if (status == FITLINE_NO_MEMORY && moments->sums.clusters && moments->sums.clusters->has_ended_pass) {
        request->keeps_clusters = false;
        request->was_retyped = true;
        return FITLINE_OK;
    }
    FL_TRY(status);
    moments->folds = gather.folds;
    request->was_retyped = gather.source.pass.was_retyped;
    if (request->was_retyped)
        return FITLINE_OK;
    return fl_merge_spellings(&moments->schema, (fl_sums_list){&moments->sums, 1},
                              (fl_sums_list){moments->folds.sums, moments->folds.count}, &moments->warnings,
                              error);
}

static fitline_status read_once(fl_moments_request *request, fl_bound_moments *moments,
                                fitline_error *error) {
    fitline_data view;
    const fitline_data *data = has_settled_kinds(request) ? NULL : request->data;
    if (request->plan.column) {
        FL_TRY(
            fl_fold_plan_bind(&moments->arena, &request->plan, request->wanted, request->data, &view, error));
        data = &view;
    }
    FL_TRY(fl_schema_create(&moments->arena, request->wanted, data, &moments->schema, error));
    fl_schema_join_instruments(&moments->schema);
    const fl_schema *terms = summed_terms(moments);
    if (!terms)
        return fl_no_memory(error);
    FL_TRY(request->fill ? request->fill(request, moments, error)
                         : fl_moments_sum(request, terms, moments, error));
    if (request->was_retyped)
        return FITLINE_OK;
    return fl_review_aliases(&moments->schema, request->data, &moments->warnings, &request->was_retyped,
                             error);
}

fitline_status fl_moments_read(fl_moments_request *request, fl_bound_moments **out, fitline_error *error) {
    *out = NULL;
    /* A column only ever turns from numbers to text, or has its spellings settled, so this ends. */
    for (;;) {
        fl_bound_moments *moments = create();
        if (!moments)
            return fl_no_memory(error);
        request->was_retyped = false;
        fitline_status status = read_once(request, moments, error);
        if (!request->was_retyped || status != FITLINE_OK)
            return fl_owner_hand_over(status, moments, out);
        fl_owner_destroy(moments);
    }
}

fitline_status fl_moments_gather(const fl_spec *wanted, fitline_data *data, const fitline_run *run,
                                 bool may_round, fl_bound_moments **out, fitline_error *error) {
    fl_moments_request request = {.wanted = wanted, .data = data, .run = run, .may_round = may_round};
    return fl_moments_read(&request, out, error);
}
