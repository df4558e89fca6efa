#include "platform/raw_input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/unicode.h"
#include "platform/extras.h"
#include "platform/files.h"
#include <poll.h>

static fitline_status fail_changed(const fl_raw_input *input, fitline_error *error) {
    return fl_fail(error, FITLINE_IO, "%s changed while it was being read; try again once it is complete",
                   fl_show_path(input->name).text);
}

static bool is_as_first_seen(const fl_raw_input *input, const struct stat *now) {
    const struct stat *then = &input->first_seen;
    return now->st_ino == then->st_ino && now->st_size == then->st_size &&
           now->st_mtim.tv_sec == then->st_mtim.tv_sec && now->st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static void describe(fl_raw_input *input, const struct stat *status) {
    input->first_seen = *status;
    /* Files of the kernel's own making claim to be empty. */
    if (S_ISREG(status->st_mode) && status->st_size > 0) {
        input->origin = input->lent ? 0 : lseek(input->descriptor, 0, SEEK_CUR);
        input->size = status->st_size > input->origin ? status->st_size - input->origin : 0;
        return;
    }
    input->size = -1;
    fl_extra_widen_pipe(input->descriptor);
    input->spool = fl_open_temporary();
    input->spool_error = input->spool < 0 ? errno : 0;
}

fitline_status fl_raw_open(fl_raw_input *input, fitline_error *error) {
    if (input->is_open || !input->path)
        return FITLINE_OK;
    int given = input->lent ? *input->lent : strcmp(input->path, "-") == 0 ? STDIN_FILENO : -1;
    input->descriptor = given >= 0 ? fcntl(given, F_DUPFD_CLOEXEC, 0) : fl_open_to_read(input->path);
    if (input->descriptor < 0)
        return fl_fail_errno(error, errno, "open", input->name);
    input->is_open = true;
    input->spool = -1;
    struct stat now;
    if (fstat(input->descriptor, &now) != 0)
        return fl_fail_errno(error, errno, "open", input->name);
    if (!input->was_opened)
        describe(input, &now);
    input->was_opened = true;
    return is_as_first_seen(input, &now) ? FITLINE_OK : fail_changed(input, error);
}

/* Fills the buffer unless the pipe ends. However long the writer is silent, the read can be cancelled. */
static fitline_status read_more(fl_raw_input *input, char *buffer, size_t size, size_t *got,
                                fitline_error *error) {
    bool polls = input->progress && input->progress->report;
    while (*got < size) {
        FL_TRY(fl_progress_check(input->progress, error));
        struct pollfd wait = {.fd = input->descriptor, .events = POLLIN};
        int ready = polls ? poll(&wait, 1, FL_PROGRESS_MILLISECONDS) : 1;
        if (ready == 0)
            continue;
        ssize_t count = ready < 0 ? -1 : read(input->descriptor, buffer + *got, size - *got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno == EAGAIN) /* an inherited pipe may be set not to block */
            polls = true;
        else if (errno != EINTR)
            return fl_fail_errno(error, errno, "read", input->name);
    }
    return FITLINE_OK;
}

static void add_to_spool(fl_raw_input *input, const char *bytes, size_t size) {
    if (input->piped < FL_HEAD_BYTES)
        memcpy(input->head + input->piped, bytes, fl_min(size, (size_t)(FL_HEAD_BYTES - input->piped)));
    input->piped += (int64_t)size;
    if (input->spool < 0)
        return;
    bool is_too_long = !input->keeps_all && input->piped > FL_MAX_SPOOL_BYTES;
    if (is_too_long || (input->spool_error = fl_write_all(input->spool, bytes, size)) != 0) {
        close(input->spool);
        input->spool = -1;
    }
}

static fitline_status read_again(const fl_raw_input *input, int64_t offset, char *buffer, size_t size,
                                 size_t *got, fitline_error *error) {
    if (input->piped <= FL_HEAD_BYTES) {
        *got = fl_min(size, (size_t)(input->piped - offset));
        memcpy(buffer, input->head + offset, *got);
        return FITLINE_OK;
    }
    if (input->spool_error)
        return fl_fail_errno(error, input->spool_error, "keep a temporary copy (see TMPDIR) of", input->name);
    if (input->spool < 0)
        return fl_fail(error, FITLINE_IO, "%s is a pipe, too long to read a second time; save it as a file",
                       fl_show_path(input->name).text);
    int code = fl_read_at(input->spool, offset, buffer, size, got);
    return code ? fl_fail_errno(error, code, "read", input->name) : FITLINE_OK;
}

static fitline_status read_pipe(fl_raw_input *input, int64_t offset, char *buffer, size_t size, size_t *got,
                                fitline_error *error) {
    *got = 0;
    if (offset < input->piped)
        FL_TRY(read_again(input, offset, buffer, size, got, error));
    size_t old = *got;
    fitline_status status = read_more(input, buffer, size, got, error);
    add_to_spool(input, buffer + old, *got - old);
    return status;
}

fitline_status fl_raw_read(fl_raw_input *input, int64_t offset, char *buffer, size_t size, size_t *got,
                           fitline_error *error) {
    if (input->size < 0)
        return read_pipe(input, offset, buffer, size, got, error);
    size = offset < input->size ? fl_min(size, (size_t)(input->size - offset)) : 0;
    if (!input->path) {
        if (size)
            memcpy(buffer, input->bytes + offset, size);
        *got = size;
        return FITLINE_OK;
    }
    int code = fl_read_at(input->descriptor, input->origin + offset, buffer, size, got);
    /* A write stamps the file before its bytes land, so old and new bytes are never mixed unseen. */
    struct stat now;
    if (code || fstat(input->descriptor, &now) != 0)
        return fl_fail_errno(error, code ? code : errno, "read", input->name);
    return *got == size && is_as_first_seen(input, &now) ? FITLINE_OK : fail_changed(input, error);
}

void fl_raw_close(fl_raw_input *input) {
    if (!input->is_open)
        return;
    close(input->descriptor);
    if (input->spool >= 0)
        close(input->spool);
    input->is_open = false;
}

fl_raw_input fl_raw_take(fl_raw_input *input, fl_arena *arena) {
    fl_raw_input taken = *input;
    taken.name = fl_arena_string(arena, input->name);
    taken.path = fl_arena_string(arena, input->path);
    input->is_open = false;
    return taken;
}

const char *fl_raw_path(const fl_raw_input *input, fl_descriptor_path *room) {
    snprintf(room->text, sizeof room->text, "/dev/fd/%d", input->descriptor);
    bool has_name = !input->lent && strcmp(input->path, "-") != 0;
    return has_name && access(room->text, R_OK) != 0 ? input->path : room->text;
}
