#include "platform/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/unicode.h"
#include "platform/extras.h"
#include "platform/files.h"

/* From a build folder or the Python package; from bin or lib; and from a folder such as lib/x86_64-linux-gnu.
 */
static const char *const nearby_folders[] = {"lib/fitline", "../lib/fitline", "../fitline"};
/* A program that has the static library in it can be anywhere. */
static const char *const installed_folders[] = {"/usr/local/lib/fitline", "/usr/lib/fitline"};

static bool find_beside(const char *binary, const char *file, char path[PATH_MAX]) {
    if (!binary || !realpath(binary, path))
        return false;
    char *name = strrchr(path, '/') + 1;
    for (size_t i = 0; i < FL_COUNT(nearby_folders); i++) {
        snprintf(name, PATH_MAX - (size_t)(name - path), "%s/%s", nearby_folders[i], file);
        if (access(path, R_OK) == 0)
            return true;
    }
    return false;
}

static bool find_own_copy(const char *file, char path[PATH_MAX]) {
    if (!fl_extra_is_privileged() && (find_beside(fl_extra_library_path(), file, path) ||
                                      find_beside(fl_extra_program_path(), file, path)))
        return true;
    for (size_t i = 0; i < FL_COUNT(installed_folders); i++) {
        snprintf(path, PATH_MAX, "%s/%s", installed_folders[i], file);
        if (access(path, R_OK) == 0)
            return true;
    }
    return false;
}

static fitline_status fail_to_load(const fl_library *library, fitline_error *error) {
    const char *reason = dlerror(); /* NOLINT(concurrency-mt-unsafe): each thread has its own */
    return fl_fail(error, FITLINE_IO, "this kind of file needs a library that cannot be loaded (%s); %s",
                   fl_show_path(reason ? reason : library->file).text, library->advice);
}

fitline_status fl_load_library(const fl_library *library, void *pointers, fitline_error *error) {
    char path[PATH_MAX];
    const char *slash = strrchr(library->file, '/'); /* with which dlopen would look in the current folder */
    const char *name = slash ? slash + 1 : library->file;
    void *handle = dlopen(find_own_copy(library->file, path) ? path : name, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return fail_to_load(library, error);
    for (size_t i = 0; i < library->function_count; i++) {
        void *function = dlsym(handle, library->functions[i]);
        if (!function)
            return fail_to_load(library, error);
        memcpy((char *)pointers + i * sizeof function, &function, sizeof function);
    }
    return FITLINE_OK;
}
