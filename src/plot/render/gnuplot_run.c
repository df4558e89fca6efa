#include "plot/render/gnuplot_run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/unicode.h"
#include "platform/output_file.h"

enum { READ_BYTES = 1 << 16, STREAM_COUNT = 3, NOT_FOUND_STATUS = 127 };

int fl_text_add_file(fl_text *text, int descriptor) {
    for (off_t at = 0;;) {
        char *room = fl_text_room(text, READ_BYTES);
        if (!room)
            return ENOMEM;
        ssize_t size = pread(descriptor, room, READ_BYTES, at);
        if (size == 0)
            return 0;
        if (size < 0 && errno != EINTR)
            return errno;
        if (size > 0) {
            text->size += (size_t)size;
            at += size;
        }
    }
}

/* Files and not pipes, so that nothing can deadlock, and no SIGPIPE can end the caller. The descriptor
 * is above the standard three even if the caller has closed those. */
static int create_memory_file(void) {
    int created = memfd_create("fitline", MFD_CLOEXEC);
    if (created < 0 || created >= STREAM_COUNT)
        return created;
    int moved = fcntl(created, F_DUPFD_CLOEXEC, STREAM_COUNT);
    close(created);
    return moved;
}

/* Had it inherited an ignored SIGXFSZ, gnuplot would cut its picture at a limit on file size, and succeed. */
static int spawn(char *const *arguments, const posix_spawn_file_actions_t *actions, pid_t *child) {
    posix_spawnattr_t attributes;
    int code = posix_spawnattr_init(&attributes);
    if (code != 0)
        return code;
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    code = posix_spawnp(child, arguments[0], actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return code;
}

/* Returns 0, or an errno value. */
static int start(const fl_gnuplot_job *job, const int streams[static STREAM_COUNT], pid_t *child) {
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    for (int i = 0; i < STREAM_COUNT && code == 0; i++)
        code = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    /* A descriptor that is duplicated onto itself stays open in the child. */
    for (size_t i = 0; i < job->input_count && code == 0; i++)
        code = posix_spawn_file_actions_adddup2(&actions, job->inputs[i], job->inputs[i]);
    /* Given as a file, the script ends at its first error, with a failing status. */
    char *arguments[] = {(char *)job->program, "--default-settings", "/dev/stdin", NULL};
    if (code == 0)
        code = spawn(arguments, &actions, child);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* The exit status, or minus the signal that ended it. If the caller ignores SIGCHLD the status is lost, and
 * only the output can tell. */
static int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static fitline_status fail_with_last_words(int complaints, fitline_error *error) {
    fl_text said = {0};
    fl_text_add_file(&said, complaints);
    while (said.size > 0 && said.bytes[said.size - 1] == '\n')
        said.size--;
    const char *words = fl_text_string(&said);
    const char *last_line = strrchr(words, '\n') ? strrchr(words, '\n') + 1 : words;
    fl_explain(error, "gnuplot could not draw the figure: %s; it must be version 5.4 or later, with cairo",
               *last_line ? fl_show_path(last_line).text : "it gave no reason");
    fl_text_free(&said);
    return FITLINE_IO;
}

static fitline_status run_on(const fl_gnuplot_job *job, const int streams[static STREAM_COUNT],
                             fitline_error *error) {
    int code = fl_write_all(streams[STDIN_FILENO], job->script->bytes, job->script->size);
    if (code != 0)
        return fl_fail_errno(error, code, "write", "the script for gnuplot");
    lseek(streams[STDIN_FILENO], 0, SEEK_SET);
    pid_t child = 0;
    code = start(job, streams, &child);
    int exit_status = code == 0 ? wait_for(child) : 0;
    if (code == ENOENT || exit_status == NOT_FOUND_STATUS)
        return fl_fail(error, FITLINE_IO,
                       "drawing needs gnuplot, and '%s' was not found; run 'make figures', or install it "
                       "('sudo apt-get install gnuplot-nox'), or set FITLINE_GNUPLOT to its path",
                       fl_show_path(job->program).text);
    if (code != 0)
        return fl_fail_errno(error, code, "start", job->program);
    if (exit_status == -SIGXFSZ)
        return fl_fail_errno(error, EFBIG, "write", "the picture");
    if (exit_status != 0 || lseek(streams[STDOUT_FILENO], 0, SEEK_END) <= 0)
        return fail_with_last_words(streams[STDERR_FILENO], error);
    return FITLINE_OK;
}

fitline_status fl_gnuplot_run(const fl_gnuplot_job *job, int *picture, fitline_error *error) {
    fitline_status status = job->script->failed ? fl_no_memory(error) : FITLINE_OK;
    int streams[STREAM_COUNT] = {-1, -1, -1};
    for (int i = 0; i < STREAM_COUNT && status == FITLINE_OK; i++) {
        streams[i] = create_memory_file();
        if (streams[i] < 0)
            status = fl_fail_errno(error, errno, "create", "a file in memory for gnuplot");
    }
    if (status == FITLINE_OK)
        status = run_on(job, streams, error);
    *picture = status == FITLINE_OK ? streams[STDOUT_FILENO] : -1;
    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams[i] >= 0 && streams[i] != *picture)
            close(streams[i]);
    return status;
}

fitline_status fl_gnuplot_draw(const fl_gnuplot_job *job, fl_text *out, fitline_error *error) {
    int picture = -1;
    FL_TRY(fl_gnuplot_run(job, &picture, error));
    int code = fl_text_add_file(out, picture);
    close(picture);
    return code == 0 ? FITLINE_OK : fl_fail_errno(error, code, "read", "what gnuplot drew");
}
