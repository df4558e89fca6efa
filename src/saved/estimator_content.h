/* What a saved model has if its estimator is not least squares. */
#ifndef FL_SAVED_ESTIMATOR_CONTENT_H
#define FL_SAVED_ESTIMATOR_CONTENT_H

#include "base/json.h"
#include "model/model.h"

json_t *fl_estimator_json(const fitline_model *model);

/* For a model whose solution is sized for its design. It may repeat the responses. */
fitline_status fl_estimator_read(json_t *json, fitline_model *model, fitline_error *error);

#endif
