/* Two-stage least squares. */
#ifndef FL_ESTIMATORS_INSTRUMENTS_TWO_STAGE_H
#define FL_ESTIMATORS_INSTRUMENTS_TWO_STAGE_H

#include "model/model.h"

/* Turns the least-squares fit on all the terms and instruments together, whose schema this is, into the fit
 * with instruments. It reads no rows. */
fitline_status fl_solve_two_stages(fitline_model *model, const fl_schema *schema, fitline_error *error);

#endif
