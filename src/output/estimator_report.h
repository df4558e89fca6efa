/* What a penalty, a robust loss or a curve adds to a summary, or has in its place. */
#ifndef FL_OUTPUT_ESTIMATOR_REPORT_H
#define FL_OUTPUT_ESTIMATOR_REPORT_H

#include "base/json.h"
#include "base/text.h"
#include "inference/estimator.h"

/* Adds the figures that the method has, but not the path. */
json_t *fl_with_estimate(json_t *object, fl_estimator_kind method, const fitline_estimate *figures);
/* Adds them and the path to each response of a model's summary. */
json_t *fl_with_estimator(json_t *object, const fitline_model *model);

/* The estimates alone, and of a lasso only those that are not zero. */
void fl_text_add_penalized_table(fl_text *out, const fitline_summary *summary);
/* The lines that follow the count of rows. */
void fl_text_add_estimate(fl_text *out, const fitline_model *model, size_t response);

#endif
