/* The files in a folder. */
#ifndef FL_PLATFORM_FOLDERS_H
#define FL_PLATFORM_FOLDERS_H

#include "base/memory.h"

typedef struct {
    const char **paths;
    size_t count, capacity;
} fl_paths;

bool fl_is_folder(const char *path);

/* Adds the regular files at any depth, in byte order. Names that start with . or _ are passed over. */
fitline_status fl_list_folder(fl_arena *arena, const char *folder, fl_paths *into, fitline_error *error);

#endif
