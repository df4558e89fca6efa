/* Takes options one at a time. */
#include "options/settings/options.h"

#include <string.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "data/cell.h"

enum { USUAL_SIMULATED_ROWS = 100 };

fitline_status fitline_options_create(const char *command, fitline_spelling spelling, fitline_options **out,
                                      fitline_error *error) {
    *out = NULL;
    if (!command)
        return fl_fail(error, FITLINE_BAD_CALL, "options need the name of a command");
    fitline_options *options = fl_owner_create(sizeof *options);
    if (!options)
        return fl_no_memory(error);
    fl_listed_option listed[FL_MOST_OPTIONS];
    options->count = fl_list_options(command, listed);
    options->given = FL_NEW(&options->arena, fl_given_option, options->count);
    for (size_t i = 0; options->given && i < options->count; i++)
        options->given[i].option = listed[i].option;
    options->command = fl_arena_string(&options->arena, command);
    options->spelling = spelling;
    options->settings.simulation.rows = USUAL_SIMULATED_ROWS;
    return fl_owner_hand_over(fl_arena_status(&options->arena, error), options, out);
}

static fl_given_option *find(const fitline_options *options, const char *name) {
    for (size_t i = 0; name && i < options->count; i++)
        if (strcmp(options->given[i].option->name, name) == 0)
            return &options->given[i];
    return NULL;
}

static fitline_status check_use(const fl_given_option *given, fitline_spelling spelling, const char *text,
                                fitline_error *error) {
    const fl_option *option = given->option;
    const char *name = option->name;
    size_t most = fl_most_times(option);
    if (option->kind == FL_TAKES_NOTHING)
        return text ? fl_fail(error, FITLINE_BAD_CALL, "%s takes no value", FL_OPTION(spelling, name))
                    : FITLINE_OK;
    if (!text)
        return fl_fail(error, FITLINE_BAD_CALL, "%s needs a value: %s", FL_OPTION(spelling, name),
                       option->value);
    if (given->times < most)
        return FITLINE_OK;
    if (most > 1)
        return fl_fail(error, FITLINE_BAD_CALL, "%s takes at most %zu values", FL_OPTION(spelling, name),
                       most);
    return fl_fail(error, FITLINE_BAD_CALL, "%s is given twice, but takes one value; give it once",
                   FL_OPTION(spelling, name));
}

fitline_status fitline_options_set(fitline_options *options, const char *name, const char *text,
                                   fitline_error *error) {
    fl_given_option *given = find(options, name);
    if (!given)
        return fl_fail(error, FITLINE_BAD_CALL, "%s has no option %s", fl_show(options->command).text,
                       FL_OPTION(options->spelling, fl_show(name ? name : "").text));
    FL_TRY(check_use(given, options->spelling, text, error));
    char *copy = fl_arena_string(&options->arena, text ? text : "");
    FL_TRY(fl_arena_status(&options->arena, error));
    if (given->option->kind == FL_TAKES_WORD || given->option->kind == FL_TAKES_CHOICE)
        for (char *letter = copy; *letter; letter++)
            *letter = fl_lower(*letter);
    fl_given_option next = *given;
    next.text = copy;
    FL_TRY(fl_store_option(options, &next, error));
    next.times++;
    *given = next;
    return FITLINE_OK;
}

fitline_status fitline_options_set_number(fitline_options *options, const char *name, double value,
                                          fitline_error *error) {
    return fitline_options_set(options, name, fl_show_number(value, 0).text, error);
}

const char *fitline_options_get(const fitline_options *options, const char *name) {
    const fl_given_option *given = find(options, name);
    return given ? given->text : NULL;
}

const fitline_settings *fitline_options_settings(const fitline_options *options) {
    return &options->settings;
}

void fitline_options_destroy(fitline_options *options) {
    fl_owner_destroy(options);
}
