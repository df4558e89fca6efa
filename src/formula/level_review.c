/* Looks a factor's levels over for signs of a mistake. */
#include <inttypes.h>
#include <string.h>

#include "base/unicode.h"
#include "formula/design.h"

enum { FEWEST_IDENTIFIERS = 20, MOST_LOOKALIKES = 10 };

fitline_status fl_fail_too_many_levels(const fl_factor *factor, fitline_error *error) {
    return fl_fail(
        error, FITLINE_BAD_DATA,
        "%s has more levels than the limit of %d; if it is an identifier, leave it out, as in y ~ . - %s",
        fl_show(factor->label).text, FL_MAX_LEVELS, fl_show_code(factor->label).text);
}

static fitline_status warn_of_lookalikes(const fl_factor *factor, const fl_level_list *list,
                                         fl_warnings *warnings, fitline_error *error) {
    fl_arena arena = {0};
    fl_names forms = {.arena = &arena};
    const char **first_with_form = FL_NEW(&arena, const char *, list->count);
    for (size_t i = 0, found = 0; i < list->count && found < MOST_LOOKALIKES && !arena.failed; i++) {
        const char *form = fl_normalize(&arena, list->names[i], FL_LOOSE);
        uint32_t index = form && *form ? fl_names_add(&forms, form, strlen(form)) : FL_NO_NAME;
        if (index == FL_NO_NAME)
            continue;
        if (!first_with_form[index]) {
            first_with_form[index] = list->names[i];
            continue;
        }
        found++;
        fl_warn(
            warnings,
            "the levels \"%s\" and \"%s\" of %s differ only in letter case, width or final punctuation, and "
            "are fitted apart; if they mean the same, spell them alike",
            fl_show(first_with_form[index]).text, fl_show(list->names[i]).text, fl_show(factor->label).text);
    }
    fitline_status status = fl_arena_status(&arena, error);
    fl_arena_free(&arena);
    return status;
}

fitline_status fl_review_levels(const fl_factor *factor, const fl_level_list *list, int64_t rows,
                                fl_warnings *warnings, fitline_error *error) {
    fl_shown label = fl_show_code(factor->label);
    bool is_nearly_unique = list->count >= FEWEST_IDENTIFIERS && (double)list->count > 0.75 * (double)rows;
    if (!factor->is_declared && (is_nearly_unique || (rows > 3 && (int64_t)list->count == rows)))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "column %s looks like an identifier, with %zu different texts in %" PRId64
                       " rows; leave it out, as in y ~ . - %s, or write factor(%s) to fit a term for each",
                       label.text, list->count, rows, label.text, label.text);
    if (list->count == 1)
        fl_warn(warnings, "%s has only the level \"%s\" in the rows kept, so it has no contrasts to estimate",
                label.text, fl_show(list->names[0]).text);
    return warn_of_lookalikes(factor, list, warnings, error);
}
