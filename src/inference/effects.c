/* Average marginal effects: a slope for each number, and for each level its difference from the baseline. */
#include "base/unicode.h"
#include "inference/inference.h"
#include "inference/margins.h"

static const fl_level_list *levels_of(const fl_margins *margins, const fl_regressor *factor) {
    return &margins->pass.reading.design.coding.levels[factor->factor];
}

static fitline_status ask_for_margins(fl_margins *margins, fitline_error *error) {
    const fl_regressors *all = &margins->regressors;
    for (const fl_regressor *regressor = all->items; regressor < all->items + all->count; regressor++) {
        if (regressor->factor == FL_NONE)
            FL_TRY(fl_add_slope(margins, regressor, error));
        for (size_t place = 0; regressor->factor != FL_NONE && place < levels_of(margins, regressor)->count;
             place++)
            FL_TRY(fl_add_mean_of_level(margins, regressor, place, error));
    }
    return FITLINE_OK;
}

/* The margins of a regressor start at `first`. */
static fitline_status estimate_effect(fitline_model *model, const fl_margins *margins, size_t first,
                                      size_t index, fitline_coefficient *effect, fitline_error *error) {
    const fl_regressor *regressor = margins->margins[index].regressor;
    bool is_number = regressor->factor == FL_NONE;
    FL_TRY(
        fl_estimate_margin(margins, index, is_number ? FL_NONE : first + regressor->baseline, effect, error));
    effect->term = is_number ? fl_arena_string(&model->arena, regressor->name)
                             : fl_arena_format(&model->arena, "%s[%s]", regressor->name,
                                               levels_of(margins, regressor)->names[index - first]);
    return fl_arena_status(&model->arena, error);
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

fitline_status fl_find_effects(fl_arena *scratch, fitline_model *model, fl_row_source source,
                               fitline_error *error) {
    fl_margins margins;
    FL_TRY(fl_margins_open(&margins, scratch, source, error));
    FL_TRY(ask_for_margins(&margins, error));
    FL_TRY(fl_margins_find(&margins, error));
    fitline_summary *summary = &model->summaries[source.response];
    fitline_coefficient *effects = FL_NEW(&model->arena, fitline_coefficient, margins.count);
    FL_TRY(fl_arena_status(&model->arena, error));
    summary->effects = effects;
    for (size_t i = 1, first = 1; i < margins.count; i++) {
        const fl_margin *margin = &margins.margins[i];
        first = margin->regressor == margins.margins[first].regressor ? first : i;
        if (margin->is_slope || i != first + margin->regressor->baseline)
            FL_TRY(estimate_effect(model, &margins, first, i, &effects[summary->effect_count++], error));
    }
    explain_gaps(model, summary);
    return FITLINE_OK;
}
