/* Tells a curve's parameters from its columns. */
#ifndef FL_ESTIMATORS_CURVE_PARAMETERS_H
#define FL_ESTIMATORS_CURVE_PARAMETERS_H

#include "formula/schema.h"

/* Sets the parameters of `spec`: those that the start names, or else the names that are no columns. */
fitline_status fl_name_parameters(fl_arena *arena, const fitline_fit_options *options,
                                  const fitline_data *data, fl_spec *spec, fitline_error *error);

/* A parameter that the start leaves out, as it does all when it is NULL, is 1. */
fitline_status fl_read_starting_values(const fl_spec *spec, const char *start, double *point,
                                       fitline_error *error);

#endif
