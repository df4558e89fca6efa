/* A model's summary, for people and for programs. */
#ifndef FL_SUMMARY_H
#define FL_SUMMARY_H

#include "base/json.h"
#include "base/text.h"
#include "stats/model.h"

void fl_text_add_summary(fl_text *out, const fitline_model *model, const fitline_summary *summary);

/* "price = 3.2 + 2.15 area - 11 town[Busan]", cut short if there are many terms. Not yet made printable. */
void fl_text_add_equation(fl_text *out, const fitline_summary *summary);

json_t *fl_model_json(const fitline_model *model);

#endif
