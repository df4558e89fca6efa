/* What a saved model has only if a factor of many levels was eliminated. */
#ifndef FL_SAVED_ARROWHEAD_CONTENT_H
#define FL_SAVED_ARROWHEAD_CONTENT_H

#include "base/json.h"
#include "model/solution.h"

json_t *fl_with_layout(json_t *content, const fl_arrowhead *layout, size_t count);
fitline_status fl_read_layout(fl_arena *arena, json_t *content, fl_solution *solution, fitline_error *error);

/* Of a meat, if it has entries between levels. */
json_t *fl_with_level_scores(json_t *json, const fl_meat *meat);
fitline_status fl_read_level_scores(fl_arena *arena, json_t *json, size_t lags, fl_meat *meat,
                                    fitline_error *error);

#endif
