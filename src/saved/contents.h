/* The content of each kind of document, for messages that carry one within them. */
#ifndef FL_SAVED_CONTENTS_H
#define FL_SAVED_CONTENTS_H

#include "base/json.h"
#include "inference/sandwich.h"

/* The caller releases *out, even after a failure. */
fitline_status fl_model_json(const fitline_model *model, json_t **out, fitline_error *error);
/* These two give NULL when memory runs out. */
json_t *fl_moments_json(const fl_bound_moments *moments);
json_t *fl_sandwich_json(const fitline_sandwich *sandwich);

/* Each fills an object of its kind that is empty. */
fitline_status fl_read_model(json_t *content, void *model, fitline_error *error);
fitline_status fl_read_moments(json_t *content, void *moments, fitline_error *error);
fitline_status fl_read_sandwich(json_t *content, void *sandwich, fitline_error *error);

#endif
