/* Brings the content of a model of format version 1 up to date. */
#ifndef FL_SAVED_VERSION_1_H
#define FL_SAVED_VERSION_1_H

#include "base/json.h"

/* Leaves later content as it is. */
fitline_status fl_migrate_model(json_t *content, fitline_error *error);

#endif
