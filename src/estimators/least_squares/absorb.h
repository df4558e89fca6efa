/* A fixed effect for each level of a factor, with no column for any. */
#ifndef FL_ESTIMATORS_LEAST_SQUARES_ABSORB_H
#define FL_ESTIMATORS_LEAST_SQUARES_ABSORB_H

#include "model/model.h"

/* Turns the exact fit with one intercept into that with one for each absorbed level. */
fitline_status fl_absorb(fitline_model *model, fitline_data *data, const fitline_run *run,
                         fitline_error *error);

#endif
