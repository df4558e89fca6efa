/* The part of a pass whose threads leave a record of each block for the commit. */
#ifndef FL_ABSORB_RECORDS_H
#define FL_ABSORB_RECORDS_H

#include "base/text.h"

typedef struct {
    size_t rows, size;
    char bytes[]; /* aligned for doubles */
} fl_block_record;

static inline void *fl_create_block_records(void *context, fl_arena *arena) {
    (void)context;
    fl_text *records = FL_NEW(arena, fl_text, 1);
    if (records)
        fl_text_attach(records, arena);
    return records;
}

static inline void fl_reset_block_records(void *context, void *records) {
    (void)context;
    ((fl_text *)records)->size = 0;
}

/* Room for `size` bytes. NULL when memory runs out. */
static inline void *fl_add_block_record(fl_text *records, size_t rows, size_t size) {
    size = fl_round_up(size, sizeof(double));
    fl_block_record *record = (void *)fl_text_room(records, sizeof *record + size);
    if (!record)
        return NULL;
    records->size += sizeof *record + size;
    record->rows = rows;
    record->size = size;
    return record->bytes;
}

/* NULL comes before the first and after the last. */
static inline fl_block_record *fl_next_block_record(const fl_text *records, fl_block_record *record) {
    char *next = record ? record->bytes + record->size : records->bytes;
    return records->size > 0 && next < records->bytes + records->size ? (void *)next : NULL;
}

#endif
