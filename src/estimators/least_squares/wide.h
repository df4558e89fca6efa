/* Least squares with far more terms than rows. Once the rank equals the rows, every later column is
 * dependent. So only the leading terms are summed and factored, and the rows tell how the others depend on
 * those. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_WIDE_H
#define FL_ESTIMATORS_LEAST_SQUARES_WIDE_H

#include "model/model.h"

/* How many of the schema's terms to fit, for about so many rows, once `tried` have fallen short. All of them
 * unless that saves much. */
size_t fl_count_leading_terms(const fl_schema *schema, int64_t rows, size_t tried);

/* Completes a solution from the leading columns of the design, if those span the rows. */
fitline_status fl_find_dependencies(fitline_model *model, const fl_design *design, fitline_data *data,
                                    const fitline_run *run, bool *is_spanned, fitline_error *error);

#endif
