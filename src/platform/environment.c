#include "platform/environment.h"

#include <limits.h>
#include <stdlib.h>

#include "platform/extras.h"
#include "platform/files.h"

const char *fl_trusted_variable(const char *name) {
    return fl_extra_is_privileged() ? NULL : getenv(name);
}

static int open_beside(const char *binary, const char *const *paths, size_t count) {
    char path[PATH_MAX];
    if (!binary || !realpath(binary, path))
        return -1;
    char *name = strrchr(path, '/') + 1;
    int descriptor = -1;
    for (size_t i = 0; i < count && descriptor < 0; i++) {
        snprintf(name, sizeof path - (size_t)(name - path), "%s", paths[i]);
        descriptor = fl_open_to_read(path);
    }
    return descriptor;
}

int fl_open_beside_program(const char *const *paths, size_t count) {
    int descriptor = open_beside(fl_extra_program_path(), paths, count);
    return descriptor >= 0 ? descriptor : open_beside(fl_extra_library_path(), paths, count);
}
