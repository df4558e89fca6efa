#include "fit/summary_copies.h"

#include <string.h>

static const char *keep_text(fl_summary_copies *k, const char *text) {
    uint32_t index = fl_names_add(&k->texts, text, strlen(text));
    return index == FL_NO_NAME ? "" : k->texts.entries[index].text;
}

/* Passes NULL through. */
static void *keep_array(fl_summary_copies *k, const void *items, size_t count, size_t size) {
    void *copy = items ? fl_arena_allocate(&k->arena, count, size) : NULL;
    return copy ? memcpy(copy, items, count * size) : NULL;
}

static fitline_summary keep_summary(fl_summary_copies *k, fitline_summary s) {
    size_t count = s.coefficient_count, vif_count = s.diagnostics ? s.diagnostics->vif_count : 0;
    fitline_coefficient *coefficients = keep_array(k, s.coefficients, count, sizeof *coefficients);
    fitline_anova_row *anova = keep_array(k, s.anova, s.anova_count, sizeof *anova);
    fitline_test *test = keep_array(k, s.test, 1, sizeof *test);
    fitline_diagnostics *diagnostics = keep_array(k, s.diagnostics, 1, sizeof *diagnostics);
    fitline_inflation *vif = diagnostics ? keep_array(k, diagnostics->vif, vif_count, sizeof *vif) : NULL;
    for (size_t i = 0; coefficients && i < count; i++)
        coefficients[i].term = keep_text(k, coefficients[i].term);
    for (size_t i = 0; anova && i < s.anova_count; i++)
        anova[i].term = keep_text(k, anova[i].term);
    for (size_t i = 0; vif && i < vif_count; i++)
        vif[i].term = keep_text(k, vif[i].term);
    if (test)
        test->hypothesis = keep_text(k, test->hypothesis);
    if (diagnostics)
        diagnostics->vif = vif;
    s.response = keep_text(k, s.response);
    s.covariance = keep_array(k, s.covariance, count * count, sizeof(double));
    s.coefficients = coefficients;
    s.anova = anova;
    s.test = test;
    s.diagnostics = diagnostics;
    return s;
}

void fl_keep_model(fl_summary_copies *k, const fitline_model *model, int64_t incomplete,
                   fitline_group *group) {
    fitline_summary *summaries = FL_NEW(&k->arena, fitline_summary, model->solution.response_count);
    const char **warnings = FL_NEW(&k->arena, const char *, model->warnings.count + 1);
    if (k->arena.failed)
        return;
    for (size_t r = 0; r < model->solution.response_count; r++) {
        summaries[r] = keep_summary(k, model->summaries[r]);
        summaries[r].n_dropped = incomplete;
    }
    for (size_t i = 0; i < model->warnings.count; i++)
        warnings[i] = keep_text(k, model->warnings.entries[i].text);
    group->summaries = summaries;
    group->warnings = warnings;
}

void fl_keep_reason(fl_summary_copies *k, const char *reason, fitline_group *group) {
    group->warnings = keep_array(k, (const char *[]){keep_text(k, reason), NULL}, 2, sizeof(char *));
}
