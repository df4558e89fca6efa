#include "data/input/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"

enum { SEGMENT_BYTES = 256 << 10 };

struct fl_segment {
    fl_segment *next;
    char bytes[SEGMENT_BYTES];
};

static void free_segments(fl_segment *segment) {
    while (segment) {
        fl_segment *next = segment->next;
        free(segment);
        segment = next;
    }
}

static void drop_window(fl_source *source) {
    fl_decoder_destroy(source->decoder);
    free_segments(source->first);
    free_segments(source->spare);
    free(source->error);
    *source = (fl_source){
        .input = source->input, .encoding = source->encoding, .lock = FL_LOCK, .grown = FL_CONDITION};
}

fitline_status fl_source_rewind(fl_source *source, fitline_error *error) {
    if (source->decoder && source->start == 0 && source->status != FITLINE_CANCELLED)
        return FITLINE_OK;
    drop_window(source);
    FL_TRY(fl_raw_open(&source->input, error));
    if (source->input.size >= 0 && !source->encoding) {
        char magic[FL_MAGIC_BYTES];
        size_t got;
        FL_TRY(fl_raw_read(&source->input, 0, magic, sizeof magic, &got, error));
        if (!fl_is_compressed(magic, got))
            return FITLINE_OK;
    }
    source->error = malloc(sizeof *source->error);
    if (!source->error)
        return fl_no_memory(error);
    return fl_decoder_create(&source->input, source->encoding, &source->decoder, error);
}

/* Called with the lock held. It lets go while it decodes, so that others can copy what is there. */
static void grow_window(fl_source *source) {
    fl_segment *segment = source->spare;
    if (segment)
        source->spare = segment->next;
    else
        segment = malloc(sizeof *segment);
    if (!segment) {
        source->status = fl_no_memory(source->error);
        return;
    }
    segment->next = NULL;
    source->is_growing = true;
    fl_lock_release(&source->lock);
    size_t got = 0;
    fitline_status status =
        fl_decoder_read(source->decoder, segment->bytes, SEGMENT_BYTES, &got, source->error);
    fl_lock_acquire(&source->lock);
    source->is_growing = false;
    source->status = status;
    *(source->first ? &source->last->next : &source->first) = segment;
    source->last = segment;
    if (status == FITLINE_OK) {
        source->end += (int64_t)got;
        source->has_ended = got < SEGMENT_BYTES;
    }
    source->stored_position = fl_decoder_position(source->decoder);
    fl_condition_broadcast(&source->grown);
}

/* Called with the lock held. The thread that decodes may be waiting on a pipe, to hear from this one. */
static fitline_status await_growth(fl_source *source, fitline_error *error) {
    if (fl_condition_wait_briefly(&source->grown, &source->lock))
        return FITLINE_OK;
    fl_lock_release(&source->lock);
    fitline_status status = fl_progress_check(source->input.progress, error);
    fl_lock_acquire(&source->lock);
    return status;
}

static size_t copy_from_window(const fl_source *source, int64_t offset, char *buffer, size_t size) {
    size = offset < source->end ? fl_min(size, (size_t)(source->end - offset)) : 0;
    size_t skip = (size_t)(offset - source->start);
    size_t copied = 0;
    for (const fl_segment *segment = source->first; copied < size; segment = segment->next) {
        if (skip >= SEGMENT_BYTES) {
            skip -= SEGMENT_BYTES;
            continue;
        }
        size_t count = fl_min(size - copied, SEGMENT_BYTES - skip);
        memcpy(buffer + copied, segment->bytes + skip, count);
        copied += count;
        skip = 0;
    }
    return size;
}

fitline_status fl_source_read(fl_source *source, int64_t offset, char *buffer, size_t size, size_t *got,
                              fitline_error *error) {
    if (!source->decoder)
        return fl_raw_read(&source->input, offset, buffer, size, got, error);
    fitline_status status = FITLINE_OK;
    fl_lock_acquire(&source->lock);
    while (source->end < offset + (int64_t)size && !source->has_ended && status == FITLINE_OK) {
        if (source->status != FITLINE_OK)
            status = fl_fail(error, source->status, "%s", source->error->message);
        else if (source->is_growing)
            status = await_growth(source, error);
        else
            grow_window(source);
    }
    *got = copy_from_window(source, offset, buffer, size);
    fl_lock_release(&source->lock);
    return status;
}

void fl_source_release(fl_source *source, int64_t offset) {
    fl_lock_acquire(&source->lock);
    while (source->first != source->last && source->start + SEGMENT_BYTES <= offset) {
        fl_segment *segment = source->first;
        source->first = segment->next;
        segment->next = source->spare;
        source->spare = segment;
        source->start += SEGMENT_BYTES;
    }
    fl_lock_release(&source->lock);
}

fitline_status fl_source_rewind_to(fl_source *source, int64_t offset, fitline_error *error) {
    FL_TRY(fl_source_rewind(source, error));
    for (int64_t at = SEGMENT_BYTES; source->decoder && at < offset; at += SEGMENT_BYTES) {
        char byte;
        size_t got;
        FL_TRY(fl_source_read(source, at, &byte, 1, &got, error));
        fl_source_release(source, at);
    }
    return FITLINE_OK;
}

int64_t fl_source_size(const fl_source *source) {
    if (!source->decoder)
        return source->input.size;
    return source->has_ended ? source->end : -1;
}

int64_t fl_source_stored_offset(fl_source *source, int64_t offset) {
    fl_lock_acquire(&source->lock);
    int64_t stored = source->decoder ? source->stored_position : offset;
    fl_lock_release(&source->lock);
    return stored;
}

void fl_source_rest(fl_source *source) {
    source->input.progress = NULL;
    if (source->input.size >= 0)
        fl_source_close(source);
}

void fl_source_close(fl_source *source) {
    drop_window(source);
    fl_raw_close(&source->input);
}

void fl_locate_line(const fl_source *source, int64_t line, fitline_error *error) {
    fl_explain(error, "%s:%" PRId64 ": %s", fl_show_path(source->input.name).text, line, fl_message(error));
}

void fl_locate_cell(const fl_source *source, int64_t line, size_t field, fitline_error *error) {
    enum { LETTERS = 26 };
    if (!source->input.is_sheet) {
        fl_locate_line(source, line, error);
        return;
    }
    char name[2 * sizeof field] = "", *letters = name + sizeof name - 1;
    for (size_t rest = field + 1; rest > 0; rest = (rest - 1) / LETTERS)
        *--letters = (char)('A' + (rest - 1) % LETTERS);
    fl_explain(error, "%s!%s%" PRId64 ": %s", fl_show_path(source->input.name).text, letters, line,
               fl_message(error));
}
