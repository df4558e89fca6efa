#include "platform/folders.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool fl_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int is_listed(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_name[0] != '_';
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* A loop of links ends in the system's own error. */
static fitline_status add_entry(fl_arena *arena, const char *path, fl_paths *into, fitline_error *error) {
    struct stat status;
    if (!path || !FL_RESERVE(arena, into->paths, into->capacity, into->count + 1))
        return fl_no_memory(error);
    if (stat(path, &status) != 0)
        return fl_fail_errno(error, errno, "open", path);
    if (S_ISREG(status.st_mode))
        into->paths[into->count++] = path;
    return S_ISDIR(status.st_mode) ? fl_list_folder(arena, path, into, error) : FITLINE_OK;
}

fitline_status fl_list_folder(fl_arena *arena, const char *folder, fl_paths *into, fitline_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_listed, by_bytes);
    if (count < 0)
        return fl_fail_errno(error, errno, "list", folder);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    fitline_status status = FITLINE_OK;
    for (int i = 0; i < count; i++) {
        if (status == FITLINE_OK)
            status = add_entry(arena, fl_arena_format(arena, "%s%s%s", folder, slash, entries[i]->d_name),
                               into, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}
