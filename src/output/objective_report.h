/* What the reports on points, grids and descents share. */
#ifndef FL_OUTPUT_OBJECTIVE_REPORT_H
#define FL_OUTPUT_OBJECTIVE_REPORT_H

#include "base/json.h"
#include "optimize/objectives/objective.h"
#include "output/grid.h"

enum { FL_REPORT_DIGITS = 7 };

/* A line that names the objective, and a blank one. */
void fl_add_objective_heading(fl_text *out, const fitline_objective *objective);

/* A table of points, with their counts under `count_title`. A long list shows only its two ends. */
void fl_add_found_table(fl_text *out, const fitline_objective *objective, const fitline_found *found,
                        size_t count, const char *count_title);

/* An object with the objective's names and, for a cost, what it was worked out on. */
json_t *fl_objective_json(const fitline_objective *objective);
json_t *fl_found_json(const fitline_found *found, size_t size, const char *count_key);
json_t *fl_found_list_json(const fitline_found *found, size_t count, size_t size, const char *count_key);

/* Adds the members of `more` and returns the object; if either is NULL, releases both and returns NULL. */
json_t *fl_json_extend(json_t *object, json_t *more);

/* Writes the text, and frees it. */
fitline_status fl_send_text(fl_text *text, const fitline_writer *writer, fitline_error *error);

#endif
