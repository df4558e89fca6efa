/* The distinct texts of a column, numbered. Threads may add to it at once, so the numbering differs from
 * run to run: order levels by name, never by code. */
#ifndef FL_LEVELS_H
#define FL_LEVELS_H

#include "base/names.h"
#include "table/level_cache.h"

#define FL_NO_LEVEL UINT32_MAX /* the code of a missing cell */

typedef struct fl_levels fl_levels;

/* Freed with `arena`. NULL when memory runs out. */
fl_levels *fl_levels_create(fl_arena *arena);

/* Adds the text in NFC, unless it is there. Fails for text that is not UTF-8 or is past a limit. */
fitline_status fl_levels_add(fl_levels *levels, const char *bytes, size_t size, uint32_t *code,
                             fitline_error *error);
/* The same, faster, for the digits of a number that is known not to be among the first `known` levels. */
fitline_status fl_levels_add_new(fl_levels *levels, const char *digits, size_t known, uint32_t *code,
                                 fitline_error *error);
const char *fl_levels_name(fl_levels *levels, uint32_t code);
size_t fl_levels_count(fl_levels *levels);
/* All the names, by code, while no thread is adding to them. */
const fl_name *fl_levels_names(const fl_levels *levels);

#endif
