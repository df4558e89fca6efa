#include "faults/failing.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <iconv.h>
#include <jansson.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>
#include <zstd.h>

enum { SITE_FRAMES = 8, SITE_SLOTS = 1 << 20, CALLS_WHILE_NEW = 2, MOST_SURVEYED_CALLS = 1 << 20 };

static fault_kind planned;
static bool is_lasting, is_surveying;
static long spared_calls;
static atomic_long calls;
static atomic_int calls_from_site[SITE_SLOTS];
static bool is_new_site[MOST_SURVEYED_CALLS];

void *__real_malloc(size_t size);

/* Jansson 2.14 ignores a failure to double its lexer's buffer, and then overruns it. So those sizes never
 * fail. */
static void *allocate_for_jansson(size_t size) {
    enum { FIRST_DOUBLED_BYTES = 32 };
    bool may_be_lexer = size >= FIRST_DOUBLED_BYTES && (size & (size - 1)) == 0;
    return may_be_lexer ? __real_malloc(size) : malloc(size); /* this file's malloc is the wrapped one */
}

void fault_plan(fault_kind kind, long spared, bool lasts) {
    json_set_alloc_funcs(allocate_for_jansson, free);
    planned = kind;
    spared_calls = spared;
    is_lasting = lasts;
    is_surveying = false;
    calls = 0;
}

void fault_survey(fault_kind kind) {
    fault_plan(kind, LONG_MAX, false);
    is_surveying = true;
}

bool fault_is_new_site(long call) {
    return call >= MOST_SURVEYED_CALLS || is_new_site[call];
}

static void note_site(long call) {
    void *frames[SITE_FRAMES];
    uint64_t hash = 0;
    for (int i = backtrace(frames, SITE_FRAMES); i-- > 0;)
        hash = (hash + ((uintptr_t)frames[i] & 0xfff)) * 0x9e3779b97f4a7c15u; /* the bits that never move */
    if (call < MOST_SURVEYED_CALLS)
        is_new_site[call] = calls_from_site[(hash >> 32) % SITE_SLOTS]++ < CALLS_WHILE_NEW;
}

bool fault_strikes(fault_kind kind) {
    if (kind != planned)
        return false;
    long call = calls++;
    if (is_surveying)
        note_site(call);
    return call == spared_calls || (call > spared_calls && is_lasting);
}

long fault_end(void) {
    planned = FAULT_NONE;
    return calls;
}

static const fault_lack *lacked;

void fault_lack_calls(const fault_lack *lacks) {
    lacked = lacks;
}

static bool is_lacked(const char *function) {
    for (const fault_lack *lack = lacked; lack && lack->function; lack++)
        if (strcmp(lack->function, function) == 0) {
            errno = lack->code;
            return true;
        }
    return false;
}

/* The function `name` gives `failure`, with errno set to `code`, when a fault of `kind` strikes. */
#define WRAP(kind, code, failure, type, name, parameters, arguments)                                         \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters {                                                                          \
        if (is_lacked(#name))                                                                                \
            return failure;                                                                                  \
        if (!fault_strikes(kind))                                                                            \
            return __real_##name arguments;                                                                  \
        errno = code;                                                                                        \
        return failure;                                                                                      \
    }

/* clang-format off */
WRAP(FAULT_MEMORY, ENOMEM, NULL, void *, malloc, (size_t size), (size))
WRAP(FAULT_MEMORY, ENOMEM, NULL, void *, calloc, (size_t count, size_t size), (count, size))
WRAP(FAULT_MEMORY, ENOMEM, NULL, void *, realloc, (void *old, size_t size), (old, size))
WRAP(FAULT_MEMORY, ENOMEM, NULL, char *, realpath, (const char *path, char *out), (path, out))
WRAP(FAULT_MEMORY, ENOMEM, NULL, ZSTD_DStream *, ZSTD_createDStream, (void), ())
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
WRAP(FAULT_MEMORY, ENOMEM, (iconv_t)-1, iconv_t, iconv_open, (const char *to, const char *from), (to, from))
WRAP(FAULT_MEMORY, ENOMEM, UTF8PROC_ERROR_NOMEM, ssize_t, utf8proc_map,
     (const uint8_t *text, ssize_t size, uint8_t **out, utf8proc_option_t options), (text, size, out, options))
WRAP(FAULT_THREAD, EAGAIN, EAGAIN, int, pthread_create,
     (pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *context),
     (thread, attributes, start, context))
WRAP(FAULT_DESCRIPTOR, EMFILE, -1, int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(FAULT_DESCRIPTOR, EMFILE, -1, int, mkstemp64, (char *path), (path))
WRAP(FAULT_DESCRIPTOR, EMFILE, -1, int, memfd_create, (const char *name, unsigned flags), (name, flags))
WRAP(FAULT_DESCRIPTOR, EMFILE, -1, int, fl_extra_unnamed_file, (const char *path, mode_t mode), (path, mode))
WRAP(FAULT_READ, EIO, -1, ssize_t, read, (int file, void *out, size_t size), (file, out, size))
WRAP(FAULT_READ, EIO, -1, ssize_t, pread64, (int file, void *out, size_t size, off_t at), (file, out, size, at))
WRAP(FAULT_DISK, ENOSPC, -1, ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size))
WRAP(FAULT_DISK, ENOSPC, -1, int, fsync, (int file), (file))
WRAP(FAULT_DISK, ENOSPC, -1, int, fchmod, (int file, mode_t mode), (file, mode))
WRAP(FAULT_DISK, ENOSPC, -1, int, rename, (const char *from, const char *to), (from, to))
WRAP(FAULT_DISK, ENOSPC, -1, int, linkat,
     (int folder, const char *from, int other, const char *to, int flags), (folder, from, other, to, flags))
/* clang-format on */
