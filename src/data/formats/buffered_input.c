#include "data/formats/buffered_input.h"

#include <string.h>

static fitline_status refill(fl_buffered_input *s) {
    s->buffer_start = s->position;
    s->buffered = 0;
    FL_TRY(fl_progress_check(s->input->progress, &s->error));
    return fl_raw_read(s->input, s->position, s->buffer, s->capacity, &s->buffered, &s->error);
}

size_t fl_buffered_read(fl_buffered_input *s, void *out, size_t size) {
    size_t done = 0;
    while (done < size && s->position < s->input->size && s->status == FITLINE_OK) {
        size_t skipped = (size_t)(s->position - s->buffer_start);
        if (skipped >= s->buffered) {
            s->status = refill(s);
            continue;
        }
        size_t count = fl_min(size - done, s->buffered - skipped);
        memcpy((char *)out + done, s->buffer + skipped, count);
        done += count;
        s->position += (int64_t)count;
    }
    return done;
}

bool fl_buffered_seek(fl_buffered_input *s, int64_t origin, int64_t offset) {
    bool is_possible = offset >= -origin && offset <= INT64_MAX - origin;
    if (is_possible)
        s->position = origin + offset;
    return is_possible;
}
