#include "output/number_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { P_DIGITS = 3, GROUP_DIGITS = 3, MOST_LEADING_ZEROS = 5 };

fl_number_text fl_show_statistic(double value, int digits) {
    return isfinite(value) ? fl_show_number(value, digits) : (fl_number_text){"NA"};
}

fl_number_text fl_show_plain(double value, int digits) {
    double size = fabs(value);
    if (size >= 1 && size < 1e10)
        digits = (int)fmax(digits, floor(log10(size + 0.5)) + 1);
    return fl_show_statistic(value, digits);
}

/* 0.0000425 in place of 4.25e-05, which would stand out among its neighbours. */
static fl_number_text with_leading_zeros(fl_number_text shown) {
    const char *mark = strstr(shown.text, "e-"), *digit = shown.text + (shown.text[0] == '-');
    long zeros = mark ? strtol(mark + strlen("e-"), NULL, 10) - 1 : 0;
    if (!mark || zeros > MOST_LEADING_ZEROS)
        return shown;
    fl_number_text plain = {0};
    int size =
        snprintf(plain.text, sizeof plain.text, "%s0.%0*d", digit > shown.text ? "-" : "", (int)zeros, 0);
    for (; digit < mark; digit++)
        if (*digit != '.')
            plain.text[size++] = *digit;
    return plain;
}

fl_number_text fl_show_padded(double value, int digits) {
    fl_number_text plain = with_leading_zeros(fl_show_plain(value, digits)), padded = {0};
    if (!isfinite(value) || value == 0)
        return plain;
    size_t end = strcspn(plain.text, "e"), size = end;
    int shown = 0;
    for (size_t i = strspn(plain.text, "-0."); i < end; i++)
        shown += plain.text[i] != '.';
    memcpy(padded.text, plain.text, end);
    if (shown < digits && !strchr(plain.text, '.'))
        padded.text[size++] = '.';
    for (; shown < digits; shown++)
        padded.text[size++] = '0';
    memcpy(padded.text + size, plain.text + end, strlen(plain.text + end));
    return padded;
}

/* A p-value of 0 has only underflowed. */
fl_number_text fl_show_p_value(double p) {
    return p < 1e-300 ? (fl_number_text){"<1e-300"} : fl_show_statistic(p, P_DIGITS);
}

fl_number_text fl_show_count(int64_t count) {
    char digits[FL_NUMBER_BYTES];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    fl_number_text shown = {0};
    char *next = shown.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % GROUP_DIGITS == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return shown;
}
