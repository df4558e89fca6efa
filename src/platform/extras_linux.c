/* Linux's extras. This is the one file of the library that sees more than POSIX. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/large_blocks.h"
#include "base/limits.h"
#include "platform/extras.h"
#include "platform/files.h"

enum { PIPE_BYTES = 1 << 20 };

void fl_advise_large_block(char *start, size_t bytes) {
    madvise(start, bytes, MADV_HUGEPAGE);
}

int fl_extra_unnamed_file(const char *folder, mode_t mode) {
    return open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
}

int fl_extra_memory_file(void) {
    return memfd_create("fitline", MFD_CLOEXEC);
}

int fl_extra_name_file(int descriptor, const char *name) {
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, path, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

/* Security modules label every file, and a new one too. */
bool fl_extra_has_attributes(const char *path) {
    char names[1024];
    ssize_t size = listxattr(path, names, sizeof names);
    for (const char *name = names; size > 0 && name < names + size; name += strlen(name) + 1)
        if (strncmp(name, "security.", strlen("security.")) != 0)
            return true;
    return size < 0 && errno == ERANGE;
}

void fl_extra_widen_pipe(int descriptor) {
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
}

bool fl_extra_is_privileged(void) {
    return getauxval(AT_SECURE) != 0;
}

const char *fl_extra_program_path(void) {
    return "/proc/self/exe";
}

const char *fl_extra_library_path(void) {
    static const char within_the_library = 0;
    Dl_info library;
    return dladdr(&within_the_library, &library) && library.dli_fname[0] == '/' ? library.dli_fname : NULL;
}

const char *fl_extra_cgroup_root(void) {
    return "";
}

size_t fl_extra_core_count(void) {
    cpu_set_t cores;
    /* It fails where the machine has more cores than the set can hold. */
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

fl_memory_use fl_extra_memory_use(void) {
    enum { MAPPED, RESIDENT, OF_FILES, CODE, UNUSED, WRITABLE, FIELDS }; /* as proc(5) lists them, in pages */
    char line[256];
    if (!fl_read_start("/proc/self/statm", line, sizeof line))
        return (fl_memory_use){0};
    double bytes[FIELDS];
    char *next = line;
    for (size_t i = 0; i < FIELDS; i++)
        bytes[i] = (double)strtoull(next, &next, 10) * (double)sysconf(_SC_PAGESIZE);
    return (fl_memory_use){bytes[MAPPED], bytes[WRITABLE], bytes[RESIDENT] - bytes[OF_FILES]};
}

/* Linux often starts or wakes a thread on its partner's core, and leaves another idle for tens of ms. So
 * where each worker can have a core, one that finds itself sharing moves to a free one. */
struct fl_placement {
    cpu_set_t allowed;
    size_t workers;
    atomic_int cores[FL_MAX_THREADS]; /* where each worker last began a task, plus one */
};

fl_placement *fl_extra_placement(fl_arena *arena, size_t workers) {
    fl_placement *placement = workers > 1 ? FL_NEW(arena, fl_placement, 1) : NULL;
    if (!placement || sched_getaffinity(0, sizeof placement->allowed, &placement->allowed) != 0)
        return NULL;
    placement->workers = workers;
    return (size_t)CPU_COUNT(&placement->allowed) >= workers ? placement : NULL;
}

static bool shares_a_core(fl_placement *placement, size_t worker, cpu_set_t *vacant) {
    int core = sched_getcpu() + 1;
    if (placement->cores[worker] != core)
        placement->cores[worker] = core;
    bool is_shared = false;
    *vacant = placement->allowed;
    for (size_t other = 0; other < placement->workers; other++) {
        int taken = placement->cores[other];
        is_shared |= other != worker && taken == core;
        if (taken > 0)
            CPU_CLR(taken - 1, vacant);
    }
    return is_shared;
}

int fl_extra_start_worker(fl_placement *placement, pthread_t *thread, pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument) {
#ifdef __GLIBC__
    cpu_set_t vacant;
    if (placement) {
        shares_a_core(placement, 0, &vacant);
        pthread_attr_setaffinity_np(attributes, sizeof vacant, &vacant);
    }
#endif
    int code = pthread_create(thread, attributes, start, argument);
    if (code == 0 && placement)
        pthread_setaffinity_np(*thread, sizeof placement->allowed, &placement->allowed);
    return code;
}

/* The first worker is the caller's thread, which is never moved. */
void fl_extra_place_worker(fl_placement *placement, size_t worker) {
    cpu_set_t vacant;
    if (placement && shares_a_core(placement, worker, &vacant) && worker > 0 &&
        sched_setaffinity(0, sizeof vacant, &vacant) == 0)
        sched_setaffinity(0, sizeof placement->allowed, &placement->allowed);
}
