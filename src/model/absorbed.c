#include "model/model.h"

/* The entries of the null vector are of size 1, and far more exact than this. */
static const double NULL_NOISE = 1e-6;

fitline_status fl_describe_absorbed(fitline_model *model, const fl_schema *schema, fitline_error *error) {
    const fl_coding *coding = &model->solution.coding;
    fitline_absorbed *factors = FL_NEW(&model->arena, fitline_absorbed, schema->absorbed_count);
    fl_text label = {0};
    for (size_t f = 0; f < schema->absorbed_count && factors; f++) {
        factors[f].term = fl_arena_string(&model->arena, schema->keys[FL_ABSORBED_KEY + f].label);
        fl_text_format(&label, "%s%s", f ? " + " : "", schema->keys[FL_ABSORBED_KEY + f].label);
        size_t first = fl_first_level(coding, f), count = coding->absorbed_factors[f].count;
        factors[f].levels = (int64_t)count;
        for (size_t level = first; coding->is_omitted && level < first + count; level++)
            factors[f].levels -= coding->is_omitted[level];
    }
    model->absorbed.label = fl_text_finish(&label, &model->arena);
    model->absorbed.factors = factors;
    model->absorbed.factor_count = schema->absorbed_count;
    return fl_arena_status(&model->arena, error);
}

fitline_status fl_find_absorbed_effects(fitline_model *model, const fitline_run *run, fitline_error *error) {
    const fl_solution *solution = &model->solution;
    fl_absorbed *absorbed = &model->absorbed;
    size_t responses = solution->response_count, first = fl_design_width_of(solution),
           width = first + responses;
    absorbed->stride = fl_round_up(fl_absorbed_count(model), FL_MAX_LANES);
    absorbed->effects = fl_dd_array_create(&model->arena, responses * absorbed->stride);
    fl_dd_array rows = fl_dd_array_create(&model->arena, responses * width);
    FL_TRY(fl_arena_status(&model->arena, error));
    for (size_t r = 0; r < responses; r++) {
        for (size_t k = 0; k < solution->column_count; k++)
            fl_dd_set(rows, r * width + k, fl_dd_negate(fl_dd_get(solution->responses[r].coefficients, k)));
        rows.hi[r * width + first + r] = 1;
    }
    fl_level_combinations wanted = {rows, responses, width, absorbed->effects, absorbed->stride};
    return fl_combine_level_columns(&absorbed->projections, &wanted, run, error);
}

int64_t fl_absorbed_coefficients(const fl_absorbed *absorbed, bool is_for_clusters) {
    int64_t count = absorbed->factor_count > 0;
    for (size_t f = 0; f < absorbed->factor_count; f++)
        count += is_for_clusters && absorbed->nested_factors >> f & 1 ? 0 : absorbed->factors[f].levels - 1;
    return count;
}

bool fl_is_determined(const fl_absorbed *absorbed, const fl_design_rows *rows, size_t row) {
    double sum = 0;
    for (size_t f = 0; absorbed->null_vector && f < absorbed->factor_count; f++)
        sum += absorbed->null_vector[fl_absorbed_levels(rows, f)[row]];
    return fabs(sum) <= NULL_NOISE;
}

void fl_model_end_fit(fitline_model *model) {
    fl_absorbed *absorbed = &model->absorbed;
    fl_owner_destroy(absorbed->fit_owner);
    absorbed->fit_owner = NULL;
    absorbed->fit_reading = NULL;
    absorbed->fit_codes = NULL;
}

static void end_fit(void *model) {
    fl_model_end_fit(model);
}

void fl_model_begin_fit(fitline_model *model, void *owner) {
    model->absorbed.fit_owner = owner;
    fl_arena_defer(&model->arena, end_fit, model);
}

/* Turns the number of a level, counted in the formula's order, into its place within its factor. */
static size_t find_factor(const fl_coding *coding, size_t *level) {
    size_t f = 0;
    while (*level >= coding->absorbed_factors[f].count)
        *level -= coding->absorbed_factors[f++].count;
    return f;
}

const char *fitline_model_effect_factor(const fitline_model *model, size_t level) {
    if (level >= fl_absorbed_count(model))
        return NULL;
    return model->absorbed.factors[find_factor(&model->solution.coding, &level)].term;
}

const char *fitline_model_effect(const fitline_model *model, size_t response, size_t level, double *effect) {
    const fl_coding *coding = &model->solution.coding;
    if (response >= model->solution.response_count || level >= fl_absorbed_count(model))
        return NULL;
    size_t f = find_factor(coding, &level);
    level += fl_first_level(coding, f);
    bool has_none = model->absorbed.null_vector && isnan(model->absorbed.null_vector[level]);
    *effect = has_none ? NAN : fl_effects_of(model, response).hi[level];
    return coding->absorbed.names[level];
}
