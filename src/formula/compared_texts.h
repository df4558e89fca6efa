/* A condition such as town == "Seoul" is met by each spelling of that level. Whether spellings are one level
 * is known only after the last row, so a pass goes by a guess, which is then reviewed as the kinds are. */
#ifndef FL_FORMULA_COMPARED_TEXTS_H
#define FL_FORMULA_COMPARED_TEXTS_H

#include "base/warnings.h"
#include "formula/schema.h"

/* One thread's list of the levels of one input that stand for a text in the condition. Starts as {0}. */
typedef struct {
    struct fl_alias *items;
    size_t count, capacity;
    size_t levels_seen;
} fl_aliases;

/* Adds those among the levels that are new since the last call. A failure is recorded in the arena. */
void fl_find_aliases(fl_arena *arena, const fl_input *input, fl_spelling_rule rule, fl_aliases *aliases);

/* Replaces each code that is an alias by the code of its text. */
void fl_resolve_aliases(const fl_aliases *aliases, double *codes, size_t count);

/* A table may have settled the rule since the schema was bound. */
fl_spelling_rule fl_spelling_rule_of(const fl_input *input, const fitline_data *data);

/* After a pass over all of `data`: warns of the aliases or, if the guess was wrong, corrects it in the table
 * and sets *was_retyped. `warnings` may be NULL. */
fitline_status fl_review_aliases(const fl_schema *schema, fitline_data *data, fl_warnings *warnings,
                                 bool *was_retyped, fitline_error *error);

#endif
