/* The parts of a workbook, which is a zip archive. minizip finds a part, and ISA-L inflates it. */
#ifndef FL_DATA_FORMATS_XLSX_ZIP_H
#define FL_DATA_FORMATS_XLSX_ZIP_H

#include "base/memory.h"
#include "platform/raw_input.h"

typedef struct fl_zip fl_zip;
typedef struct fl_zip_part fl_zip_part;

/* Both kinds of object are freed with their arena. The input must stay open. */
fitline_status fl_zip_open(fl_arena *arena, fl_raw_input *input, fl_zip **out, fitline_error *error);

bool fl_zip_has(fl_zip *zip, const char *name);

/* Fails if the part says that it inflates past `most_bytes`, or past FL_MAX_INFLATION. */
fitline_status fl_zip_open_part(fl_arena *arena, fl_zip *zip, const char *name, int64_t most_bytes,
                                fl_zip_part **out, fitline_error *error);

/* Fills the buffer unless the part ends, and there checks its size and its checksum. */
fitline_status fl_zip_read(fl_zip_part *part, char *buffer, size_t size, size_t *got, fitline_error *error);

#endif
