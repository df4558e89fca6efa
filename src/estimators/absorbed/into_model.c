/* Copies what a model keeps of the absorbed levels. */
#include <string.h>

#include "base/vectors.h"
#include "estimators/absorbed/absorber.h"

static void copy_levels(const fl_absorber *a, fitline_model *model) {
    const fl_level_graph *graph = a->graph;
    fl_arena *arena = &model->arena;
    const char **names = fl_arena_scratch(arena, graph->level_count, sizeof *names);
    fl_level_list *lists = FL_NEW(arena, fl_level_list, graph->factor_count);
    bool *is_omitted = graph->is_omitted ? FL_NEW(arena, bool, graph->level_count) : NULL;
    for (size_t f = 0; f < graph->factor_count && !arena->failed; f++) {
        const fl_graph_factor *factor = &graph->factors[f];
        const fl_name *known = fl_levels_names(a->moments->schema.keys[FL_ABSORBED_KEY + f].levels);
        size_t bytes = 0;
        for (size_t level = 0; level < factor->count; level++)
            bytes += known[factor->codes[level]].size + 1;
        char *text = fl_arena_scratch(arena, bytes, 1);
        lists[f] = (fl_level_list){names + factor->first, factor->count};
        for (size_t level = 0; level < factor->count && text; level++) {
            const fl_name *name = &known[factor->codes[level]];
            lists[f].names[level] = memcpy(text, name->text, name->size + 1);
            text += name->size + 1;
        }
    }
    fl_coding *coding = &model->solution.coding;
    coding->absorbed = (fl_level_list){names, graph->level_count};
    coding->absorbed_factors = lists;
    coding->is_omitted = is_omitted ? memcpy(is_omitted, graph->is_omitted, graph->level_count) : NULL;
}

/* A lone factor's table has the levels' weights. One that has none has no effect. */
static void describe_lone_factor(const fl_absorber *a, fitline_model *model) {
    fl_absorbed *absorbed = &model->absorbed;
    size_t count = a->graph->level_count;
    double scale = ldexp(1, a->sums.weight_exponent / 2);
    absorbed->mean_errors = fl_arena_scratch(&model->arena, count, sizeof(double));
    absorbed->null_vector = a->graph->is_omitted ? fl_vector(&model->arena, count) : NULL;
    for (size_t level = 0; level < count && !model->arena.failed; level++) {
        double weight = fl_level_record(&absorbed->projections, level).hi[0];
        absorbed->mean_errors[level] = weight > 0 ? scale / sqrt(weight) : 0;
        if (absorbed->null_vector)
            absorbed->null_vector[level] = weight > 0 ? 0 : NAN;
    }
}

static void take_null_vector(fitline_model *model) {
    fl_absorbed *absorbed = &model->absorbed;
    const fl_level_table *table = &absorbed->projections;
    absorbed->null_vector = fl_arena_scratch(&model->arena, table->level_count, sizeof(double));
    for (size_t level = 0; level < table->level_count && absorbed->null_vector; level++)
        absorbed->null_vector[level] = fl_level_record(table, level).hi[fl_null_slot(table)];
}

fitline_status fl_absorber_finish(fl_absorber *a, fitline_model *model, fitline_error *error) {
    const fl_level_graph *graph = a->graph;
    fl_absorbed *absorbed = &model->absorbed;
    fl_finish_effects(&a->projection);
    absorbed->projections = a->projection.effects;
    absorbed->singletons = graph->omitted_rows;
    absorbed->components = (int64_t)graph->component_count;
    absorbed->redundant = (int64_t)graph->redundant;
    absorbed->nested_factors = a->sums.nested_factors;
    absorbed->stopped_short = !a->is_converged;
    absorbed->fit_reading = a->request->data ? &a->reading : NULL;
    absorbed->fit_codes = a->request->data ? graph->codes : NULL;
    copy_levels(a, model);
    if (graph->factor_count == 1)
        describe_lone_factor(a, model);
    else
        take_null_vector(model);
    FL_TRY(fl_arena_status(&model->arena, error));
    if (absorbed->stopped_short)
        fl_warn(&model->warnings,
                "the solver stopped short of the absorbed effects, so the estimates are not exact; "
                "the factors link their levels too weakly");
    return fl_describe_absorbed(model, &a->moments->schema, error);
}
