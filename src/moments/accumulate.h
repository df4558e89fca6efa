/* Adds blocks of rows to sums. */
#ifndef FL_ACCUMULATE_H
#define FL_ACCUMULATE_H

#include "formula/rows.h"
#include "moments/sums.h"

/* One thread's scratch space. */
typedef struct fl_accumulator fl_accumulator;

fl_accumulator *fl_accumulator_create(fl_arena *arena, const fl_basis *basis, const fl_kernels *kernels,
                                      size_t block_rows);

fitline_status fl_accumulate(fl_accumulator *accumulator, const fl_rows *rows, fl_sums *sums,
                             fitline_error *error);

/* The rows as a padded column for each monomial, about the origin of `sums`. They last until the next call.
 */
const fl_dd_array *fl_monomial_columns(fl_accumulator *accumulator, const fl_rows *rows, const fl_sums *sums);

/* Only fits the origin of the sums to the rows. */
void fl_accumulator_fit_origin(fl_accumulator *accumulator, const fl_rows *rows, fl_sums *sums);

#endif
