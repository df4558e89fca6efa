#include "output/form.h"

#include "base/digits.h"

enum { STEP = 32 };

/* Pieces are short, and a call to memcpy would cost more than copying a little too much. */
static char *copy_in_steps(char *to, const char *from, size_t size) {
    for (size_t done = 0; done < size; done += STEP)
        memcpy(to + done, from + done, STEP);
    return to + size;
}

void fl_form_flush(fl_form *form) {
    char spelt[FL_FORM_NUMBERS * FL_NUMBER_BYTES + FL_TEXT_MARGIN];
    uint32_t ends[FL_FORM_NUMBERS + 1] = {0};
    fl_number_rows rows = {form->numbers, form->blank_count, form->width, form->missing};
    size_t size = form->kernels->write_numbers(&rows, form->powers, spelt, ends + 1) + form->text.size;
    form->out->failed |= !fl_text_room(&form->text, STEP);
    char *next = fl_text_room(form->out, size + STEP);
    if (next) {
        size_t done = 0;
        for (size_t i = 0; i < form->blank_count; done = form->blanks[i++]) {
            next = copy_in_steps(next, form->text.bytes + done, form->blanks[i] - done);
            next = copy_in_steps(next, spelt + ends[i], ends[i + 1] - ends[i] - 1);
        }
        next = copy_in_steps(next, form->text.bytes + done, form->text.size - done);
        form->out->size = (size_t)(next - form->out->bytes);
    }
    form->blank_count = form->text.size = 0;
}

void fl_form_finish(fl_form *form) {
    fl_form_flush(form);
    fl_text_free(&form->text);
}
