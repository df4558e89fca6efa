/* The bytes of a file, a pipe or a buffer, as they are stored. */
#ifndef FL_PLATFORM_RAW_INPUT_H
#define FL_PLATFORM_RAW_INPUT_H

#include <sys/stat.h>

#include "base/memory.h"
#include "platform/progress.h"

/* Enough for the signature of any format. */
enum { FL_HEAD_BYTES = 64 };

typedef struct {
    const char *name;      /* for messages */
    const char *path;      /* NULL for a buffer */
    const char *bytes;     /* of a buffer */
    const int *lent;       /* a descriptor that stands in for the path, or NULL */
    bool is_sheet;         /* text that was written from a sheet, whose cells messages can name */
    int64_t size;          /* -1 for a pipe */
    bool keeps_all;        /* whether to spool all of a pipe, rather than its first FL_MAX_SPOOL_BYTES */
    fl_progress *progress; /* of the call that is reading, which may cancel a wait; or NULL */
    /* Of the options that messages advise. */
    fitline_spelling spelling;
    /* Set by fl_raw_open. */
    bool is_open, was_opened;
    int descriptor;
    int64_t origin; /* standard input may be a file that is partly read */
    struct stat first_seen;
    int spool;       /* what the pipe has given so far, or -1 once that is given up */
    int spool_error; /* why it was given up; 0 for its size */
    int64_t piped;
    char head[FL_HEAD_BYTES]; /* of a pipe, which can be read again even with no spool */
} fl_raw_input;

/* Opens it if it is not open. A file must be as it was when it was first opened. */
fitline_status fl_raw_open(fl_raw_input *input, fitline_error *error);
/* Fills the buffer unless the input ends, and fails if a file has changed. Threads may share a file; a pipe
 * is read by one, in order, and may be read again from an earlier offset as long as it is spooled. */
fitline_status fl_raw_read(fl_raw_input *input, int64_t offset, char *buffer, size_t size, size_t *got,
                           fitline_error *error);
void fl_raw_close(fl_raw_input *input);
/* A path by which a library can open the file that is open here, even if it has no name or was replaced. */
typedef struct {
    char text[sizeof "/dev/fd/2147483647"];
} fl_descriptor_path;
const char *fl_raw_path(const fl_raw_input *input, fl_descriptor_path *room);
/* Moves it, open or not, and copies its names into `arena`. */
fl_raw_input fl_raw_take(fl_raw_input *input, fl_arena *arena);

#endif
