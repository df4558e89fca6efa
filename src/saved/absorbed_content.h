/* The members of a saved model that hold its absorbed factors and its instruments. */
#ifndef FL_SAVED_ABSORBED_CONTENT_H
#define FL_SAVED_ABSORBED_CONTENT_H

#include "model/model.h"
#include "saved/document.h"

json_t *fl_absorbed_json(const fitline_model *model);
/* After the inverse factor, and the instruments if there are any. */
fitline_status fl_absorbed_read(json_t *json, const fl_schema *schema, fitline_model *model,
                                fitline_error *error);

/* instruments_content.c */
json_t *fl_instruments_json(const fitline_model *model);
/* After the inverse factor. */
fitline_status fl_instruments_read(json_t *json, const fl_schema *schema, fitline_model *model,
                                   fitline_error *error);

#endif
