#include "fit/group_results.h"

#include <string.h>

#include "base/unicode.h"

fl_summary_copies *fl_summary_copies_create(fl_arena *owner) {
    fl_summary_copies *copies = fl_owner_create(sizeof *copies);
    if (!copies)
        return NULL;
    copies->texts.arena = &copies->arena;
    fl_arena_defer(owner, fl_owner_destroy, copies);
    return owner->failed ? NULL : copies;
}

static const char *keep_text(fl_summary_copies *copies, const char *text) {
    uint32_t index = fl_names_add(&copies->texts, text, strlen(text));
    return index == FL_NO_NAME ? "" : copies->texts.entries[index].text;
}

/* Passes NULL through. */
static void *keep_array(fl_summary_copies *copies, const void *items, size_t count, size_t size) {
    void *copy = items ? fl_arena_allocate(&copies->arena, count, size) : NULL;
    return copy ? memcpy(copy, items, count * size) : NULL;
}

static const fitline_coefficient *keep_coefficients(fl_summary_copies *copies,
                                                    const fitline_coefficient *from, size_t count) {
    fitline_coefficient *coefficients = keep_array(copies, from, count, sizeof *coefficients);
    for (size_t i = 0; coefficients && i < count; i++)
        coefficients[i].term = keep_text(copies, coefficients[i].term);
    return coefficients;
}

static void keep_panel(fl_summary_copies *copies, fitline_summary *s) {
    fitline_absorbed *absorbed = keep_array(copies, s->absorbed, s->absorbed_count, sizeof *absorbed);
    fitline_first_stage *stages = keep_array(copies, s->first_stage, s->first_stage_count, sizeof *stages);
    for (size_t i = 0; absorbed && i < s->absorbed_count; i++)
        absorbed[i].term = keep_text(copies, absorbed[i].term);
    for (size_t i = 0; stages && i < s->first_stage_count; i++)
        stages[i].term = keep_text(copies, stages[i].term);
    s->absorbed = absorbed;
    s->first_stage = stages;
}

static fitline_summary keep_summary(fl_summary_copies *copies, fitline_summary s) {
    size_t count = s.coefficient_count, vif_count = s.diagnostics ? s.diagnostics->vif_count : 0;
    fitline_anova_row *anova = keep_array(copies, s.anova, s.anova_count, sizeof *anova);
    fitline_test *test = keep_array(copies, s.test, 1, sizeof *test);
    fitline_diagnostics *diagnostics = keep_array(copies, s.diagnostics, 1, sizeof *diagnostics);
    fitline_inflation *vif =
        diagnostics ? keep_array(copies, diagnostics->vif, vif_count, sizeof *vif) : NULL;
    for (size_t i = 0; anova && i < s.anova_count; i++)
        anova[i].term = keep_text(copies, anova[i].term);
    for (size_t i = 0; vif && i < vif_count; i++)
        vif[i].term = keep_text(copies, vif[i].term);
    if (test)
        test->hypothesis = keep_text(copies, test->hypothesis);
    if (diagnostics)
        diagnostics->vif = vif;
    s.response = keep_text(copies, s.response);
    s.covariance = keep_array(copies, s.covariance, count * count, sizeof(double));
    s.coefficients = keep_coefficients(copies, s.coefficients, count);
    s.effects = keep_coefficients(copies, s.effects, s.effect_count);
    keep_panel(copies, &s);
    s.anova = anova;
    s.test = test;
    s.diagnostics = diagnostics;
    return s;
}

static fitline_estimate keep_estimate(fl_summary_copies *copies, fitline_estimate estimate) {
    fitline_path_point *path = keep_array(copies, estimate.path, estimate.path_count, sizeof *path);
    estimate.path = path;
    for (size_t i = 0; path && i < estimate.path_count; i++)
        path[i].estimates = NULL; /* the group's model has them */
    return estimate;
}

void fl_keep_model(fl_summary_copies *copies, const fitline_model *model, fitline_group *group) {
    size_t responses = model->solution.response_count;
    fitline_summary *summaries = FL_NEW(&copies->arena, fitline_summary, responses);
    fitline_estimate *estimates =
        fitline_model_estimate(model, 0) ? FL_NEW(&copies->arena, fitline_estimate, responses) : NULL;
    const char **warnings = FL_NEW(&copies->arena, const char *, model->warnings.count + 1);
    if (copies->arena.failed)
        return;
    for (size_t r = 0; r < responses; r++) {
        summaries[r] = keep_summary(copies, model->summaries[r]);
        if (estimates)
            estimates[r] = keep_estimate(copies, *fitline_model_estimate(model, r));
    }
    for (size_t i = 0; i < model->warnings.count; i++)
        warnings[i] = keep_text(copies, model->warnings.entries[i].text);
    *group = (fitline_group){group->name, summaries, warnings, estimates, .has_fit = true};
}

void fl_keep_reason(fl_summary_copies *copies, const char *reason, int64_t rows, int64_t incomplete,
                    fitline_group *group) {
    fitline_summary counts = {.n = rows, .n_dropped = incomplete};
    group->summaries = keep_array(copies, &counts, 1, sizeof counts);
    group->warnings =
        keep_array(copies, (const char *[]){keep_text(copies, reason), NULL}, 2, sizeof(char *));
}

/* The first `terms` of another group's summary, with no statistics. */
static fitline_summary blank_summary(fl_arena *arena, const fitline_summary *like, size_t terms,
                                     const fitline_summary *counts) {
    fitline_coefficient *coefficients = FL_NEW(arena, fitline_coefficient, terms);
    for (size_t i = 0; i < terms && coefficients; i++)
        coefficients[i] = (fitline_coefficient){like->coefficients[i].term, NAN, NAN, NAN, NAN, NAN, NAN};
    fitline_summary s = {.response = like->response,
                         .n = counts->n,
                         .n_dropped = counts->n_dropped,
                         .coefficient_count = terms,
                         .coefficients = coefficients,
                         .errors = like->errors};
    s.sse = s.sigma = s.r_squared = s.adj_r_squared = s.r_squared_within = NAN;
    s.f_statistic = s.f_p_value = s.log_likelihood = s.aic = s.bic = NAN;
    return s;
}

static void fill_blanks(fl_arena *arena, const fitline_group *like, size_t responses, fitline_group *group) {
    fitline_summary *blanks = FL_NEW(arena, fitline_summary, responses);
    for (size_t r = 0; r < responses && blanks; r++)
        blanks[r] =
            blank_summary(arena, &like->summaries[r], like->summaries[r].coefficient_count, group->summaries);
    group->summaries = blanks;
}

/* Takes from one group's model what they all have in common. */
static fitline_status describe_shared(fitline_model *shared, const fitline_model *one, fitline_error *error) {
    size_t responses = one->solution.response_count;
    shared->estimator = one->estimator;
    shared->level = one->level;
    shared->errors = one->errors;
    shared->shows_ratios = one->shows_ratios;
    shared->absorbed.label = one->absorbed.label;
    shared->solution = (fl_solution){.response_count = responses,
                                     .has_intercept = one->solution.has_intercept,
                                     .offset_label = one->solution.offset_label,
                                     .family = one->solution.family,
                                     .link = one->solution.link,
                                     .classes = one->solution.classes,
                                     .responses = FL_NEW(&shared->arena, fl_response_fit, responses)};
    shared->summaries = FL_NEW(&shared->arena, fitline_summary, responses);
    FL_TRY(fl_arena_status(&shared->arena, error));
    for (size_t r = 0; r < responses; r++) {
        shared->solution.responses[r].label = one->solution.responses[r].label;
        shared->solution.responses[r].variable = one->solution.responses[r].variable;
        shared->summaries[r] = blank_summary(&shared->arena, &one->summaries[r], 0, &(fitline_summary){0});
    }
    if (fitline_model_estimate(one, 0))
        fl_model_begin_estimates(shared);
    return FITLINE_OK;
}

static void add_to_shared(fitline_model *shared, const fitline_group *group) {
    for (size_t r = 0; r < shared->solution.response_count; r++) {
        shared->summaries[r].stopped_short |= group->summaries[r].stopped_short;
        shared->summaries[r].n += group->summaries[r].n;
        shared->summaries[r].n_dropped += group->summaries[r].n_dropped;
        if (group->estimates)
            shared->solution.responses[r].statistics.converged &= group->estimates[r].converged;
    }
}

/* Groups are written and predicted as one, so a response that is a factor must mean the same in each. */
static fitline_status check_classes(const fitline_groups *groups, fitline_error *error) {
    const fl_level_list *shared = &groups->shared->solution.classes;
    for (size_t i = 0; i < groups->count && shared->count > 0; i++) {
        const fitline_model *model;
        if (!groups->groups[i].has_fit)
            continue;
        FL_TRY(fitline_groups_model(groups, i, &model, error));
        const fl_level_list *own = &model->solution.classes;
        bool is_same = own->count == shared->count;
        for (size_t k = 0; k < own->count && is_same; k++)
            is_same = strcmp(own->names[k], shared->names[k]) == 0;
        if (!is_same)
            return fl_fail(
                error, FITLINE_BAD_DATA,
                "the group \"%s\" has other classes than the first; fit it apart, or join rare classes",
                fl_show(groups->groups[i].name).text);
    }
    return FITLINE_OK;
}

fitline_status fl_groups_complete(fitline_groups *groups, fitline_error *error) {
    fitline_model *shared = groups->shared;
    size_t first = 0;
    while (first < groups->count && !groups->groups[first].has_fit)
        first++;
    if (first == groups->count)
        return fl_fail(error, FITLINE_BAD_DATA, "no group can be fitted; in \"%s\", %s",
                       fl_show(groups->groups[0].name).text, groups->groups[0].warnings[0]);
    const fitline_model *one;
    FL_TRY(fitline_groups_model(groups, first, &one, error));
    FL_TRY(describe_shared(shared, one, error));
    FL_TRY(check_classes(groups, error));
    for (fitline_group *group = groups->groups; group < groups->groups + groups->count; group++)
        if (group->has_fit)
            add_to_shared(shared, group);
        else
            fill_blanks(&shared->arena, &groups->groups[first], shared->solution.response_count, group);
    return fl_arena_status(&shared->arena, error);
}
