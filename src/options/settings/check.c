/* Checks options against one another, and fills in the settings that follow from several. */
#include <stdio.h>
#include <string.h>

#include "fit/fit.h"
#include "options/settings/options.h"

/* "NAME" or "NAME=a|b", cut in two. */
typedef struct {
    char name[96];
    char *words; /* NULL: any value */
} condition;

static bool next_condition(const char **list, condition *out) {
    if (!*list || !**list)
        return false;
    size_t size = strcspn(*list, " ");
    snprintf(out->name, sizeof out->name, "%.*s", (int)size, *list);
    *list += size + strspn(*list + size, " ");
    char *equals = strchr(out->name, '=');
    out->words = equals ? equals + 1 : NULL;
    if (equals)
        *equals = '\0';
    return true;
}

/* What was given, or else the word that is meant when nothing is. NULL if there is neither. */
static const char *value_of(const fitline_options *options, const char *name) {
    const char *text = fitline_options_get(options, name);
    fl_listed_option all[FL_MOST_OPTIONS];
    for (size_t i = 0, count = text ? 0 : fl_list_options(NULL, all); i < count; i++)
        if (strcmp(all[i].option->name, name) == 0)
            return all[i].option->usual;
    return text;
}

static bool holds(const fitline_options *options, const condition *c) {
    if (!c->words)
        return fitline_options_get(options, c->name) != NULL;
    const char *value = value_of(options, c->name);
    return value && fl_place_of_word(c->words, '|', value) >= 0;
}

static fitline_status refuse(const fitline_options *options, const fl_option *option, const char *relation,
                             condition *c, fitline_error *error) {
    fl_explain(error, "%s %s", FL_OPTION(options->spelling, option->name), relation);
    char *word = c->words;
    do {
        char *bar = word ? strchr(word, '|') : NULL;
        if (bar)
            *bar = '\0';
        fl_explain(error, "%s %s%s", fl_message(error), FL_OPTION_AS(options->spelling, c->name, word),
                   bar ? " or" : "");
        word = bar ? bar + 1 : NULL;
    } while (word);
    if (option->reason)
        fl_explain(error, "%s: %s", fl_message(error), option->reason);
    return FITLINE_BAD_CALL;
}

static fitline_status check_conditions(const fitline_options *options, const fl_option *option,
                                       fitline_error *error) {
    condition c;
    for (const char *list = option->needs; next_condition(&list, &c);)
        if (!holds(options, &c))
            return refuse(options, option, "needs", &c, error);
    for (const char *list = option->excludes; next_condition(&list, &c);)
        if (holds(options, &c))
            return refuse(options, option, "does not combine with", &c, error);
    return FITLINE_OK;
}

static fitline_status check_own_file(const fitline_options *options, const fl_given_option *output,
                                     fitline_error *error) {
    for (const fl_given_option *other = options->given; other < output; other++)
        if (other->times && other->option->kind == FL_TAKES_OUTPUT && strcmp(other->text, output->text) == 0)
            return fl_fail(error, FITLINE_BAD_CALL, "%s and %s need different files",
                           FL_OPTION(options->spelling, other->option->name),
                           FL_OPTION(options->spelling, output->option->name));
    return FITLINE_OK;
}

static const char *estimator_name(const fitline_options *options) {
    if (strcmp(options->command, "curve") == 0)
        return "curve";
    /* In the struct a ratio of 0 means the default. */
    if (fitline_options_get(options, "l1-ratio") && options->settings.fit.method.l1_ratio == 0)
        return "ridge";
    const char *loss = fitline_options_get(options, "loss");
    return loss && strcmp(loss, "squared") != 0 ? loss : fitline_options_get(options, "penalty");
}

static void complete(fitline_options *options, fitline_run run) {
    fitline_settings *s = &options->settings;
    run.threads = s->run.threads ? s->run.threads : run.threads;
    run.spelling = options->spelling;
    s->run = s->reading.run = s->fit.run = s->predict.run = s->table.run = run;
    s->cost.run = s->descent.run = s->simulation.run = run;
    s->fit.method.seed = s->cost.seed = s->descent.seed = s->simulation.seed = s->seed;
    s->presentation.figure.seed = s->seed;
    s->presentation.figure.run = run;
    s->fit.method.name = estimator_name(options);
    s->cost.penalty = fitline_options_get(options, "penalty");
    if (fitline_options_get(options, "l1-ratio") && s->cost.l1_ratio == 0)
        s->cost.penalty = "ridge";
    s->fit.inference.effects |= s->presentation.figure.kind == FITLINE_PLOT_EFFECTS;
    s->fit.method.family = fitline_options_get(options, "family");
    s->fit.method.link = fitline_options_get(options, "link");
    s->fit.method.path |= s->presentation.plot && fitline_options_get(options, "penalty");
}

fitline_status fitline_options_check(fitline_options *options, const fitline_run *run, fitline_error *error) {
    fitline_settings *s = &options->settings;
    for (const fl_given_option *given = options->given; given < options->given + options->count; given++) {
        if (!given->times)
            continue;
        FL_TRY(check_conditions(options, given->option, error));
        if (given->option->kind == FL_TAKES_OUTPUT)
            FL_TRY(check_own_file(options, given, error));
        s->reading.reread |= given->option->rereads;
    }
    complete(options, run ? *run : (fitline_run){0});
    fl_plan plan;
    FL_TRY(fl_plan_fit(NULL, &s->fit, &plan, error));
    s->needs_rows = fl_plan_needs_rows(&plan);
    s->reading.reread |= s->needs_rows && s->presentation.save_moments;
    return FITLINE_OK;
}
