/* A model's summary, for people and for programs. */
#ifndef FL_OUTPUT_SUMMARY_H
#define FL_OUTPUT_SUMMARY_H

#include "model/model.h"
#include "output/json_writer.h"

/* ---- summary_text.c ---- */

/* `estimate` is NULL under least squares. */
void fl_text_add_summary(fl_text *out, const fitline_model *model, const fitline_summary *summary,
                         const fitline_estimate *estimate);

/* "price = 3.2 + 2.15 area - 11 town[Busan]", cut short if there are many terms. Not yet made printable. */
void fl_text_add_equation(fl_text *out, const fitline_model *model, const fitline_summary *summary,
                          int digits);
/* "HC1, clustered by firm (50 clusters)" */
void fl_text_add_errors(fl_text *out, const fitline_model *model, const fitline_summary *summary);

/* The hypothesis, its F and p, and for one equation a table of its estimate. */
void fl_text_add_test(fl_text *out, const fitline_summary *summary, double level);

/* Of an estimate that did not converge. */
const char *fl_failure_to_converge(const fitline_summary *summary);

/* ---- summary_json.c ---- */

/* Adds the members of one response to an open object. `estimate` is NULL under least squares. */
void fl_json_add_summary(fl_json *json, const fitline_model *model, const fitline_summary *summary,
                         const fitline_estimate *estimate);
/* Adds the member "test". */
void fl_json_add_test(fl_json *json, const fitline_summary *summary);

/* Adds to an open object the members of a lone response, or else the list "responses". The summaries are the
 * model's or a group's. `estimates` are that group's, and NULL if it has none or there is no group. */
void fl_json_add_responses(fl_json *json, const fitline_model *model, const fitline_summary *summaries,
                           const fitline_estimate *estimates);

#endif
