/* Numbers as people read them. */
#ifndef FL_OUTPUT_NUMBER_TEXT_H
#define FL_OUTPUT_NUMBER_TEXT_H

#include <stdint.h>

#include "base/digits.h"

/* Significant digits: of an estimate, of a test statistic, and of either in a page or a paper. */
enum { FL_DIGITS = 6, FL_TEST_DIGITS = 4, FL_PAGE_DIGITS = 4 };

/* These four give "NA" where there is no finite value. */
fl_number_text fl_show_statistic(double value, int digits);
/* With the whole part written out: 123457 and not 1.23e+05. */
fl_number_text fl_show_plain(double value, int digits);
/* The same, with the zeros at its end that are significant: 0.500. */
fl_number_text fl_show_padded(double value, int digits);
fl_number_text fl_show_p_value(double p);

/* With grouped digits: "1,250". It must not be negative. */
fl_number_text fl_show_count(int64_t count);

/* The ending of the noun after a count. */
static inline const char *fl_plural(int64_t count) {
    return count == 1 ? "" : "s";
}

#endif
