/* Checks what a fit is asked for. */
#include <string.h>

#include "base/spelling.h"
#include "base/unicode.h"
#include "estimators/least_squares/least_squares.h"
#include "estimators/table.h"
#include "fit/fit.h"
#include "formula/learn.h"
#include "options/copy.h"

static fitline_status check_errors(fitline_inference_options *o, fitline_spelling spelling,
                                   fitline_error *error) {
    if ((unsigned)o->errors > FITLINE_NEWEY_WEST)
        return fl_fail(error, FITLINE_BAD_CALL, "the kind of standard errors is not one of fitline_errors");
    if ((unsigned)o->anova_type > FITLINE_ANOVA_TYPE_3)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the type of sums of squares is not one of fitline_anova_type");
    if (o->errors == FITLINE_DEFAULT_ERRORS)
        o->errors = o->clusters[0] ? FITLINE_HC1 : FITLINE_CLASSICAL;
    if (o->clusters[1] && (!o->clusters[0] || strcmp(o->clusters[0], o->clusters[1]) == 0))
        return fl_fail(error, FITLINE_BAD_CALL, "two-way clusters need two different columns");
    if (o->clusters[0] && o->errors != FITLINE_HC0 && o->errors != FITLINE_HC1)
        return fl_fail(error, FITLINE_BAD_CALL, "%s does not combine with %s; use hc1 or hc0",
                       FL_OPTION(spelling, "cluster"),
                       FL_OPTION_AS(spelling, "se", fl_errors_name(o->errors)));
    if (o->fixed_lags && o->errors != FITLINE_NEWEY_WEST)
        return fl_fail(error, FITLINE_BAD_CALL, "%s needs %s", FL_OPTION(spelling, "lags"),
                       FL_OPTION_AS(spelling, "se", "newey-west"));
    if (o->fixed_lags && o->lags < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the lags must be 0 or more");
    return FITLINE_OK;
}

fitline_status fl_check_explanation(const fl_plan *plan, bool has_sections, const char *by,
                                    fitline_error *error) {
    fitline_spelling spelling = plan->options.run.spelling;
    if (!plan->options.inference.explain)
        return FITLINE_OK;
    if (plan->estimator != fl_find_estimator(NULL) || has_sections)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "%s works out the normal equations, which only plain least squares solves",
                       FL_OPTION(spelling, "explain"));
    if (by)
        return fl_fail(error, FITLINE_BAD_CALL, "%s works out one fit; pick a group with %s in place of %s",
                       FL_OPTION(spelling, "explain"), FL_OPTION(spelling, "where"),
                       FL_OPTION(spelling, "by"));
    return FITLINE_OK;
}

static fitline_status check_features(const fl_plan *plan, fitline_error *error) {
    const fitline_inference_options *o = &plan->options.inference;
    const bool is_wanted[FL_FEATURE_COUNT] = {
        [FL_STANDARD_ERRORS] = o->errors != FITLINE_CLASSICAL || o->test || o->covariance,
        [FL_LEVERAGE_CORRECTIONS] = o->errors == FITLINE_HC2 || o->errors == FITLINE_HC3,
        [FL_ANOVA] = o->anova,
        [FL_DIAGNOSTICS] = o->diagnostics,
        [FL_ABSORBING] = plan->outline.absorbs};
    for (fl_feature feature = 0; feature < FL_FEATURE_COUNT; feature++)
        if (is_wanted[feature])
            FL_TRY(fl_estimator_require(plan->estimator, feature, error));
    return FITLINE_OK;
}

fitline_status fl_plan_instruments(fl_plan *plan, fitline_error *error) {
    if (plan->estimator != &fl_least_squares)
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "%s takes no instruments: putting fitted values in a term's place is consistent only under "
            "least squares",
            plan->estimator->title);
    plan->estimator = &fl_two_stage;
    return check_features(plan, error);
}

static fitline_status check_sections(fl_plan *plan, fitline_error *error) {
    if (plan->options.keep_singletons && plan->spec.formula && !plan->outline.absorbs)
        return fl_fail(error, FITLINE_BAD_CALL, "%s needs absorbed factors, as in y ~ x | firm",
                       FL_OPTION(plan->options.run.spelling, "keep-singletons"));
    if (plan->outline.absorbs && plan->estimator->has_family && plan->options.inference.anova)
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "with absorbed factors, each model of an analysis of deviance would leave out other rows; use %s",
            FL_OPTION(plan->options.run.spelling, "test"));
    return plan->outline.has_instruments ? fl_plan_instruments(plan, error) : check_features(plan, error);
}

static fitline_status check_family(fl_plan *plan, fitline_error *error) {
    const fitline_fit_options *o = &plan->options;
    const fl_glm_family *family = fl_find_family(o->method.family);
    fl_link link;
    if (!family && (o->method.link || o->inference.ratios))
        return fl_fail(error, FITLINE_BAD_CALL, "a link and ratios need %s",
                       FL_OPTION(o->run.spelling, "family"));
    if (!family)
        return FITLINE_OK;
    plan->spec.response_form = family->form;
    if (o->inference.ratios && fl_find_link(o->method.link, &link) && !fl_ratio_name(family, link))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "under the %s link exp(coefficient) is no ratio, so leave out %s", o->method.link,
                       FL_OPTION(o->run.spelling, "ratios"));
    if (fl_is_multinomial(family) &&
        (o->inference.errors == FITLINE_HC2 || o->inference.errors == FITLINE_HC3))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "HC2 and HC3 divide a residual by 1 - leverage, and a row of a multinomial has no one "
                       "leverage, but a matrix over its classes; use hc1");
    return FITLINE_OK;
}

fitline_status fl_plan_fit(const char *formula, const fitline_fit_options *options, fl_plan *plan,
                           fitline_error *error) {
    *plan = (fl_plan){.options = options ? *options : (fitline_fit_options){0}};
    fitline_fit_options *o = &plan->options;
    plan->spec = (fl_spec){.formula = formula,
                           .weights = o->weights,
                           .where = o->where,
                           .by = o->by,
                           .panel = o->panel,
                           .folds = o->by ? o->method.fold_column : NULL,
                           .clusters = {o->inference.clusters[0], o->inference.clusters[1]}};
    FL_TRY(fl_outline_formula(formula, &plan->outline, error));
    plan->estimator = fl_choose_estimator(&o->method);
    if (!plan->estimator && o->method.family)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a family sets the loss, so it goes with no method but a penalty");
    if (!plan->estimator)
        return fl_fail(error, FITLINE_BAD_CALL, "there is no method '%s'", fl_show(o->method.name).text);
    if (plan->estimator->check)
        FL_TRY(plan->estimator->check(plan->estimator, &o->method, error));
    FL_TRY(check_family(plan, error));
    FL_TRY(check_errors(&o->inference, o->run.spelling, error));
    FL_TRY(fl_check_level(&o->level, error));
    FL_TRY(fl_check_explanation(plan, plan->outline.absorbs || plan->outline.has_instruments, o->by, error));
    return check_sections(plan, error);
}

bool fl_plan_needs_rows(const fl_plan *plan) {
    return plan->estimator->fit != fl_least_squares.fit || fl_needs_rows(&plan->options.inference) ||
           plan->outline.absorbs || fl_spec_may_learn(&plan->spec);
}

fitline_status fl_plan_keep_rows(const fl_plan *plan, fitline_data *data, fitline_error *error) {
    return fl_plan_needs_rows(plan) ? fl_data_keep(data, &plan->options.run, error) : FITLINE_OK;
}

fitline_status fl_plan_for_data(fl_arena *arena, fl_plan *plan, const fitline_data *data,
                                fitline_error *error) {
    if (!data)
        return fl_fail(error, FITLINE_BAD_CALL, "a fit needs data");
    if (!plan->estimator->name_parameters)
        return FITLINE_OK;
    return plan->estimator->name_parameters(arena, &plan->options, data, &plan->spec, error);
}

void fl_plan_keep_options(fl_arena *arena, fl_plan *plan) {
    plan->options = fl_copy_fit_options(arena, &plan->options);
    plan->options.method.name = fl_arena_string(arena, plan->options.method.name);
    plan->options.method.family = fl_arena_string(arena, plan->options.method.family);
    plan->options.method.link = fl_arena_string(arena, plan->options.method.link);
}
