/* The static functions return 0, or an errno value. */
#include "platform/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/unicode.h"
#include "platform/extras.h"
#include "platform/files.h"

enum { NAME_ATTEMPTS = 1000, MOST_LINKS = 40, NEW_MODE = 0666, PRIVATE_MODE = 0600, MODE_BITS = 07777 };

static int append(void *context, const char *bytes, size_t size) {
    fl_output_file *file = context;
    if (file->write_error == 0)
        file->write_error = fl_write_all(file->descriptor, bytes, size);
    return file->write_error;
}

static const char *name_in(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *beside_target(fl_output_file *file, const char *name) {
    return fl_arena_format(&file->arena, "%.*s%s", (int)(name_in(file->target) - file->target), file->target,
                           name);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether the target is an entry of /dev/fd, as /dev/stdout leads to, or of another process's such folder. */
static bool names_a_descriptor(fl_output_file *file) {
    const char *name = name_in(file->target), *folder = beside_target(file, ".");
    struct stat own, found;
    return folder && *name && name[strspn(name, "0123456789")] == '\0' && stat(folder, &found) == 0 &&
           (stat("/dev/fd", &own) == 0 || stat("/proc/self/fd", &own) == 0) && own.st_dev == found.st_dev;
}

/* What a link points to is written, even if that does not exist yet, and the link stays. */
static int follow_links(fl_output_file *file) {
    for (int links = 0; links < MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t size = names_a_descriptor(file) ? -1 : readlink(file->target, next, sizeof next - 1);
        if (size < 0)
            return file->arena.failed ? ENOMEM : 0;
        next[size] = '\0';
        file->target = next[0] == '/' ? fl_arena_string(&file->arena, next) : beside_target(file, next);
        if (!file->target)
            return ENOMEM;
    }
    return ELOOP;
}

/* A copy of a descriptor shares its place in the file, so that neither writes over the other's bytes. */
static int open_descriptor(fl_output_file *file, const struct stat *named) {
    int number = (int)strtol(name_in(file->target), NULL, 10);
    struct stat own;
    bool is_own = fstat(number, &own) == 0 && is_same_file(&own, named);
    file->descriptor =
        is_own ? fcntl(number, F_DUPFD_CLOEXEC, 0) : open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return file->descriptor < 0 ? errno : 0;
}

/* Gives the file a hidden name beside its target, and creates it there if it is not yet open. Not by mkstemp,
 * whose files ignore the umask. */
static int take_hidden_name(fl_output_file *file, mode_t mode) {
    int code = EEXIST;
    for (int attempt = 0; attempt < NAME_ATTEMPTS && code == EEXIST; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".fitline-%ld-%d.tmp", (long)getpid(), attempt);
        const char *path = beside_target(file, name);
        if (!path)
            return ENOMEM;
        if (file->descriptor >= 0)
            code = fl_extra_name_file(file->descriptor, path);
        else
            code =
                (file->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) < 0 ? errno : 0;
        file->temporary = code == 0 ? path : NULL;
    }
    return code;
}

/* A file with no name leaves nothing behind if the process is killed, but not every file system has them. */
static int create_beside_target(fl_output_file *file, mode_t mode) {
    const char *folder = beside_target(file, ".");
    if (!folder)
        return ENOMEM;
    file->method = FL_OUTPUT_RENAMED;
    file->descriptor = fl_extra_unnamed_file(folder, mode);
    return file->descriptor < 0 ? take_hidden_name(file, mode) : 0;
}

/* The owner comes first, since a change of owner clears bits of the mode. */
static bool take_owner_and_mode(int descriptor, const struct stat *model) {
    struct stat own;
    if (fstat(descriptor, &own) != 0)
        return false;
    bool has_owner = own.st_uid == model->st_uid && own.st_gid == model->st_gid;
    return (has_owner || fchown(descriptor, model->st_uid, model->st_gid) == 0) &&
           (own.st_mode == model->st_mode || fchmod(descriptor, model->st_mode & MODE_BITS) == 0);
}

static int prepare_to_replace(fl_output_file *file, const struct stat *old) {
    if (faccessat(AT_FDCWD, file->target, W_OK, AT_EACCESS) != 0)
        return errno;
    int code = create_beside_target(file, PRIVATE_MODE);
    bool can_stand_in = code == 0 && old->st_nlink <= 1 && !fl_extra_has_attributes(file->target) &&
                        take_owner_and_mode(file->descriptor, old);
    file->method = can_stand_in ? FL_OUTPUT_RENAMED : FL_OUTPUT_COPIED;
    if (code != EACCES && code != EPERM && code != EROFS)
        return code;
    file->descriptor = fl_open_temporary(); /* the file may be written, but not its folder */
    return file->descriptor < 0 ? errno : 0;
}

static int open_output(fl_output_file *file) {
    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    int code = exists || errno == ENOENT ? follow_links(file) : errno;
    if (code != 0)
        return code;
    if (!exists)
        return create_beside_target(file, NEW_MODE);
    if (names_a_descriptor(file))
        return open_descriptor(file, &old);
    if (file->arena.failed)
        return ENOMEM;
    if (S_ISREG(old.st_mode))
        return prepare_to_replace(file, &old);
    file->descriptor = open(file->path, O_WRONLY | O_CLOEXEC);
    return file->descriptor < 0 ? errno : 0;
}

fitline_status fl_output_open(fl_output_file *file, const char *path, fitline_error *error) {
    *file = (fl_output_file){
        .writer = {.write = append, .context = file}, .path = path, .target = path, .descriptor = -1};
    int code = open_output(file);
    if (code == 0)
        return FITLINE_OK;
    fl_arena_free(&file->arena);
    return fl_fail_errno(error, code, "write", path);
}

static bool is_unsupported(int code) {
    static const int codes[] = {EINVAL, ENOSYS, ENOTSUP, EOPNOTSUPP};
    for (size_t i = 0; i < FL_COUNT(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

/* A network's file system may report a failed write only when some descriptor of the file is closed. */
static int flush(int descriptor) {
    while (fsync(descriptor) != 0 && !is_unsupported(errno))
        if (errno != EINTR)
            return errno;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0 ? 0 : errno;
}

static int copy_and_flush(int from, int to) {
    int code = fl_copy_file(from, to);
    return code ? code : flush(to);
}

/* Where an unnamed file cannot be given a name, its bytes move to a file that has one. */
static int give_name(fl_output_file *file) {
    if (file->temporary || take_hidden_name(file, 0) == 0)
        return 0;
    int unnamed = file->descriptor;
    struct stat like;
    if (fstat(unnamed, &like) != 0)
        return errno;
    file->descriptor = -1;
    int code = take_hidden_name(file, like.st_mode & NEW_MODE);
    if (code == 0) {
        take_owner_and_mode(file->descriptor, &like);
        code = fl_copy_file(unnamed, file->descriptor);
    }
    fl_close(unnamed);
    return code;
}

/* The old content is copied aside first, and put back if the new cannot be written. */
static int overwrite(fl_output_file *file, int target) {
    char *backup_path = FL_NEW(&file->arena, char, PATH_MAX);
    int backup = backup_path ? fl_open_named_temporary(backup_path, PATH_MAX) : -1;
    if (backup < 0)
        return backup_path ? errno : ENOMEM;
    int code = fl_copy_file(target, backup);
    if (code == 0) {
        code = copy_and_flush(file->descriptor, target);
        if (code != 0 && copy_and_flush(backup, target) != 0)
            file->rescued = backup_path;
    }
    if (!file->rescued)
        unlink(backup_path);
    fl_close(backup);
    return code;
}

static int copy_into_target(fl_output_file *file) {
    int target = open(file->target, O_RDWR | O_CLOEXEC);
    bool is_new = target < 0 && errno == ENOENT;
    if (is_new)
        target = open(file->target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_MODE);
    if (target < 0)
        return errno;
    int code = is_new ? copy_and_flush(file->descriptor, target) : overwrite(file, target);
    fl_close(target);
    if (code != 0 && is_new)
        unlink(file->target);
    return code;
}

static int rename_to_target(fl_output_file *file) {
    int code = give_name(file);
    if (code == 0)
        code = flush(file->descriptor);
    if (code != 0)
        return code;
    if (rename(file->temporary, file->target) == 0) {
        file->temporary = NULL;
        return 0;
    }
    /* A file that is mounted on its own cannot be replaced, and some file systems rename nothing. */
    bool is_refused =
        errno == EBUSY || errno == EXDEV || errno == EPERM || errno == EACCES || errno == EEXIST;
    return is_refused || is_unsupported(errno) ? copy_into_target(file) : errno;
}

fitline_status fl_output_close(fl_output_file *file, fitline_status status, fitline_error *error) {
    int code = file->write_error;
    bool is_whole = status == FITLINE_OK && code == 0;
    if (is_whole && file->method != FL_OUTPUT_STREAMED)
        code = file->method == FL_OUTPUT_RENAMED ? rename_to_target(file) : copy_into_target(file);
    if (file->descriptor >= 0 && close(file->descriptor) != 0 && is_whole &&
        file->method == FL_OUTPUT_STREAMED)
        code = errno;
    if (code != 0)
        status = fl_fail_errno(error, code, "write", file->path);
    if (file->rescued && error) {
        fl_explain(error, "%s; what it held is now in %s", error->message, fl_show_path(file->rescued).text);
        error->system_code = code;
    }
    if (file->temporary)
        unlink(file->temporary);
    fl_arena_free(&file->arena);
    return status;
}
