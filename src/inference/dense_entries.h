/* Many combinations of a wide design's rows, in doubles. The entries that every row has in the same column
 * are multiplied out for several combinations at once, which loads each of them a fraction as often. */
#ifndef FL_INFERENCE_DENSE_ENTRIES_H
#define FL_INFERENCE_DENSE_ENTRIES_H

#include "kernels/kernels.h"

typedef struct fl_dense_entries fl_dense_entries;

/* For rows of at most so many entries. NULL if they are too few to gain, or when memory runs out. */
fl_dense_entries *fl_dense_entries_create(fl_arena *arena, const fl_kernels *kernels, size_t entries,
                                          size_t stride);

/* Takes the rows of `rows`, and `count` combinations whose coefficients are `width` apart. */
void fl_take_dense_entries(fl_dense_entries *dense, const fl_combination *rows, const double *coefficients,
                           size_t count, size_t width);

/* Does what kernels->combine does for one of them, which is quickest in order. It has no start. */
void fl_combine_dense(fl_dense_entries *dense, size_t index, fl_combination combination);

#endif
