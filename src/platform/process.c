#include "platform/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/extras.h"
#include "platform/files.h"

extern char **environ;

enum { STREAM_COUNT = 3, NOT_FOUND_STATUS = 127, POLL_MILLISECONDS = 2 };

/* Files and not pipes, so that nothing can deadlock, and no SIGPIPE can end the caller. The descriptor
 * is above the standard three even if the caller has closed those. */
static int create_stream(void) {
    int created = fl_extra_memory_file();
    if (created < 0)
        created = fl_open_temporary();
    if (created < 0 || created >= STREAM_COUNT)
        return created;
    int moved = fcntl(created, F_DUPFD_CLOEXEC, STREAM_COUNT);
    fl_close(created);
    return moved;
}

/* Had it inherited an ignored SIGXFSZ, a program might cut its output at a limit on size, and succeed. */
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
static int start(const fl_process *process, int input, pid_t *child) {
    const int streams[STREAM_COUNT] = {input, process->output, process->complaints};
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    for (int i = 0; i < STREAM_COUNT && code == 0; i++)
        code = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (code == 0)
        code = spawn(process->arguments, &actions, child);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* If the caller ignores SIGCHLD the status is lost and stays 0, and only the output can tell. POSIX has no
 * wait with a time limit that leaves the caller's signals alone, so a wait that can be cancelled polls. */
static fitline_status wait_for(pid_t child, fl_progress *progress, int *wait_status, fitline_error *error) {
    fitline_status status = FITLINE_OK;
    for (;;) {
        bool polls = progress && progress->report && status == FITLINE_OK;
        pid_t ended = waitpid(child, wait_status, polls ? WNOHANG : 0);
        if (ended > 0 || (ended < 0 && errno != EINTR))
            return status;
        if (!polls)
            continue;
        status = fl_progress_check(progress, error);
        if (status == FITLINE_OK)
            poll(NULL, 0, POLL_MILLISECONDS);
        else
            kill(child, SIGKILL);
    }
}

static fl_process_outcome outcome_of(int wait_status) {
    if (!WIFEXITED(wait_status))
        return WTERMSIG(wait_status) == SIGXFSZ ? FL_PROCESS_WROTE_TOO_MUCH : FL_PROCESS_FAILED;
    if (WEXITSTATUS(wait_status) == NOT_FOUND_STATUS)
        return FL_PROCESS_NOT_FOUND;
    return WEXITSTATUS(wait_status) == 0 ? FL_PROCESS_SUCCEEDED : FL_PROCESS_FAILED;
}

static fitline_status run_on(fl_process *process, int input, fitline_error *error) {
    const char *program = process->arguments[0];
    if (input < 0 || (process->output = create_stream()) < 0 || (process->complaints = create_stream()) < 0)
        return fl_fail_errno(error, errno, "create a temporary file for", program);
    int code = fl_write_all(input, process->input->bytes, process->input->size);
    if (code != 0)
        return fl_fail_errno(error, code, "write the input for", program);
    lseek(input, 0, SEEK_SET);
    pid_t child = 0;
    code = start(process, input, &child);
    process->outcome = FL_PROCESS_NOT_FOUND;
    if (code != 0)
        return code == ENOENT ? FITLINE_OK : fl_fail_errno(error, code, "start", program);
    int wait_status = 0;
    FL_TRY(wait_for(child, process->progress, &wait_status, error));
    process->outcome = outcome_of(wait_status);
    process->has_output = lseek(process->output, 0, SEEK_END) > 0;
    return FITLINE_OK;
}

fitline_status fl_process_run(fl_process *process, fitline_error *error) {
    process->output = process->complaints = -1;
    if (process->input->failed)
        return fl_no_memory(error);
    FL_TRY(fl_progress_check(process->progress, error));
    int input = create_stream();
    fitline_status status = run_on(process, input, error);
    fl_close(input);
    return status;
}
