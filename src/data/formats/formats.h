/* The formats other than text. Each opens one file as a table, and takes over its input. */
#ifndef FL_DATA_FORMATS_FORMATS_H
#define FL_DATA_FORMATS_FORMATS_H

#include "data/formats/parquet/carquet.h"
#include "data/formats/signature.h"

fitline_status fl_open_xlsx(fl_found_file *found, const fitline_csv_options *options, fitline_data **out,
                            fitline_error *error);
/* Loads the library into `carquet` if that is still zero, so that many files can share it. */
fitline_status fl_open_parquet(fl_found_file *found, fl_carquet *carquet, const fitline_csv_options *options,
                               fitline_data **out, fitline_error *error);
/* Stata, SPSS and SAS. */
fitline_status fl_open_with_readstat(fl_found_file *found, const fitline_csv_options *options,
                                     fitline_data **out, fitline_error *error);

#endif
