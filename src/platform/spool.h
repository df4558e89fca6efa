/* Bytes that are appended and later read back: in memory while they are few, and else in a temporary file. */
#ifndef FL_PLATFORM_SPOOL_H
#define FL_PLATFORM_SPOOL_H

#include "base/text.h"

/* Starts as {.most_in_memory = ...}. */
typedef struct {
    size_t most_in_memory;
    fl_text tail; /* what is not in the file */
    size_t bytes_in_file;
    bool has_file;
    int descriptor;
    void *mapping;
} fl_spool;

static inline size_t fl_spool_size(const fl_spool *spool) {
    return spool->bytes_in_file + spool->tail.size;
}

fitline_status fl_spool_add(fl_spool *spool, const void *bytes, size_t size, fitline_error *error);

/* Copies `size` bytes, which it must have, from `offset` on. */
fitline_status fl_spool_read(const fl_spool *spool, size_t offset, size_t size, void *out,
                             fitline_error *error);

/* All the bytes at one address, until the spool is freed. Nothing may be added afterwards. */
fitline_status fl_spool_map(fl_spool *spool, const void **bytes, fitline_error *error);

void fl_spool_free(fl_spool *spool);
/* Frees the spool along with `arena`, which it must live as long as. */
void fl_spool_attach(fl_spool *spool, fl_arena *arena);

#endif
