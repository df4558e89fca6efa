/* The precision rule. Products are summed exactly, unless that would take most of the time. Then they are
 * rounded, the solver judges what cancellation has left of them, and if that is too little the fit is made
 * again with exact sums. */
#ifndef FL_MOMENTS_PRECISION_H
#define FL_MOMENTS_PRECISION_H

#include "moments/basis.h"

/* Of a table, which must be cheap to read again. `rows` is negative if it is not. */
bool fl_table_is_worth_rounding(const fl_basis *basis, int64_t rows);
/* Of bare arrays, whose fit has little else to do. `columns` counts the constant and the targets. */
bool fl_array_is_worth_rounding(size_t rows, size_t columns);

/* The digits that a result must keep. Rounded sums start with 15. */
typedef enum {
    FL_FIT_DIGITS = 11,
    FL_REFINED_DIGITS = 10,   /* by the same reckoning, where an exact solver adds no error of its own */
    FL_RIDGE_DIGITS = 9,      /* the dummies of a factor always cancel there */
    FL_VALIDATION_DIGITS = 8, /* of errors that only choose a penalty */
    FL_ANY_DIGIT = 1
} fl_digits;

/* The most that may cancel, as a multiple of what is left; both are sums of squares. */
static inline double fl_tolerated_growth(fl_digits digits) {
    static const double powers[] = {1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8, 1e7, 1e6, 1e5, 1e4};
    return powers[digits];
}

/* Whether rounded sums keep so many digits of the squares that are left once others have cancelled. */
static inline bool fl_keeps_digits(double cancelled, double left, fl_digits digits) {
    return cancelled <= fl_tolerated_growth(digits) * left;
}

/* Whether a sum of squares has neither overflowed, nor come so near to underflow as to lose digits. */
static inline bool fl_is_in_range(double squares) {
    return squares > 0x1p-800 && squares < 0x1p800;
}

/* A fit. If its sums were rounded and that was not enough, it leaves nothing and sets `needs_exact_sums`. */
typedef fitline_status fl_fit_attempt(void *context, bool may_round, bool *needs_exact_sums,
                                      fitline_error *error);

fitline_status fl_fit_precisely(fl_fit_attempt *attempt, void *context, fitline_error *error);

#endif
