/* A model's summary, for people and for programs. */
#ifndef FL_OUTPUT_SUMMARY_H
#define FL_OUTPUT_SUMMARY_H

#include "base/digits.h"
#include "base/json.h"
#include "base/text.h"
#include "model/model.h"

/* `estimate` is NULL under least squares. */
void fl_text_add_summary(fl_text *out, const fitline_model *model, const fitline_summary *summary,
                         const fitline_estimate *estimate);

/* "price = 3.2 + 2.15 area - 11 town[Busan]", cut short if there are many terms. Not yet made printable. */
void fl_text_add_equation(fl_text *out, const fitline_model *model, const fitline_summary *summary);

json_t *fl_model_json(const fitline_model *model);

/* A number in a struct, as a member of a JSON object. */
typedef struct {
    const char *key;
    const char *lead; /* what comes between the member before and this one's value */
    size_t lead_size, offset;
    bool is_count;
} fl_member;

/* Each list ends with a NULL key. */
extern const fl_member fl_summary_counts[], fl_coefficient_figures[], fl_summary_figures[];

static inline double fl_member_value(const fl_member *member, const void *object) {
    const void *place = (const char *)object + member->offset;
    return member->is_count ? (double)*(const int64_t *)place : *(const double *)place;
}

/* The members that a summary has only under some options. */
bool fl_has_inference(const fitline_summary *summary);
json_t *fl_json_with_inference(json_t *object, const fitline_summary *summary);

/* Adds the statistics that the estimator has, but not the path. */
json_t *fl_json_with_estimate(json_t *object, const fitline_estimate *estimate);

/* "NA" where there is no finite value. */
fl_number_text fl_show_figure(double value, int digits);
fl_number_text fl_show_p_value(double p);

/* ---- inference_text.c ---- */

/* "HC1, clustered by firm (50 clusters)" */
void fl_text_add_errors(fl_text *out, const fitline_model *model, const fitline_summary *summary);
/* "F 3.1 on 2 and 96 degrees of freedom, p 0.0496" */
void fl_text_add_test_result(fl_text *out, const fitline_summary *summary);
/* Whichever of the test, the analysis of variance, the covariance and the diagnostics the summary has. */
void fl_text_add_inference(fl_text *out, const fitline_model *model, const fitline_summary *summary);

typedef struct {
    const char *name;
    char result[512];
    const char *meaning;
    const char *advice; /* or NULL */
} fl_finding;

enum { FL_FINDING_COUNT = 4 };

/* Each diagnostic, with a sentence on what it suggests. */
void fl_list_findings(const fitline_model *model, const fitline_summary *summary,
                      fl_finding findings[FL_FINDING_COUNT]);

#endif
