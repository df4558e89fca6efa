/* Choosing and renaming the terms of a table. */
#ifndef FL_OUTPUT_TERM_CHOICE_H
#define FL_OUTPUT_TERM_CHOICE_H

#include "base/text.h"

/* Whether a pattern names the coefficient, or its term, or fits its name with * for any text. A failure is
 * recorded in the arena, here and below. */
bool fl_pattern_fits(fl_arena *arena, const char *pattern, const char *name);

/* The first = outside brackets, as of "OLD=NEW"; or NULL. */
const char *fl_outer_equals(const char *rule);

/* The name under these rules, each of which is for a whole name or a part of one. Marks those that applied.
 */
const char *fl_renamed(fl_arena *arena, const char *name, fitline_texts rules, bool *is_used);

/* The same for a:b as for b:a. */
const char *fl_term_key(fl_arena *arena, const char *name);

#endif
