/* An input as a stream, for libraries that read a few bytes at a time through callbacks. */
#ifndef FL_DATA_FORMATS_BUFFERED_INPUT_H
#define FL_DATA_FORMATS_BUFFERED_INPUT_H

#include "platform/raw_input.h"

/* The caller sets the first three members. */
typedef struct {
    fl_raw_input *input;
    char *buffer;
    size_t capacity;
    int64_t position, buffer_start;
    size_t buffered;
    fitline_status status; /* of the first failure, which such a library could not pass on */
    fitline_error error;
} fl_buffered_input;

/* Returns fewer bytes only at the end, or after a failure. */
size_t fl_buffered_read(fl_buffered_input *stream, void *out, size_t size);

/* Moves to `origin` plus `offset`, which may be past the end. Returns false if there is no such place. */
bool fl_buffered_seek(fl_buffered_input *stream, int64_t origin, int64_t offset);

#endif
