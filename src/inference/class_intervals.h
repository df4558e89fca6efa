/* Confidence intervals of a multinomial's predictions, by the delta method. That of a probability is made on
 * its log odds against all the other classes, and so stays between 0 and 1 (Fox and Andersen, 2006). */
#ifndef FL_INFERENCE_CLASS_INTERVALS_H
#define FL_INFERENCE_CLASS_INTERVALS_H

#include "kernels/dense_kernels.h"
#include "model/solution.h"

typedef struct {
    const fl_solution *solution;
    const fl_dense_kernels *dense;
    fitline_scale scale;
    double critical;
    const double *whitened; /* the design row times M, with either sign */
    double *scratch;
} fl_class_row;

/* A failure is recorded in the arena. */
double *fl_class_scratch_create(fl_arena *arena, const fl_solution *solution);

/* Replaces a prediction for each class by three figures: itself and the ends of its interval. These are NaN
 * where separation makes the class impossible or certain. */
void fl_find_class_intervals(const fl_class_row *row, double *figures);

#endif
