/* A model's summary, for people and for programs. */
#ifndef FL_SUMMARY_H
#define FL_SUMMARY_H

#include "base/digits.h"
#include "base/json.h"
#include "base/text.h"
#include "stats/model.h"

void fl_text_add_summary(fl_text *out, const fitline_model *model, const fitline_summary *summary);

/* "price = 3.2 + 2.15 area - 11 town[Busan]", cut short if there are many terms. Not yet made printable. */
void fl_text_add_equation(fl_text *out, const fitline_model *model, const fitline_summary *summary);

json_t *fl_model_json(const fitline_model *model);

json_t *fl_json_with_summaries(json_t *object, const fitline_summary *summaries, size_t count);

/* "NA" where there is no finite value. */
fl_number_text fl_show_figure(double value, int digits);
fl_number_text fl_show_p_value(double p);

/* ---- inference_text.c ---- */

/* "HC1, clustered by firm (50 clusters)" */
void fl_text_add_errors(fl_text *out, const fitline_model *model, const fitline_summary *summary);
/* "F 3.1 on 2 and 96 degrees of freedom, p 0.0496" */
void fl_text_add_test_result(fl_text *out, const fitline_summary *summary);
/* Whichever of the test, the analysis of variance, the covariance and the diagnostics the summary has. */
void fl_text_add_inference(fl_text *out, const fitline_summary *summary);

typedef struct {
    const char *name;
    char result[400];
    const char *meaning;
} fl_finding;

enum { FL_FINDING_COUNT = 4 };

/* Each diagnostic, with a sentence on what it suggests. */
void fl_list_findings(const fitline_summary *summary, fl_finding findings[FL_FINDING_COUNT]);

#endif
