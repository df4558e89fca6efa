/* Running another program to its end: directly, with no shell. */
#ifndef FL_PLATFORM_PROCESS_H
#define FL_PLATFORM_PROCESS_H

#include "base/text.h"
#include "platform/progress.h"

typedef enum {
    FL_PROCESS_SUCCEEDED,
    FL_PROCESS_FAILED,
    FL_PROCESS_NOT_FOUND,
    FL_PROCESS_WROTE_TOO_MUCH /* for the limit on a file's size */
} fl_process_outcome;

typedef struct {
    /* The caller's. */
    char *const *arguments; /* ends with NULL; the first is looked up on the PATH */
    const fl_text *input;
    fl_progress *progress; /* a cancellation kills it; may be NULL */
    /* Set by the run. */
    fl_process_outcome outcome;
    int output, complaints; /* files with what it wrote, or -1. The caller closes them, even on failure. */
    bool has_output;
} fl_process;

/* Fails only if the program could not be tried, or was cancelled. */
fitline_status fl_process_run(fl_process *process, fitline_error *error);

#endif
