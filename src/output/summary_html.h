/* A model's summary, for a page. */
#ifndef FL_OUTPUT_SUMMARY_HTML_H
#define FL_OUTPUT_SUMMARY_HTML_H

#include "model/model.h"

/* All of a response's summary but its diagnostics, with what each statistic means. */
void fl_html_add_summary(fl_text *out, const fitline_model *model, size_t response);

/* The summary must have them. */
void fl_html_add_diagnostics(fl_text *out, const fitline_model *model, const fitline_summary *summary);

#endif
