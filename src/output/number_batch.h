/* Text with places held for numbers, which a vector kernel then converts many at a time. */
#ifndef FL_OUTPUT_NUMBER_BATCH_H
#define FL_OUTPUT_NUMBER_BATCH_H

#include "base/text.h"
#include "kernels/kernels.h"

enum { FL_BATCH_NUMBERS = 512 };

/* Starts as {0} but for its first five members. */
typedef struct {
    const fl_kernels *kernels;
    const fl_powers_of_ten *powers;
    size_t width;        /* the numbers at each place, which get commas between them */
    const char *missing; /* for a number that is not finite */
    fl_text *out;
    fl_text text; /* the caller adds to it */
    size_t place_count;
    uint32_t places[FL_BATCH_NUMBERS]; /* offsets in the text */
    double numbers[FL_BATCH_NUMBERS];
} fl_number_batch;

/* Moves the text to `out`, with its numbers. */
void fl_number_batch_flush(fl_number_batch *batch);
/* The same for the last time. */
void fl_number_batch_finish(fl_number_batch *batch);

/* Holds a place at the end of the text, and returns where its numbers go. */
static inline double *fl_number_batch_add(fl_number_batch *batch) {
    if ((batch->place_count + 1) * batch->width > FL_BATCH_NUMBERS)
        fl_number_batch_flush(batch);
    batch->places[batch->place_count] = (uint32_t)batch->text.size;
    return batch->numbers + batch->place_count++ * batch->width;
}

#endif
