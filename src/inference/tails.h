/* Many tails of F at once, some ten times faster than one by one. */
#ifndef FL_INFERENCE_TAILS_H
#define FL_INFERENCE_TAILS_H

#include "kernels/kernels.h"

/* With more degrees of freedom the continued fraction would lose digits. */
enum { FL_MOST_QUICK_DF = 1000 };

/* What the tails of one numerator's degrees of freedom share, kept from call to call. Starts as {0}. */
typedef struct {
    double inverse_betas[FL_MOST_QUICK_DF + 1];
} fl_tail_constants;

/* As fl_f_upper_tail, to about 13 digits. Every degree of freedom is 1 or more. */
void fl_f_upper_tails(const double *f, int64_t numerator_df, const int64_t *denominator_df, size_t count,
                      fl_tail_constants *constants, const fl_kernels *kernels, double *tails);

#endif
