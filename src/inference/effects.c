/* Average marginal effects: a slope for each number, and for each level its difference from the baseline. */
#include "base/unicode.h"
#include "inference/inference.h"
#include "inference/margins.h"
#include "platform/progress.h"

/* Each level that is supposed takes as long as predicting all the rows. */
enum { MOST_SUPPOSED_LEVELS = 10 };

static const fl_level_list *levels_of(const fl_margins *margins, const fl_regressor *factor) {
    return &margins->pass.reading.design.coding.levels[factor->factor];
}

/* Only the baseline and one other level are then worked out from the rows. */
static bool has_stand_in(const fl_margins *margins, const fl_regressor *regressor) {
    return regressor->factor != FL_NONE && levels_of(margins, regressor)->count > MOST_SUPPOSED_LEVELS &&
           fl_levels_are_alike(margins, regressor);
}

/* Gives the number of effects. A factor's margins are its baseline's, and then those of its other levels. */
static fitline_status ask_for_margins(fl_margins *margins, size_t *count, fitline_error *error) {
    const fl_regressors *all = &margins->regressors;
    for (const fl_regressor *regressor = all->items; regressor < all->items + all->count; regressor++) {
        if (regressor->factor == FL_NONE) {
            FL_TRY(fl_add_slope(margins, regressor, error));
            ++*count;
            continue;
        }
        size_t others = levels_of(margins, regressor)->count - 1;
        bool stands_in = has_stand_in(margins, regressor);
        FL_TRY(fl_add_mean_of_level(margins, regressor, regressor->baseline, error));
        for (size_t i = 0; i < (stands_in ? 1 : others); i++)
            FL_TRY(fl_add_mean_of_level(margins, regressor, i + (i >= regressor->baseline), error));
        margins->multiplies_out |= stands_in;
        *count += others;
    }
    return FITLINE_OK;
}

/* Those of the regressor whose margins start at `*index`, which it moves past them. */
static fitline_status estimate_effects(fitline_model *model, const fl_margins *margins, size_t *index,
                                       fitline_coefficient **next, fitline_error *error) {
    size_t first = (*index)++;
    const fl_regressor *regressor = margins->margins[first].regressor;
    if (regressor->factor == FL_NONE) {
        FL_TRY(fl_estimate_margin(margins, first, FL_NONE, *next, error));
        (*next)++->term = fl_arena_string(&model->arena, regressor->name);
        return FITLINE_OK;
    }
    const fl_level_list *levels = levels_of(margins, regressor);
    bool stands_in = has_stand_in(margins, regressor);
    for (size_t place = 0; place < levels->count; place++) {
        if (place == regressor->baseline)
            continue;
        FL_TRY(fl_estimate_other_level(margins, stands_in ? *index : (*index)++, first, place, *next, error));
        (*next)++->term = fl_arena_format(&model->arena, "%s[%s]", regressor->name, levels->names[place]);
        FL_TRY(fl_check_cancelled(margins->pass.source.run, error));
    }
    *index += stands_in;
    return FITLINE_OK;
}

static void explain_gaps(fitline_model *model, const fitline_summary *summary) {
    for (size_t i = 0; i < summary->effect_count; i++)
        if (isnan(summary->effects[i].estimate)) {
            fl_warn(
                &model->warnings,
                "an effect has no value, first that of %s, as it rests on a term that was not estimated or "
                "is not finite on some row",
                fl_show(summary->effects[i].term).text);
            return;
        }
}

static fitline_status list_effects(fitline_model *model, const fl_margins *margins, size_t count,
                                   fitline_error *error) {
    fitline_summary *summary = &model->summaries[margins->pass.source.response];
    fitline_coefficient *next = FL_NEW(&model->arena, fitline_coefficient, count + 1);
    FL_TRY(fl_arena_status(&model->arena, error));
    summary->effects = next;
    for (size_t index = 1; index < margins->count;)
        FL_TRY(estimate_effects(model, margins, &index, &next, error));
    FL_TRY(fl_arena_status(&model->arena, error));
    summary->effect_count = count;
    explain_gaps(model, summary);
    return FITLINE_OK;
}

fitline_status fl_find_effects(fl_arena *scratch, fitline_model *model, fl_row_source source,
                               fitline_error *error) {
    size_t responses = model->solution.response_count, count = 0;
    fl_margins margins = {0};
    for (source.response = 0; source.response < responses; source.response++) {
        if (!margins.multiplies_out) {
            count = 0;
            fl_arena_free(scratch);
            FL_TRY(fl_margins_open(&margins, scratch, source, error));
            margins.multiplies_out = responses > 1 && fl_margins_are_linear(&margins);
            FL_TRY(ask_for_margins(&margins, &count, error));
            FL_TRY(fl_margins_find(&margins, error));
        }
        margins.pass.source.response = source.response;
        FL_TRY(list_effects(model, &margins, count, error));
    }
    return FITLINE_OK;
}
