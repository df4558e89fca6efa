/* Several tables as one, matched by column name. Its columns are the first one's. */
#ifndef FL_DATA_FORMATS_JOINED_H
#define FL_DATA_FORMATS_JOINED_H

#include "data/table.h"

/* Takes over the tables if it succeeds. */
fitline_status fl_join_tables(fitline_data *const *tables, size_t count, fitline_data **out,
                              fitline_error *error);

#endif
