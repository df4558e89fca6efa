#include "model/model.h"

#include "base/digits.h"

fitline_model *fl_model_create(const fl_estimator *estimator, double level) {
    fitline_model *model = fl_owner_create(sizeof *model);
    if (model) {
        model->estimator = estimator;
        model->level = level;
        model->warnings.arena = &model->arena;
        model->errors = FITLINE_CLASSICAL;
    }
    return model;
}

void fl_model_begin_estimates(fitline_model *model) {
    for (size_t r = 0; r < model->solution.response_count; r++) {
        fitline_estimate *statistics = &model->solution.responses[r].statistics;
        *statistics = (fitline_estimate){.method = model->estimator->name, .converged = true};
        if (model->solution.family) {
            statistics->family = model->solution.family->name;
            statistics->link = fl_link_name(model->solution.link);
        }
        for (const fl_statistic_key *key = fl_estimate_keys; key->key; key++)
            *fl_estimate_statistic(statistics, key) = NAN;
    }
}

fitline_status fl_model_require_response(const fitline_model *model, size_t response, fitline_error *error) {
    if (!model || response >= model->solution.response_count)
        return fl_fail(error, FITLINE_BAD_CALL, "this needs a model, and the index of one of its responses");
    if (model->groups)
        return fl_fail(error, FITLINE_BAD_CALL, "this needs the model of one group, not of them all");
    return FITLINE_OK;
}

fitline_status fl_model_require_covariance(const fitline_model *model, fitline_error *error) {
    FL_TRY(fl_estimator_require(model->estimator, FL_STANDARD_ERRORS, error));
    if (model->groups) /* the rest is for each group's model to say */
        return FITLINE_OK;
    bool lacks_classes = fl_is_multinomial(model->solution.family) && !model->solution.class_meat.matrix.hi;
    if (model->solution.responses->std_errors || lacks_classes)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "an interval needs the covariance, which was not saved with this model; fit it again");
    if (!model->solution.inverse_factor.hi)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "there are no intervals, as the data did not tell all the parameters apart");
    return FITLINE_OK;
}

fitline_status fl_model_require_interval(const fitline_model *model, fitline_interval interval,
                                         fitline_error *error) {
    if (interval == FITLINE_NO_INTERVAL)
        return FITLINE_OK;
    FL_TRY(fl_model_require_covariance(model, error));
    if (interval == FITLINE_PREDICTION)
        FL_TRY(fl_estimator_require(model->estimator, FL_PREDICTION_INTERVALS, error));
    if (model->absorbed.factor_count > 1)
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "there are no intervals with several absorbed factors, as the covariance of their effects is "
            "not known; absorb only the largest, and add the others as terms");
    return FITLINE_OK;
}

fl_dd_array fl_model_fitted(const fitline_model *model, size_t response, fl_design_reader *reader,
                            const fl_design_rows *rows) {
    fl_dd_array fitted = fl_design_rows_times(reader, model->solution.responses[response].coefficients);
    for (size_t f = 0; f < rows->absorbed_count; f++)
        for (size_t row = 0; row < rows->rows->count; row++) {
            fl_dd effect = fl_dd_get(fl_effects_of(model, response), fl_absorbed_levels(rows, f)[row]);
            fl_dd_set(fitted, row, fl_dd_add(fl_dd_get(fitted, row), effect));
        }
    return fitted;
}

void fitline_model_destroy(fitline_model *model) {
    fl_owner_destroy(model);
}

size_t fitline_model_response_count(const fitline_model *model) {
    return model->solution.response_count;
}

const fitline_summary *fitline_model_summary(const fitline_model *model, size_t response) {
    return response < model->solution.response_count ? &model->summaries[response] : NULL;
}

const fitline_estimate *fitline_model_estimate(const fitline_model *model, size_t response) {
    bool has_one = response < model->solution.response_count && model->solution.responses->statistics.method;
    return has_one ? &model->solution.responses[response].statistics : NULL;
}

const char *fitline_model_warning(const fitline_model *model, size_t index) {
    return index < model->warnings.count ? model->warnings.entries[index].text : NULL;
}

const char *fl_errors_name(fitline_errors errors) {
    static const char *const names[] = {"default", "classical", "hc0", "hc1", "hc2", "hc3", "newey-west"};
    return names[errors];
}

fitline_status fl_check_level(double *level, fitline_error *error) {
    *level = *level == 0 ? 0.95 : *level;
    if (*level > 0 && *level < 1)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_CALL, "the level is %s; it must lie between 0 and 1, as 0.95 does",
                   fl_show_number(*level, 0).text);
}

/* During the fit its own schema serves, which knows every level already. */
static fitline_status bind(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                           unsigned uses, const fitline_run *run, fl_model_reading *out,
                           fitline_error *error) {
    const fl_reading *own = model->absorbed.fit_reading;
    if (!own) {
        FL_TRY(fl_schema_create(arena, &model->spec, NULL, &out->schema, error));
        return fl_reading_create(arena, &out->schema, data, uses, true, run, &out->reading, error);
    }
    out->schema = *own->schema;
    fl_schema_part_instruments(&out->schema);
    out->reading = *own;
    out->reading.schema = &out->schema;
    return FITLINE_OK;
}

static fitline_status omit_levels(fl_arena *arena, const fl_coding *coding, fl_model_reading *out,
                                  fitline_error *error) {
    const fl_schema *schema = &out->schema;
    fl_absorbed_codes *codes = FL_NEW(arena, fl_absorbed_codes, schema->absorbed_count);
    for (size_t f = 0; f < schema->absorbed_count && !arena->failed; f++) {
        uint32_t *levels = out->design_reading.places[schema->factor_count + f];
        size_t count = out->design_reading.code_counts[schema->factor_count + f];
        bool *is_omitted = FL_NEW(arena, bool, count);
        for (size_t code = 0; code < count && is_omitted; code++)
            is_omitted[code] = levels[code] != FL_NO_LEVEL && coding->is_omitted[levels[code]];
        codes[f] = (fl_absorbed_codes){levels, is_omitted, count};
    }
    out->reading.omitted = codes;
    return fl_arena_status(arena, error);
}

fitline_status fl_model_reading_create(fl_arena *arena, const fitline_model *model, const fitline_data *data,
                                       unsigned uses, const fitline_run *run, fl_model_reading *out,
                                       fitline_error *error) {
    FL_TRY(fl_model_require_response(model, 0, error));
    FL_TRY(bind(arena, model, data, uses & ~(unsigned)FL_WITH_INSTRUMENT_COLUMNS, run, out, error));
    if (uses & FL_WITH_INSTRUMENT_COLUMNS)
        fl_schema_join_instruments(&out->schema);
    FL_TRY(fl_design_create(arena, &out->schema, model->solution.coding, &out->design, error));
    out->design.absorbed_codes = model->absorbed.fit_codes;
    out->reading.coded_keys = FL_ABSORBED_KEYS;
    FL_TRY(fl_design_reading_create(arena, &out->design, &out->reading, &out->design_reading, error));
    out->design_reading.point = model->solution.responses->coefficients.hi;
    bool omits = model->solution.coding.is_omitted && (uses & FL_RESPONDS) && !out->reading.omitted;
    return omits ? omit_levels(arena, &model->solution.coding, out, error) : FITLINE_OK;
}
