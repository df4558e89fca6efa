/* Text that threads can read at any offset, so that a pipe or a compressed file is cut into the same tasks
 * as a plain file and gives the same bits. What must be decoded in order is held in a moving window. */
#ifndef FL_DATA_INPUT_SOURCE_H
#define FL_DATA_INPUT_SOURCE_H

#include "data/input/decoder.h"
#include "platform/lock.h"

typedef struct fl_segment fl_segment;

/* Starts as {.input = {...}, .encoding = ...}. */
typedef struct {
    fl_raw_input input;
    const char *encoding;
    fl_decoder *decoder; /* NULL while closed, and for plain text that needs no window */
    fl_lock lock;        /* guards the rest */
    fl_condition grown;
    fl_segment *first, *last, *spare;
    int64_t start, end; /* of the window */
    int64_t stored_position;
    bool is_growing, has_ended;
    fitline_status status;
    fitline_error *error; /* of a failed decoding */
} fl_source;

/* Opens the source, or rewinds it, so that it can be read from its start. */
fitline_status fl_source_rewind(fl_source *source, fitline_error *error);
/* The same, but nothing before `offset` will be read. */
fitline_status fl_source_rewind_to(fl_source *source, int64_t offset, fitline_error *error);
/* Fills the buffer unless the text ends. */
fitline_status fl_source_read(fl_source *source, int64_t offset, char *buffer, size_t size, size_t *got,
                              fitline_error *error);
/* Says that nothing before `offset` will be read until the next rewind. */
void fl_source_release(fl_source *source, int64_t offset);
/* The length of the text, or -1 if that is not known yet. */
int64_t fl_source_size(const fl_source *source);
/* About how many stored bytes lie before `offset`. */
int64_t fl_source_stored_offset(fl_source *source, int64_t offset);
/* Ends a call's use of it: forgets its progress, and frees what a rewind can get back, which for a pipe is
 * nothing. */
void fl_source_rest(fl_source *source);
void fl_source_close(fl_source *source);

/* Starts the message in `error` with "FILE:LINE: ". */
void fl_locate_line(const fl_source *source, int64_t line, fitline_error *error);
/* The same, but for a sheet with the cell of that field, from 0: "FILE[SHEET]!D6: ". */
void fl_locate_cell(const fl_source *source, int64_t line, size_t field, fitline_error *error);
#define fl_line_fail(source, line, error, ...)                                                               \
    (fl_explain(error, __VA_ARGS__), fl_locate_line(source, line, error), FITLINE_BAD_DATA)

#endif
