/* The part of a saved model that tells of its estimator. */
#ifndef FL_SAVED_ESTIMATOR_FILE_H
#define FL_SAVED_ESTIMATOR_FILE_H

#include "base/json.h"
#include "inference/estimator.h"

json_t *fl_estimator_json(const fitline_model *model);
/* The model's solution must be sized. */
fitline_status fl_estimator_read(json_t *json, fitline_model *model, fitline_error *error);

#endif
