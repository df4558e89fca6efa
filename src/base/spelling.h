/* An option's name in a message, as the caller would write it. */
#ifndef FL_SPELLING_H
#define FL_SPELLING_H

#include "base/error.h"

typedef struct {
    char text[64];
} fl_spelled;

/* `run` may be NULL. */
static inline fitline_spelling fl_spelling_of(const fitline_run *run) {
    return run ? run->spelling : FITLINE_AS_FLAGS;
}

/* "l1_ratio" for "l1-ratio", "lambda_" for "lambda", and "header" for "no-header". */
fl_spelled fl_keyword_of(const char *name);

/* --se hc3 or se="hc3"; with a NULL value, --se or se=. */
fl_spelled fl_spell(fitline_spelling spelling, const char *name, const char *value);

/* The same as an argument for %s. FL_OPTION_ON advises a flag: --header or header=True. */
#define FL_OPTION(spelling, name) (fl_spell(spelling, name, NULL).text)
#define FL_OPTION_ON(spelling, name)                                                                         \
    (fl_spell(spelling, name, (spelling) == FITLINE_AS_FLAGS ? NULL : "True").text)
#define FL_OPTION_AS(spelling, name, value) (fl_spell(spelling, name, value).text)

#endif
