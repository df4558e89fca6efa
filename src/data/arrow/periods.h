/* The periods of pandas, which Arrow and Parquet hold as ordinals counted from the period of 1970. */
#ifndef FL_DATA_ARROW_PERIODS_H
#define FL_DATA_ARROW_PERIODS_H

#include <stdint.h>

#include "base/text.h"

typedef enum {
    FL_NO_PERIODS,
    FL_IN_YEARS,
    FL_IN_QUARTERS,
    FL_IN_MONTHS,
    FL_IN_WEEKS,
    FL_IN_WEEKDAYS,
    FL_IN_DAYS,
    FL_IN_HOURS,
    FL_IN_MINUTES,
    FL_IN_SECONDS
} fl_period_unit;

typedef struct {
    fl_period_unit unit;
    int last_day; /* of a week, from Sunday as 0 */
} fl_frequency;

/* From the metadata of the extension type, such as {"freq": "W-SUN"}. FL_NO_PERIODS if it is not known. */
fl_frequency fl_read_frequency(const char *metadata);

/* As pandas prints it. */
void fl_text_add_period(fl_text *text, fl_frequency frequency, int64_t ordinal);

#endif
