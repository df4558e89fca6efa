/* Tells a file's format from its first bytes. Its name plays no part. */
#ifndef FL_DATA_FORMATS_SIGNATURE_H
#define FL_DATA_FORMATS_SIGNATURE_H

#include "platform/raw_input.h"

typedef enum {
    FL_FORMAT_TEXT,
    FL_FORMAT_XLSX,
    FL_FORMAT_PARQUET,
    FL_FORMAT_STATA,
    FL_FORMAT_SPSS,
    FL_FORMAT_SPSS_PORTABLE,
    FL_FORMAT_SAS,
    FL_FORMAT_SAS_TRANSPORT
} fl_format;

typedef struct {
    fl_raw_input input;
    fl_format format;
    bool is_compressed;
    const char *partition; /* of a file that was found in a folder: its path from there; else NULL */
} fl_found_file;

/* Opens the input and sets the format. Fails for a format that is known and cannot be read. */
fitline_status fl_identify(fl_found_file *file, fitline_error *error);

/* "NAME cannot be read as a Parquet file (PROBLEM); ..." */
void fl_explain_damage(const char *name, fl_format format, const char *problem, fitline_error *error);
#define fl_fail_damaged(error, name, format, problem)                                                        \
    (fl_explain_damage(name, format, problem, error), FITLINE_BAD_DATA)

#endif
