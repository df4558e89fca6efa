/* The continued fraction of the incomplete beta function (DLMF 8.17.22), one in each lane:
 *
 *     1 / (1 + d1 / (1 + d2 / (1 + ...)))
 *     d(2m) = m (b - m) x / ((a + 2m - 1) (a + 2m))
 *     d(2m + 1) = -(a + m) (a + b + m) x / ((a + 2m) (a + 2m + 1)) */
#include "kernels/simd/text_vector.h"

enum { MOST_ROUNDS = 200 };

static reals fraction(reals a, reals b, reals x) {
    /* The last two convergents, and the numerator of their difference. */
    reals top = splat(1), bottom = 1 - (a + b) * x / (a + 1);
    reals old_top = splat(1), old_bottom = splat(1), gap = 1 - bottom;
    integers is_open = ~(integers){0};
    for (int round = 1; round <= MOST_ROUNDS && nonzero_lanes((words)is_open); round++) {
        double m = round;
        reals middle = a + 2 * m, scale = x / ((middle - 1) * middle * (middle + 1));
        /* A lane that has converged stays as it is, so that its neighbours change none of its bits. */
        scale = (reals)((integers)scale & is_open);
        reals even = m * (b - m) * (middle + 1) * scale, odd = -(a + m) * (a + b + m) * (middle - 1) * scale;
        old_top = multiply_add(even, old_top, top);
        old_bottom = multiply_add(even, old_bottom, bottom);
        top = multiply_add(odd, top, old_top);
        bottom = multiply_add(odd, bottom, old_bottom);
        gap *= even * odd;
        reals change = gap / (top * old_bottom);
        is_open &= change * change > 0x1p-104;
    }
    return top / bottom;
}

void FL_KERNEL(beta_fractions)(const double *a, const double *b, const double *x, size_t count,
                               double *fractions) {
    for (size_t i = 0; i < count; i += LANES)
        store(fractions + i, fraction(load(a + i), load(b + i), load(x + i)));
}
