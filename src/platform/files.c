#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/extras.h"

enum { BUFFER_BYTES = 1 << 16 };

int fl_open_to_read(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC);
}

FILE *fl_open_stream(const char *path) {
    int descriptor = fl_open_to_read(path);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!stream)
        fl_close(descriptor);
    return stream;
}

void fl_close(int descriptor) {
    int earlier_failure = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = earlier_failure;
}

bool fl_read_start(const char *path, char *buffer, size_t size) {
    int descriptor = fl_open_to_read(path);
    size_t got = 0;
    bool was_read = descriptor >= 0 && fl_read_at(descriptor, 0, buffer, size - 1, &got) == 0;
    fl_close(descriptor);
    buffer[got] = '\0';
    return was_read;
}

int fl_write_all(int descriptor, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) { /* an inherited pipe may be set not to block */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

int fl_write_at(int descriptor, int64_t offset, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(descriptor, bytes + done, size - done, offset + (int64_t)done);
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

int fl_read_at(int descriptor, int64_t offset, char *buffer, size_t size, size_t *got) {
    for (*got = 0; *got < size;) {
        ssize_t count = pread(descriptor, buffer + *got, size - *got, offset + (int64_t)*got);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return errno;
        *got += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

int fl_text_add_file(fl_text *text, int descriptor) {
    for (int64_t at = 0;; at += BUFFER_BYTES) {
        char *room = fl_text_room(text, BUFFER_BYTES);
        size_t got = 0;
        int code = room ? fl_read_at(descriptor, at, room, BUFFER_BYTES, &got) : ENOMEM;
        text->size += got;
        if (code != 0 || got < BUFFER_BYTES)
            return code;
    }
}

/* It writes over the old bytes and cuts last, so that the room that they hold is never given up. */
int fl_copy_file(int from, int to) {
    char *buffer = malloc(BUFFER_BYTES);
    if (!buffer)
        return ENOMEM;
    int code = lseek(to, 0, SEEK_SET) == 0 ? 0 : errno;
    int64_t size = 0;
    for (size_t got = BUFFER_BYTES; code == 0 && got == BUFFER_BYTES; size += (int64_t)got) {
        code = fl_read_at(from, size, buffer, BUFFER_BYTES, &got);
        if (code == 0)
            code = fl_write_all(to, buffer, got);
    }
    free(buffer);
    if (code == 0 && lseek(to, 0, SEEK_END) > size && ftruncate(to, size) != 0)
        code = errno;
    return code;
}

const char *fl_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int fl_open_named_temporary(char *path, size_t size) {
    snprintf(path, size, "%s/fitline-XXXXXX", fl_temporary_folder());
    int descriptor = mkstemp(path);
    if (descriptor >= 0)
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
}

int fl_open_temporary(void) {
    int descriptor = fl_extra_unnamed_file(fl_temporary_folder(), S_IRUSR | S_IWUSR);
    if (descriptor >= 0)
        return descriptor;
    char path[PATH_MAX];
    descriptor = fl_open_named_temporary(path, sizeof path);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

/* Takes the disk's room now, since a full disk would otherwise end the process in mid-write. */
static int claim_room(int descriptor, size_t bytes) {
    int code = posix_fallocate(descriptor, 0, (off_t)bytes);
    if (code != EINVAL && code != EOPNOTSUPP)
        return code;
    static const char zeros[4096];
    code = 0;
    for (size_t at = 0; at < bytes && code == 0; at += sizeof zeros)
        code = fl_write_all(descriptor, zeros, sizeof zeros);
    return code;
}

typedef struct {
    void *start;
    size_t bytes;
} mapping;

static void unmap(void *argument) {
    const mapping *map = argument;
    munmap(map->start, map->bytes);
}

fitline_status fl_map_temporary(fl_arena *arena, size_t bytes, const char *action, void **out,
                                fitline_error *error) {
    mapping *map = FL_NEW(arena, mapping, 1);
    if (!map)
        return fl_no_memory(error);
    int file = fl_open_temporary();
    if (file < 0)
        return fl_fail_errno(error, errno, "create a temporary file in", fl_temporary_folder());
    int code = claim_room(file, bytes);
    void *start = code ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    fl_close(file);
    if (start == MAP_FAILED)
        return fl_fail_errno(error, code ? code : errno, action, fl_temporary_folder());
    *map = (mapping){start, bytes};
    *out = start;
    fl_arena_defer(arena, unmap, map);
    return fl_arena_status(arena, error);
}
