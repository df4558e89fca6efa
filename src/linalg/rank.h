/* The rank rule. Columns are judged in order. One is dependent if what is left of it, once its best
 * combination of those kept before is taken away, could be the work of the arithmetic or of rounding the
 * inputs. */
#ifndef FL_LINALG_RANK_H
#define FL_LINALG_RANK_H

#include <stdbool.h>
#include <stddef.h>

/* What exact sums and their factorisation may lose, as a share of the norms of the shifted columns. */
#define FL_ARITHMETIC_NOISE 0x1p-48
/* What rounding to doubles may have changed, as a share of the norms of the columns as they were given. */
#define FL_INPUT_ROUNDING 0x1p-52
/* Less than this share of a column left over earns a warning. */
#define FL_NEARLY_DEPENDENT 1e-4
/* How far a new row may stray from a dependency, as a share of the columns' typical sizes. */
#define FL_DEPENDENCY_SLACK 1e-11

/* Multiples of some columns that have these norms. */
typedef struct {
    double sum, squares; /* of the multiples' norms */
} fl_combination_size;

fl_combination_size fl_size_of_combination(const double *multiples, const double *norms, size_t count);

/* `left` is a norm. The others are the sums of a combination's size, over the columns as they were shifted
 * and as they were given. */
static inline bool fl_is_independent(double left, double shifted_size, double given_size) {
    return left > FL_ARITHMETIC_NOISE * shifted_size + FL_INPUT_ROUNDING * given_size;
}

/* Of columns that depend on one another, it is the last that is dropped. This is the last of the `candidates`
 * from `first` up to `end` that has a real part in a combination of those sizes; or `end`. */
size_t fl_last_dependent(const double *multiples, const double *norms, const bool *candidates, size_t first,
                         size_t end, double shifted_size, double given_size);

#endif
