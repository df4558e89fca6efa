/* A stretch of text that starts at a row, with its fields and rows found. */
#ifndef FL_DATA_CSV_CHUNK_H
#define FL_DATA_CSV_CHUNK_H

#include "data/input/source.h"
#include "data/layout/grid.h"
#include "kernels/kernels.h"

/* Starts as {.arena = ..., .kernels = ...}, with `source` and `scan.delimiter` set before each read. */
typedef struct {
    fl_arena *arena;
    const fl_kernels *kernels;
    fl_source *source;
    char *buffer;
    size_t capacity;
    int64_t offset; /* of the text in the source */
    int64_t line;   /* of its first row; the caller keeps it */
    bool reaches_end;
    fl_scan scan; /* field_ends[-1] and row_ends[-1] are -1 */
} fl_chunk;

/* Reads bytes without scanning them. */
fitline_status fl_chunk_load(fl_chunk *chunk, int64_t offset, size_t size, fitline_error *error);

/* Finds the fields and rows. Quotes that are mere characters may be respelt in the buffer. */
void fl_chunk_scan(fl_chunk *chunk);

/* Reads about `size` bytes, or up to `most` if the first row needs them. There are no rows only at the end.
 */
fitline_status fl_chunk_read(fl_chunk *chunk, int64_t offset, size_t size, size_t most, fitline_error *error);

/* The offset in the text where a row starts; row_count gives where the last one ends. */
static inline size_t fl_chunk_row_start(const fl_chunk *chunk, size_t row) {
    return (size_t)chunk->scan.field_ends[chunk->scan.row_ends[(ptrdiff_t)row - 1]] + 1;
}

/* Without the empty field that spaces at the end of a line would make. */
size_t fl_chunk_field_count(const fl_chunk *chunk, size_t row);
fl_cell fl_chunk_cell(const fl_chunk *chunk, size_t row, size_t field);
bool fl_chunk_row_is_blank(const fl_chunk *chunk, size_t row);
fl_grid fl_chunk_grid(const fl_chunk *chunk);

/* The line on which a byte of the text stands. */
int64_t fl_chunk_line_at(const fl_chunk *chunk, size_t at);

/* The offset just past the first line break at or after `at`, or 0 if there is none. */
size_t fl_chunk_next_line(const fl_chunk *chunk, size_t at);

#endif
