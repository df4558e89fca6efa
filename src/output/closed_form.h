/* Least squares worked out by hand, for someone who is learning it. */
#ifndef FL_OUTPUT_CLOSED_FORM_H
#define FL_OUTPUT_CLOSED_FORM_H

#include "base/text.h"
#include "model/model.h"

/* From the sums and means to the normal equations and their solution. The model must be of least squares,
 * with nothing absorbed. A failure is recorded in `out`. */
void fl_add_closed_form(fl_text *out, const fitline_model *model);

#endif
