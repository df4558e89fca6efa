#include "base/spelling.h"

#include <stdio.h>
#include <string.h>

static const char NEGATION[] = "no-";

static bool is_negation(const char *name) {
    return strncmp(name, NEGATION, strlen(NEGATION)) == 0;
}

fl_spelled fl_keyword_of(const char *name) {
    fl_spelled keyword;
    bool is_reserved = strcmp(name, "lambda") == 0;
    snprintf(keyword.text, sizeof keyword.text, "%s%s", name + (is_negation(name) ? strlen(NEGATION) : 0),
             is_reserved ? "_" : "");
    for (char *dash = keyword.text; (dash = strchr(dash, '-'));)
        *dash = '_';
    return keyword;
}

fl_spelled fl_spell(fitline_spelling spelling, const char *name, const char *value) {
    fl_spelled out;
    if (spelling == FITLINE_AS_FLAGS) {
        snprintf(out.text, sizeof out.text, "--%s%s%s", name, value ? " " : "", value ? value : "");
        return out;
    }
    const char *quote = value && *value >= 'a' && *value <= 'z' ? "\"" : "";
    if (!value)
        value = is_negation(name) ? "False" : "";
    snprintf(out.text, sizeof out.text, "%.30s=%s%.30s%s", fl_keyword_of(name).text, quote, value, quote);
    return out;
}
