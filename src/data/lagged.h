/* Fields that take their cells from another row. */
#ifndef FL_DATA_LAGGED_H
#define FL_DATA_LAGGED_H

#include "data/table.h"

bool fl_has_lagged_field(const fl_field *fields, size_t count);

/* From now on, the table's passes heed fl_field.lag. The first such pass stores the columns that it reads,
 * and later ones take them from there. */
fitline_status fl_data_allow_lags(fitline_data *data, const fitline_run *run, fitline_error *error);

#endif
