/* Learns from the rows kept what scale(), ns() and their kin need: means, deviations and quantiles. */
#ifndef FL_FORMULA_LEARN_H
#define FL_FORMULA_LEARN_H

#include "formula/schema.h"

/* Whether the formula or the weights call a function that may be learnt. It needs no columns. */
bool fl_spec_may_learn(const fl_spec *spec);

/* Sets spec->learnt, which lives in `arena`. It takes a pass for each depth at which such calls nest. */
fitline_status fl_learn(fl_arena *arena, fl_spec *spec, fitline_data *data, const fitline_run *run,
                        fitline_error *error);

#endif
