/* The rows of a cost: the caller's own arrays where the design is just their columns, and else a copy. */
#ifndef FL_ESTIMATORS_DESCENT_LOAD_SAMPLES_H
#define FL_ESTIMATORS_DESCENT_LOAD_SAMPLES_H

#include "estimators/descent/regression.h"

/* Borrows the rows from arrays if it can, and else reads the data again, under the `run` that it was given.
 */
fitline_status fl_regression_need_rows(fitline_objective *objective, fitline_error *error);

/* Copies the rows that the cost's design gives for any table, which has at most `most` of them. They lie one
 * after another, each fl_row_width long. */
fitline_status fl_copy_samples(fitline_objective *objective, fitline_data *data, size_t most,
                               fl_samples *rows, fitline_error *error);

/* Makes a copy refer to `count` rows from `cells` on. */
void fl_place_samples(fl_samples *rows, const double *cells, size_t count);

/* Makes the cost's copy of its rows the training set, as a table of plain columns that any fit can take. */
fitline_status fl_tabulate_training_rows(fitline_objective *objective, fitline_error *error);

/* Of a copy. */
double fl_total_weight(const fl_samples *rows);

#endif
