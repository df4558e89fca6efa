/* Text with blanks for numbers, which are spelt many at a time. */
#ifndef FL_OUTPUT_FORM_H
#define FL_OUTPUT_FORM_H

#include "base/text.h"
#include "kernels/kernels.h"

enum { FL_FORM_NUMBERS = 512 };

/* Starts as {0} but for its first five members. */
typedef struct {
    const fl_kernels *kernels;
    const fl_powers_of_ten *powers;
    size_t width;        /* the numbers in each blank, which get commas between them */
    const char *missing; /* for a number that is not finite */
    fl_text *out;
    fl_text text; /* the caller adds to it */
    size_t blank_count;
    uint32_t blanks[FL_FORM_NUMBERS]; /* their places in the text */
    double numbers[FL_FORM_NUMBERS];
} fl_form;

/* Moves the text to `out`, with its blanks filled in. */
void fl_form_flush(fl_form *form);
/* The same for the last time. */
void fl_form_finish(fl_form *form);

/* Adds a blank at the end of the text, and returns where its numbers go. */
static inline double *fl_form_blank(fl_form *form) {
    if ((form->blank_count + 1) * form->width > FL_FORM_NUMBERS)
        fl_form_flush(form);
    form->blanks[form->blank_count] = (uint32_t)form->text.size;
    return form->numbers + form->blank_count++ * form->width;
}

#endif
