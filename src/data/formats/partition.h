/* The columns that Hive, Spark and Arrow store in the names of folders: year=2024/town=Busan/part-0.parquet
 */
#ifndef FL_DATA_FORMATS_PARTITION_H
#define FL_DATA_FORMATS_PARTITION_H

#include "base/memory.h"

typedef struct {
    const char **names, **values; /* a missing value is NULL */
    size_t count;
} fl_partition;

/* `path` may be NULL. A failure is recorded in the arena. */
fl_partition fl_read_partition(fl_arena *arena, const char *path);

#endif
