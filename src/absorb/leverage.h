/* The leverages that the effects of several absorbed factors give the rows. */
#ifndef FL_ABSORB_LEVERAGE_H
#define FL_ABSORB_LEVERAGE_H

#include "formula/rows.h"

typedef struct fl_level_leverages fl_level_leverages;

/* Reads the rows once. Time goes with the cube of the levels outside the largest factor. The reading codes
 * the absorbed keys. */
fitline_status fl_level_leverages_create(fl_arena *arena, const fl_reading *reading, fitline_data *data,
                                         const fitline_run *run, const fl_level_leverages **out,
                                         fitline_error *error);

/* For rows of that reading. */
void fl_find_level_leverages(const fl_level_leverages *levels, const fl_rows *rows, double *leverages);

#endif
