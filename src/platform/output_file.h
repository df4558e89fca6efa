/* A file that is replaced whole or not at all: written out of sight, then renamed. */
#ifndef FL_OUTPUT_FILE_H
#define FL_OUTPUT_FILE_H

#include "base/memory.h"

typedef struct {
    fitline_writer writer; /* appends to the file; the struct must not move while it is in use */
    fl_arena arena;
    const char *path, *target;
    /* A path to it while it has no name, and its hidden name. A device or a pipe has neither. */
    const char *unnamed, *temporary;
    int descriptor, write_error;
} fl_output_file;

fitline_status fl_output_open(fl_output_file *file, const char *path, fitline_error *error);

/* Keeps the file if `status` is FITLINE_OK, and removes it otherwise. Returns the first failure. */
fitline_status fl_output_close(fl_output_file *file, fitline_status status, fitline_error *error);

/* TMPDIR, or else /tmp. */
const char *fl_temporary_folder(void);
/* A file there with no name, which goes when it is closed. Returns its descriptor, or -1 with errno set. */
int fl_open_temporary(void);

/* Returns 0, or an errno value. */
int fl_write_all(int descriptor, const char *bytes, size_t size);

#endif
