/* The distinct texts of a column, numbered. Threads may add to it at once, so the numbering differs from
 * run to run: order levels by name, never by code. */
#ifndef FL_DATA_LEVELS_H
#define FL_DATA_LEVELS_H

#include "base/names.h"
#include "data/level_cache.h"

#define FL_NO_LEVEL UINT32_MAX /* the code of a missing cell */

typedef struct fl_levels fl_levels;

/* Freed with `arena`. NULL when memory runs out. */
fl_levels *fl_levels_create(fl_arena *arena);

/* Adds the text in NFC, unless it is there. Fails for text that is not UTF-8 or is past a limit. */
fitline_status fl_levels_add(fl_levels *levels, const char *bytes, size_t size, uint32_t *code,
                             fitline_error *error);
/* The same for a thread that holds their lock, as it may for many texts and for adding to a cache of them. It
 * is faster if the text is known not to be among the first `known` levels, and there are no others. */
fitline_status fl_levels_add_locked(fl_levels *levels, const char *bytes, size_t size, size_t known,
                                    uint32_t *code, fitline_error *error);
void fl_levels_lock(fl_levels *levels);
void fl_levels_unlock(fl_levels *levels);

/* From now on, TRUE or FALSE in a new letter case is the level that already means so, or else is in capitals.
 * Not while threads are adding. */
void fl_levels_unify_truths(fl_levels *levels);
bool fl_levels_unifies_truths(const fl_levels *levels);

/* Of levels that are empty as yet: each text that is added will be put in lower case. */
void fl_levels_lower_case(fl_levels *levels);
/* False for NULL. */
bool fl_levels_are_lower_case(const fl_levels *levels);

/* Records for each code so far the code of the level that it is a spelling of. Not while threads are reading.
 */
fitline_status fl_levels_merge(fl_levels *levels, const uint32_t *merged, fitline_error *error);
/* Returns `codes` if no spellings were merged; else `room`, filled with the codes of their levels. */
const uint32_t *fl_levels_merged_codes(const fl_levels *levels, const uint32_t *codes, size_t count,
                                       uint32_t *room);

/* From now on, a new text that is another spelling of just one of these levels is that level. Not while
 * threads are adding. */
fitline_status fl_levels_accept_spellings(fl_levels *levels, const char *const *names, size_t count,
                                          fitline_error *error);

/* Declares the order of some names in NFC, which need not be levels. An earlier order stands, and a new name
 * goes after those that precede it here. Not while threads are adding. */
fitline_status fl_levels_declare(fl_levels *levels, const char *const *names, size_t count,
                                 fitline_error *error);
/* The declared names, in order. */
const char *const *fl_levels_declared(const fl_levels *levels, size_t *count);
/* A name's place among them, or their count. */
size_t fl_levels_rank(const fl_levels *levels, const char *name);
fitline_status fl_levels_copy_order(fl_levels *into, const fl_levels *from, fitline_error *error);

const char *fl_levels_name(fl_levels *levels, uint32_t code);
size_t fl_levels_count(fl_levels *levels);
/* All the names, by code, while no thread is adding to them. */
const fl_name *fl_levels_names(const fl_levels *levels);

#endif
