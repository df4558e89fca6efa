/* What the sheets of a workbook share. */
#ifndef FL_DATA_FORMATS_XLSX_WORKBOOK_H
#define FL_DATA_FORMATS_XLSX_WORKBOOK_H

#include "data/formats/xlsx/xml.h"

typedef struct {
    const char *name, *part;
    bool is_hidden;
} fl_sheet;

/* Starts as {.name = ..., .input = ...}. Free the arena, even after a failure. */
typedef struct {
    fl_arena arena;
    const char *name;
    fl_raw_input *input;
    fl_expat expat;
    fl_zip *zip;
    fl_sheet *sheets; /* those of cells, and not those of one chart */
    size_t sheet_count, sheet_capacity;
    bool counts_from_1904;
    bool *is_date_style;
    size_t style_count, style_capacity;
    fl_text strings;     /* the shared strings, as fields */
    fl_text string_ends; /* a uint32_t for each */
} fl_workbook;

fitline_status fl_workbook_open(fl_workbook *book, fitline_error *error);

/* styles.c and strings.c: each reads the part of that name. */
fitline_status fl_read_styles(fl_workbook *book, const char *part, fitline_error *error);
fitline_status fl_read_shared_strings(fl_workbook *book, const char *part, fitline_error *error);

/* Appends a cell's text as a field of one line of tab-separated text. */
void fl_add_sheet_field(fl_text *out, const char *bytes, size_t size);

#endif
