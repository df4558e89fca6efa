/* The rows of a design whose columns lie side by side in a row-major array, read with no transposing. */
#ifndef FL_ESTIMATORS_GLM_IN_PLACE_H
#define FL_ESTIMATORS_GLM_IN_PLACE_H

#include "estimators/glm/from_design.h"

/* Sets the `in_place` of a source that is open, if its design is such a one. */
fitline_status fl_offer_rows_in_place(fl_arena *arena, fl_design_source *source, fitline_error *error);

#endif
