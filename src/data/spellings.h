/* Spellings of one level: texts that differ only in letter case, width or a final full stop. */
#ifndef FL_DATA_SPELLINGS_H
#define FL_DATA_SPELLINGS_H

#include "base/names.h"

/* What such texts share. NULL when memory runs out. */
const char *fl_spelling_key(fl_arena *arena, const char *level);

/* Whether that is its key. */
bool fl_has_spelling_key(const char *level, const char *key, bool *has_failed);

/* Whether it is all lower case, all capitals or Capitalised. Otherwise, as in AaBb, its case has a meaning.
 */
bool fl_has_plain_case(const char *level);

/* Whether it has three letters. If no level of a column has, as with AA and Aa, case has a meaning there too.
 */
bool fl_is_word_long(const char *level);

#endif
