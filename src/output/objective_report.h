/* What the reports on points, grids and descents share. */
#ifndef FL_OUTPUT_OBJECTIVE_REPORT_H
#define FL_OUTPUT_OBJECTIVE_REPORT_H

#include "optimize/objectives/objective.h"
#include "output/json_writer.h"
#include "output/table.h"

enum { FL_REPORT_DIGITS = 7 };

/* A line that names the objective, and a blank one. */
void fl_add_objective_heading(fl_text *out, const fitline_objective *objective);

/* A table of points, with their counts under `count_title`. A long list shows only its two ends. */
void fl_add_found_table(fl_text *out, const fitline_objective *objective, const fitline_found *found,
                        size_t count, const char *count_title);

/* Opens an object with the objective's names and, for a cost, what it was worked out on. */
void fl_json_open_objective(fl_json *json, const fitline_objective *objective);

/* Adds the members "point" and "value". */
void fl_json_add_point(fl_json *json, const double *point, size_t size, double value);

#endif
