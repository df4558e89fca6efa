/* Settles the notation of a file's columns. */
#ifndef FL_DATA_CSV_SURVEY_H
#define FL_DATA_CSV_SURVEY_H

#include "data/csv/csv.h"

/* Makes the dialect's notations, in `arena`, from the chunk's rows of data before `rows`. */
fitline_status fl_survey_first_rows(fl_arena *arena, const fl_chunk *chunk, size_t rows, fl_dialect *dialect,
                                    fitline_error *error);

/* Reads the file from its start until the doubt is resolved, or is known to be past resolving. A pass has
 * used the text before `read_end`. */
fitline_status fl_resolve_doubt(const fl_csv_table *table, fl_csv_file *file, const fl_kernels *kernels,
                                const fl_doubt *doubt, int64_t read_end, fitline_error *error);

#endif
