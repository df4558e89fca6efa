/* The average marginal effects of a saved model, which could not be found again without its rows. */
#ifndef FL_SAVED_EFFECTS_CONTENT_H
#define FL_SAVED_EFFECTS_CONTENT_H

#include "model/model.h"
#include "saved/document.h"

/* Adds the member "effects", if the model has them. */
json_t *fl_with_effects(json_t *content, const fitline_model *model);

/* Into a model that has its summaries. */
fitline_status fl_read_effects(json_t *content, fitline_model *model, fitline_error *error);

#endif
