/* The groups of a saved model. */
#ifndef FL_SAVED_GROUPS_CONTENT_H
#define FL_SAVED_GROUPS_CONTENT_H

#include "base/json.h"
#include "model/groups.h"

/* *content becomes NULL if memory runs out for it. */
fitline_status fl_add_groups(json_t **content, const fitline_groups *groups, const fl_schema *schema,
                             fitline_error *error);

/* Makes `shared` stand for them. It borrows the schema's strings. */
fitline_status fl_read_groups(json_t *content, const fl_schema *schema, fitline_model *shared,
                              fitline_error *error);

#endif
