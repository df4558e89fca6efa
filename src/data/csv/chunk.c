#include "data/csv/chunk.h"

#include <string.h>

#include "base/limits.h"
#include "base/unicode.h"
#include "data/csv/escapes.h"

enum { MOST_FIELDS = 1 << 18, INDEX_MARGIN = 16 };

_Static_assert((int)MOST_FIELDS > (int)FL_MAX_COLUMNS, "a chunk must hold the widest row");

static int32_t *create_index(fl_arena *arena, size_t capacity) {
    int32_t *index = FL_NEW(arena, int32_t, INDEX_MARGIN + capacity + FL_TEXT_MARGIN);
    if (!index)
        return NULL;
    index[INDEX_MARGIN - 1] = -1;
    return index + INDEX_MARGIN;
}

static fitline_status make_room(fl_chunk *chunk, size_t size, fitline_error *error) {
    if (size <= chunk->capacity)
        return FITLINE_OK;
    size_t capacity = fl_max(size, 2 * chunk->capacity);
    chunk->buffer = FL_NEW(chunk->arena, char, capacity + 1 + 2 * (size_t)FL_TEXT_MARGIN);
    fl_scan *scan = &chunk->scan;
    if (scan->capacity < MOST_FIELDS) {
        scan->capacity = fl_min(capacity + 2, MOST_FIELDS);
        scan->field_ends = create_index(chunk->arena, scan->capacity);
        scan->row_ends = create_index(chunk->arena, scan->capacity);
    }
    chunk->capacity = chunk->arena->failed ? 0 : capacity;
    return fl_arena_status(chunk->arena, error);
}

fitline_status fl_chunk_load(fl_chunk *chunk, int64_t offset, size_t size, fitline_error *error) {
    int64_t left = chunk->source->input.size - offset;
    if (!chunk->source->decoder && left > 0) /* a short file is read sooner than more room is cleared */
        size = fl_min(size, (size_t)left + 1);
    FL_TRY(make_room(chunk, size, error));
    char *text = chunk->buffer + FL_TEXT_MARGIN;
    size_t got;
    FL_TRY(fl_source_read(chunk->source, offset, text, size, &got, error));
    chunk->offset = offset;
    chunk->reaches_end = got < size;
    if (chunk->reaches_end && got > 0 && text[got - 1] != '\n')
        text[got++] = '\n';
    else if (got > 0 && text[got - 1] == '\r')
        got--; /* an LF may follow */
    memset(text + got, 0, FL_TEXT_MARGIN);
    chunk->scan.text = text;
    chunk->scan.size = got;
    return FITLINE_OK;
}

static fitline_status fail_without_a_row(const fl_chunk *chunk, size_t most, fitline_error *error) {
    const fl_scan *scan = &chunk->scan;
    if (scan->field_count >= scan->capacity)
        return fl_line_fail(chunk->source, chunk->line, error, "the row has more fields than the limit of %d",
                            FL_MAX_COLUMNS);
    size_t quote = (size_t)scan->open_quote;
    bool spans_lines = scan->open_quote >= 0 && fl_chunk_next_line(chunk, quote) > 0;
    if (!spans_lines)
        return fl_line_fail(chunk->source, chunk->line, error, "the row is longer than the limit of %zu MB",
                            most >> 20);
    return fl_line_fail(chunk->source, fl_chunk_line_at(chunk, quote), error,
                        "the quote that opens field %zu (%s) is never closed; close it, and double any "
                        "quote within the field",
                        scan->field_count + 1,
                        fl_show_bytes(scan->text + quote, strcspn(scan->text + quote, "\r\n")).text);
}

/* A lone quote in a comment would swallow the rows below it. Makes apostrophes of those in the first such
 * comment from *row on, and returns whether there was one. */
static bool disarm_comment(fl_chunk *chunk, size_t *row) {
    for (; *row <= chunk->scan.row_count; ++*row) {
        size_t start = fl_chunk_row_start(chunk, *row), quotes = 0;
        char *text = chunk->buffer + FL_TEXT_MARGIN;
        size_t end = text[start] == '#' && text[start + 1] == ' ' ? fl_chunk_next_line(chunk, start) : 0;
        for (size_t at = start; at < end; at++)
            quotes += text[at] == '"';
        if (quotes % 2 == 0)
            continue;
        for (size_t at = start; at < end; at++)
            text[at] = (char)(text[at] == '"' ? '\'' : text[at]);
        return true;
    }
    return false;
}

void fl_chunk_scan(fl_chunk *chunk) {
    fl_scan *scan = &chunk->scan;
    chunk->kernels->scan(scan);
    if (scan->has_quotes &&
        fl_double_escaped_quotes(chunk->buffer + FL_TEXT_MARGIN, scan->size, scan->delimiter))
        chunk->kernels->scan(scan);
    for (size_t row = 0; scan->has_quoted_breaks && disarm_comment(chunk, &row);)
        chunk->kernels->scan(scan);
}

fitline_status fl_chunk_read(fl_chunk *chunk, int64_t offset, size_t size, size_t most,
                             fitline_error *error) {
    fl_scan *scan = &chunk->scan;
    for (;; size = fl_min(4 * size, most)) {
        FL_TRY(fl_chunk_load(chunk, offset, size, error));
        fl_chunk_scan(chunk);
        if (scan->row_count > 0 || (scan->size == 0 && chunk->reaches_end))
            return FITLINE_OK;
        if (size >= most || chunk->reaches_end || scan->is_malformed || scan->field_count >= scan->capacity)
            return fail_without_a_row(chunk, most, error);
    }
}

fl_cell fl_chunk_cell(const fl_chunk *chunk, size_t row, size_t field) {
    const int32_t *before = chunk->scan.field_ends + chunk->scan.row_ends[(ptrdiff_t)row - 1] + field;
    return fl_cell_of(chunk->scan.text + before[0] + 1, (size_t)(before[1] - before[0] - 1));
}

size_t fl_chunk_field_count(const fl_chunk *chunk, size_t row) {
    const int32_t *row_end = chunk->scan.row_ends + row;
    size_t count = (size_t)(row_end[0] - row_end[-1]);
    if (chunk->scan.delimiter != ' ')
        return count;
    fl_cell last = fl_chunk_cell(chunk, row, count - 1);
    return count - (count > 1 && last.size == 0 && !last.was_quoted);
}

static size_t grid_field_count(const void *chunk, size_t row) {
    return fl_chunk_field_count(chunk, row);
}

static fl_cell grid_cell(const void *chunk, size_t row, size_t field) {
    return fl_chunk_cell(chunk, row, field);
}

fl_grid fl_chunk_grid(const fl_chunk *chunk) {
    return (fl_grid){chunk, chunk->scan.row_count, grid_field_count, grid_cell, chunk->scan.delimiter};
}

bool fl_chunk_row_is_blank(const fl_chunk *chunk, size_t row) {
    fl_grid grid = fl_chunk_grid(chunk);
    return fl_grid_row_is_blank(&grid, row);
}

int64_t fl_chunk_line_at(const fl_chunk *chunk, size_t at) {
    const char *text = chunk->scan.text;
    uint32_t breaks = 0;
    for (size_t i = 0; i < at; i++)
        breaks += (uint32_t)((text[i] == '\n') | ((text[i] == '\r') & (text[i + 1] != '\n')));
    return chunk->line + breaks;
}

size_t fl_chunk_next_line(const fl_chunk *chunk, size_t at) {
    const char *text = chunk->scan.text;
    for (; at < chunk->scan.size; at++)
        if (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n'))
            return at + 1;
    return 0;
}
