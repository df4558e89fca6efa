#include "platform/output_file.h"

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

static int folder_size(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Gives the file a hidden name beside its target, and creates it there if it is not yet open. Not by mkstemp,
 * whose files ignore the umask. Returns 0, or an errno value. */
static int take_temporary_name(fl_output_file *file) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        const char *name = fl_arena_format(&file->arena, "%.*s.fitline-%ld-%d.tmp", folder_size(file->target),
                                           file->target, (long)getpid(), attempt);
        if (!name)
            return ENOMEM;
        int result = file->unnamed
                         ? linkat(AT_FDCWD, file->unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW)
                         : (file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (result >= 0) {
            file->temporary = name;
            return 0;
        }
        if (errno != EEXIST)
            break;
    }
    return errno;
}

/* A file with no name leaves nothing behind if the process is killed. Not every file system has them, and
 * naming one later takes /proc. Returns 0, or an errno value. */
static int create_beside_target(fl_output_file *file) {
    const char *folder = fl_arena_format(&file->arena, "%.*s.", folder_size(file->target), file->target);
    if (!folder)
        return ENOMEM;
    file->descriptor = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (file->descriptor < 0)
        return take_temporary_name(file);
    const char *unnamed = fl_arena_format(&file->arena, "/proc/self/fd/%d", file->descriptor);
    if (unnamed && access(unnamed, F_OK) == 0) {
        file->unnamed = unnamed;
        return 0;
    }
    close(file->descriptor);
    return take_temporary_name(file);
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

/* Closes the file, and puts it in its target's place. Returns 0, or an errno value. */
static int replace_target(fl_output_file *file) {
    int code = fsync(file->descriptor) == 0 ? 0 : errno;
    if (code == 0 && file->unnamed)
        code = take_temporary_name(file);
    if (close(file->descriptor) != 0 && code == 0)
        code = errno;
    if (code == 0 && rename(file->temporary, file->target) != 0)
        code = errno;
    return code;
}

fitline_status fl_output_close(fl_output_file *file, fitline_status status, fitline_error *error) {
    int code = file->write_error;
    bool is_whole = status == FITLINE_OK && code == 0;
    if (is_whole && (file->unnamed || file->temporary))
        code = replace_target(file);
    else if (close(file->descriptor) != 0 && is_whole)
        code = errno;
    if (code != 0)
        status = fl_fail_errno(error, code, "write", file->path);
    if (status != FITLINE_OK && file->temporary)
        unlink(file->temporary);
    fl_arena_free(&file->arena);
    return status;
}
