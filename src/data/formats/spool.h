/* Bytes that are written once and then read at any offset: in memory while few, and else in a temporary file.
 */
#ifndef FL_DATA_FORMATS_SPOOL_H
#define FL_DATA_FORMATS_SPOOL_H

#include "base/text.h"
#include "data/formats/signature.h"

typedef struct {
    const char *name; /* for messages */
    fl_text in_memory;
    int descriptor; /* -1 while they are in memory */
    int64_t size;
} fl_spool;

/* Freed with `arena`. NULL when memory runs out. */
fl_spool *fl_spool_create(fl_arena *arena, const char *name);
void fl_spool_clear(fl_spool *spool);
fitline_status fl_spool_add(fl_spool *spool, const char *bytes, size_t size, fitline_error *error);
/* Borrows the bytes, once they are all there. */
fl_raw_input fl_spool_input(const fl_spool *spool);

/* Takes over the file's input, and gives one that is not compressed and can be read at any offset. That one
 * is open, and is closed with `arena`. */
fitline_status fl_take_whole_file(fl_arena *arena, fl_found_file *file, const fitline_run *run,
                                  fl_raw_input *out, fitline_error *error);

#endif
