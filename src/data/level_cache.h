/* The byte strings that a pass has already turned into codes. Threads may share it: they search without a
 * lock, since an entry never changes once it is published, and outgrown tables stay. One at a time may add.
 */
#ifndef FL_DATA_LEVEL_CACHE_H
#define FL_DATA_LEVEL_CACHE_H

#include <stdatomic.h>

#include "kernels/kernels.h"

#define FL_UNSEEN UINT32_MAX             /* the same as FL_NO_LEVEL, so that a missing cell needs no entry */
#define FL_UNSEEN_AGAIN (UINT32_MAX - 1) /* the same text as the one before it */

enum { FL_KEY_BATCH = 128 };

typedef struct {
    _Atomic(const struct fl_cache_table *) table;
    fl_arena arena;
    size_t count;
} fl_level_cache;

/* The cache must not move, and is freed with `arena`. */
void fl_level_cache_init(fl_level_cache *cache, fl_arena *arena);

bool fl_level_cache_search(const fl_level_cache *cache, const char *bytes, size_t size, uint32_t *value);
fitline_status fl_level_cache_add(fl_level_cache *cache, const char *bytes, size_t size, uint32_t value,
                                  fitline_error *error);

typedef struct {
    const char *bytes;
    size_t size;
    size_t readable; /* bytes from the first on, whoever they belong to; a few spare ones save time */
} fl_cell_key;

/* These search for many at once, which hides the wait for memory, and give FL_UNSEEN for those not found.
 * Spans may also get FL_UNSEEN_AGAIN, and their text needs its margins. A number's key is its eight bytes. */
void fl_level_cache_find_keys(const fl_level_cache *cache, const fl_cell_key keys[FL_KEY_BATCH], size_t count,
                              uint32_t *values);
void fl_level_cache_find_texts(const fl_level_cache *cache, const fl_spans *spans, uint32_t *values);
void fl_level_cache_find_numbers(const fl_level_cache *cache, const double *numbers, size_t count,
                                 uint32_t *values);

#endif
