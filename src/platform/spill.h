/* Bytes that are appended and later read back: in memory while they are few, and else in a temporary file. */
#ifndef FL_PLATFORM_SPILL_H
#define FL_PLATFORM_SPILL_H

#include "base/text.h"
#include "platform/raw_input.h"

/* Starts as {.most_in_memory = ...}. */
typedef struct {
    size_t most_in_memory;
    const char *name; /* of the input that it is a copy of; NULL if it holds columns */
    fl_text tail;     /* what is not in the file */
    size_t bytes_in_file;
    bool has_file;
    int descriptor;
    void *mapping;
} fl_spill;

static inline size_t fl_spill_size(const fl_spill *spill) {
    return spill->bytes_in_file + spill->tail.size;
}

fitline_status fl_spill_add(fl_spill *spill, const void *bytes, size_t size, fitline_error *error);

/* Copies `size` bytes, which it must have, from `offset` on. */
fitline_status fl_spill_read(const fl_spill *spill, size_t offset, size_t size, void *out,
                             fitline_error *error);

/* All the bytes at one address, until the spill is freed. Nothing may be added afterwards. */
fitline_status fl_spill_map(fl_spill *spill, const void **bytes, fitline_error *error);

/* All the bytes as an input, likewise. */
fitline_status fl_spill_lend(fl_spill *spill, fl_raw_input *out, fitline_error *error);

/* Leaves it empty, and ready for use. */
void fl_spill_free(fl_spill *spill);
/* Frees the spill along with `arena`, which it must live as long as. */
void fl_spill_attach(fl_spill *spill, fl_arena *arena);

#endif
