/* A statistic or a p-value, as every part of a summary prints it. */
#include <math.h>

#include "base/digits.h"
#include "output/summary.h"

enum { P_DIGITS = 3 };

fl_number_text fl_show_figure(double value, int digits) {
    return isfinite(value) ? fl_show_number(value, digits) : (fl_number_text){"NA"};
}

fl_number_text fl_show_p_value(double p) {
    return p < 1e-300 ? (fl_number_text){"<1e-300"} : fl_show_figure(p, P_DIGITS);
}
