/* Learning rates that change from step to step. */
#ifndef FL_OPTIMIZE_RULES_SCHEDULE_H
#define FL_OPTIMIZE_RULES_SCHEDULE_H

#include "base/text.h"
#include "fitline.h"

/* Checks the options' schedule, and fills in its defaults. */
fitline_status fl_resolve_schedule(fitline_descent_options *options, fitline_error *error);

/* The rate of the update that follows `step`. */
double fl_scheduled_rate(const fitline_descent_options *options, int64_t step);

/* Continues a sentence that ends in the first rate. */
void fl_describe_schedule(fl_text *text, const fitline_descent_options *options);

#endif
