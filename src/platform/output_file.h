/* A file that is replaced whole or not at all: written out of sight, and then put in its place. */
#ifndef FL_PLATFORM_OUTPUT_FILE_H
#define FL_PLATFORM_OUTPUT_FILE_H

#include "base/memory.h"

typedef enum {
    FL_OUTPUT_STREAMED, /* a device, a pipe or an open descriptor, which gets the bytes as they come */
    FL_OUTPUT_RENAMED,  /* the new file takes the old one's name */
    FL_OUTPUT_COPIED    /* the old file must stay the same file, so the new bytes are copied into it */
} fl_output_method;

typedef struct {
    fitline_writer writer; /* appends to the file; the struct must not move while it is in use */
    fl_arena arena;
    const char *path, *target; /* as given, and at the end of its links */
    const char *temporary;     /* the hidden name, while it has one */
    const char *rescued;       /* a copy of the old content, if that could not be put back */
    fl_output_method method;
    int descriptor, write_error;
} fl_output_file;

fitline_status fl_output_open(fl_output_file *file, const char *path, fitline_error *error);

/* Keeps the file if `status` is FITLINE_OK, and removes it otherwise. Returns the first failure. */
fitline_status fl_output_close(fl_output_file *file, fitline_status status, fitline_error *error);

#endif
