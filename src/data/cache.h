/* Parses a file once: a table that keeps the columns of its first whole pass, and serves later passes from
 * them. They stay in memory up to FL_MAX_CACHE_BYTES, and go to a temporary file past that. */
#ifndef FL_DATA_CACHE_H
#define FL_DATA_CACHE_H

#include "data/table.h"

/* Gives a table that reads as `data` does, and lives as long as the arena; for arrays, `data` itself. A pass
 * that wants other columns or blank rows, or that finds a fault and must name its line, goes to `data`, which
 * fl_data_keep must therefore have kept. */
fitline_status fl_data_cache(fl_arena *arena, fitline_data *data, fitline_data **out, fitline_error *error);

/* The same with another budget. */
fitline_status fl_data_cache_within(fl_arena *arena, fitline_data *data, size_t memory_bytes,
                                    fitline_data **out, fitline_error *error);

#endif
