/* One fit in a saved model: all but the specification, which groups share. */
#ifndef FL_SAVED_MODEL_CONTENT_H
#define FL_SAVED_MODEL_CONTENT_H

#include "base/json.h"
#include "model/model.h"

json_t *fl_with_fit(json_t *content, const fitline_model *model, const fl_schema *schema);

/* The model borrows the schema's strings. */
fitline_status fl_read_fit(json_t *content, const fl_schema *schema, fitline_model *model,
                           fitline_error *error);

/* The part of that which has the levels and the polynomials. */
json_t *fl_with_coding(json_t *content, const fl_schema *schema, const fl_coding *coding);
fitline_status fl_read_coding(fl_arena *arena, json_t *content, const fl_schema *schema, fl_coding *coding,
                              fitline_error *error);

#endif
