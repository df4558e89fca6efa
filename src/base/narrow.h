/* Floats that are narrower than doubles, as the decimals that they stand for. */
#ifndef FL_NARROW_H
#define FL_NARROW_H

#include <stddef.h>

/* Replaces each value, a float whose significand has `bits` bits, by the shortest decimal that rounds to it:
 * 0.200000003 by 0.2. Does nothing if `bits` is 0. */
void fl_restore_decimals(int bits, size_t count, double *values);

#endif
