/* A least-squares fit that is nothing but numbers, as one flat record. Very many groups are saved, and
 * predicted with, in this form. */
#ifndef FL_MODEL_PLAIN_FIT_H
#define FL_MODEL_PLAIN_FIT_H

#include "model/model.h"

/* Whether the columns are the same whatever the rows: there is no level, and nothing is learnt. */
bool fl_has_fixed_columns(const fl_schema *schema);

/* Whether a record holds all of a model of such a schema. */
bool fl_is_plain_fit(const fitline_model *model);

/* In doubles. */
size_t fl_plain_fit_size(size_t columns, size_t responses);

void fl_write_plain_fit(const fitline_model *model, double *record);

/* Fills in the solution of a new model, which borrows from the design. */
fitline_status fl_read_plain_fit(const double *record, const fl_design *design, fitline_model *model,
                                 fitline_error *error);

/* As in a solution, but with nothing after the last. */
fl_dd_array fl_plain_coefficients(const double *record, size_t columns, size_t response);

#endif
