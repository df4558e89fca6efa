/* The extras of a system that has none. */
#include <errno.h>
#include <unistd.h>

#include "base/large_blocks.h"
#include "platform/extras.h"

void fl_advise_large_block(char *start, size_t bytes) { /* NOLINT(readability-non-const-parameter) */
    (void)start, (void)bytes;
}

int fl_extra_unnamed_file(const char *folder, mode_t mode) {
    (void)folder, (void)mode;
    return -1;
}

int fl_extra_memory_file(void) {
    return -1;
}

int fl_extra_name_file(int descriptor, const char *name) {
    (void)descriptor, (void)name;
    return ENOTSUP;
}

bool fl_extra_has_attributes(const char *path) {
    (void)path;
    return false;
}

void fl_extra_widen_pipe(int descriptor) {
    (void)descriptor;
}

bool fl_extra_is_privileged(void) {
    return getuid() != geteuid() || getgid() != getegid();
}

const char *fl_extra_program_path(void) {
    return NULL;
}

const char *fl_extra_library_path(void) {
    return NULL;
}

const char *fl_extra_cgroup_root(void) {
    return NULL;
}

size_t fl_extra_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

fl_memory_use fl_extra_memory_use(void) {
    return (fl_memory_use){0};
}

fl_placement *fl_extra_placement(fl_arena *arena, size_t workers) {
    (void)arena, (void)workers;
    return NULL;
}

int fl_extra_start_worker(fl_placement *placement, pthread_t *thread, pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument) {
    (void)placement;
    return pthread_create(thread, attributes, start, argument);
}

void fl_extra_place_worker(fl_placement *placement, size_t worker) {
    (void)placement, (void)worker;
}
