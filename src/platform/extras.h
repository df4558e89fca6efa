/* What a system may offer beyond POSIX. None of it changes a result. extras_linux.c has Linux's, and
 * extras_posix.c does without; a port to another system is one more such file. For this folder alone. */
#ifndef FL_PLATFORM_EXTRAS_H
#define FL_PLATFORM_EXTRAS_H

#include <pthread.h>
#include <sys/types.h>

#include "base/memory.h"

/* These two give a descriptor for reading and writing a new file that has no name, or -1. */
int fl_extra_unnamed_file(const char *folder, mode_t mode);
int fl_extra_memory_file(void);
/* Gives the first kind a name. Returns 0, or an errno value. */
int fl_extra_name_file(int descriptor, const char *name);

/* Whether a file has an access list or other extended attributes, which a new file would lack. */
bool fl_extra_has_attributes(const char *path);

void fl_extra_widen_pipe(int descriptor);

/* Whether the process has more rights than whoever started it, and so must not trust its environment. */
bool fl_extra_is_privileged(void);

/* Paths to the files of the program and of this library; NULL where unknown. */
const char *fl_extra_program_path(void);
const char *fl_extra_library_path(void);

/* Where /proc and /sys are, as a prefix; NULL if the system has no control groups. */
const char *fl_extra_cgroup_root(void);

/* The cores that the calling thread may run on. */
size_t fl_extra_core_count(void);

typedef struct {
    double mapped, writable, resident; /* bytes; the last without the pages of files */
} fl_memory_use;

/* Zeros where unknown. */
fl_memory_use fl_extra_memory_use(void);

/* Keeps the workers of one parallel reduce on different cores. NULL, which the other two accept, leaves that
 * to the system. */
typedef struct fl_placement fl_placement;
fl_placement *fl_extra_placement(fl_arena *arena, size_t workers);
/* As pthread_create. */
int fl_extra_start_worker(fl_placement *placement, pthread_t *thread, pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument);
/* A worker calls it before each task. */
void fl_extra_place_worker(fl_placement *placement, size_t worker);

#endif
