#include "base/narrow.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/digits.h"

#define LOG10_OF_2 0.3010299956639812

/* Those that a double holds exactly. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double narrowed(double value, int bits) {
    if (bits == FLT_MANT_DIG)
        return fabs(value) <= FLT_MAX ? (float)value : INFINITY;
    int exponent;
    double fraction = frexp(value, &exponent);
    return ldexp(rint(ldexp(fraction, bits)), exponent - bits);
}

/* The double nearest to `size` rounded to a number of decimal places, which may be negative. */
static double rounded(double size, int places) {
    if ((size_t)abs(places) < sizeof powers_of_ten / sizeof *powers_of_ten) {
        double power = powers_of_ten[abs(places)];
        return places >= 0 ? rint(size * power) / power : rint(size / power) * power;
    }
    char text[2 * FL_NUMBER_BYTES];
    size_t length = fl_write_number(rint(size * pow(10, places)), text);
    text[length++] = 'e';
    length += fl_write_number(-places, text + length);
    fl_read_number(text, length, &size);
    return size;
}

/* Decimals that are further apart than the floats round to distinct floats. So the search can start at the
 * finest such spacing: if a shorter decimal fits, it is the one found there. Two more places always do. */
static double shortest_decimal(double size, int bits) {
    int exponent = ilogb(size);
    if (bits == FLT_MANT_DIG && exponent < FLT_MIN_EXP - 1)
        exponent = FLT_MIN_EXP - 1;
    int first = (int)floor((bits - 1 - exponent) * LOG10_OF_2);
    for (int places = first; places <= first + 2; places++) {
        double decimal = rounded(size, places);
        if (narrowed(decimal, bits) == size)
            return decimal;
    }
    return size;
}

void fl_restore_decimals(int bits, size_t count, double *values) {
    for (size_t i = 0; i < count && bits > 0; i++)
        if (isfinite(values[i]) && values[i] != 0)
            values[i] = copysign(shortest_decimal(fabs(values[i]), bits), values[i]);
}
