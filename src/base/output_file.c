#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 1000 };

int fl_write_all(int descriptor, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno != EINTR)
            return errno;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
    return 0;
}

const char *fl_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int fl_open_temporary(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/fitline-XXXXXX", fl_temporary_folder());
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

static int append(void *context, const char *bytes, size_t size) {
    fl_output_file *file = context;
    if (file->write_error == 0)
        file->write_error = fl_write_all(file->descriptor, bytes, size);
    return file->write_error;
}

/* Not mkstemp, whose files ignore the umask. Returns 0, or an errno value. */
static int create_beside_target(fl_output_file *file) {
    const char *slash = strrchr(file->target, '/');
    int folder_size = slash ? (int)(slash + 1 - file->target) : 0;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        file->temporary = fl_arena_format(&file->arena, "%.*s.fitline-%ld-%d.tmp", folder_size, file->target,
                                          (long)getpid(), attempt);
        if (!file->temporary)
            return ENOMEM;
        file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->descriptor >= 0)
            return 0;
        if (errno != EEXIST)
            break;
    }
    return errno;
}

static int open_descriptor(fl_output_file *file) {
    struct stat old;
    if (stat(file->path, &old) != 0)
        return create_beside_target(file);
    if (!S_ISREG(old.st_mode)) {
        file->descriptor = open(file->path, O_WRONLY | O_CLOEXEC);
        return file->descriptor < 0 ? errno : 0;
    }
    if (access(file->path, W_OK) != 0)
        return errno;
    /* Replace what a link points to, not the link, and keep its permissions. */
    char *resolved = realpath(file->path, NULL);
    if (!resolved)
        return errno;
    file->target = fl_arena_string(&file->arena, resolved);
    free(resolved);
    int code = file->target ? create_beside_target(file) : ENOMEM;
    if (code == 0)
        fchmod(file->descriptor, old.st_mode & 0777);
    return code;
}

fitline_status fl_output_open(fl_output_file *file, const char *path, fitline_error *error) {
    *file = (fl_output_file){.writer = {.write = append, .context = file}, .path = path, .target = path};
    int code = open_descriptor(file);
    if (code == 0)
        return FITLINE_OK;
    fl_arena_free(&file->arena);
    return fl_fail_errno(error, code, "write", path);
}

fitline_status fl_output_close(fl_output_file *file, fitline_status status, fitline_error *error) {
    bool replaces = file->temporary != NULL;
    if (file->write_error)
        status = fl_fail_errno(error, file->write_error, "write", file->path);
    if (status == FITLINE_OK && replaces && fsync(file->descriptor) != 0)
        status = fl_fail_errno(error, errno, "write", file->path);
    if (close(file->descriptor) != 0 && status == FITLINE_OK)
        status = fl_fail_errno(error, errno, "write", file->path);
    if (status == FITLINE_OK && replaces && rename(file->temporary, file->target) != 0)
        status = fl_fail_errno(error, errno, "write", file->path);
    if (status != FITLINE_OK && replaces)
        unlink(file->temporary);
    fl_arena_free(&file->arena);
    return status;
}
