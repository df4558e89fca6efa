#include "output/number_batch.h"

#include "base/digits.h"

enum { STEP = 32 };

/* Pieces are short, and a call to memcpy would cost more than copying a little too much. */
static char *copy_in_steps(char *to, const char *from, size_t size) {
    for (size_t done = 0; done < size; done += STEP)
        memcpy(to + done, from + done, STEP);
    return to + size;
}

void fl_number_batch_flush(fl_number_batch *batch) {
    char digits[FL_BATCH_NUMBERS * FL_NUMBER_BYTES + FL_TEXT_MARGIN];
    uint32_t ends[FL_BATCH_NUMBERS + 1] = {0};
    fl_number_rows rows = {batch->numbers, batch->place_count, batch->width, batch->missing};
    size_t size = batch->kernels->write_numbers(&rows, batch->powers, digits, ends + 1) + batch->text.size;
    batch->out->failed |= !fl_text_room(&batch->text, STEP);
    char *next = fl_text_room(batch->out, size + STEP);
    if (next) {
        size_t done = 0;
        for (size_t i = 0; i < batch->place_count; done = batch->places[i++]) {
            next = copy_in_steps(next, batch->text.bytes + done, batch->places[i] - done);
            next = copy_in_steps(next, digits + ends[i], ends[i + 1] - ends[i] - 1);
        }
        next = copy_in_steps(next, batch->text.bytes + done, batch->text.size - done);
        batch->out->size = (size_t)(next - batch->out->bytes);
    }
    batch->place_count = batch->text.size = 0;
}

void fl_number_batch_finish(fl_number_batch *batch) {
    fl_number_batch_flush(batch);
    fl_text_free(&batch->text);
}
