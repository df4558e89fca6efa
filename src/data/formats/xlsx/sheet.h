/* A whole sheet as tab-separated text, in which line N is row N and field N is column N. */
#ifndef FL_DATA_FORMATS_XLSX_SHEET_H
#define FL_DATA_FORMATS_XLSX_SHEET_H

#include "data/formats/xlsx/rows.h"
#include "platform/spill.h"

/* Of one column. Their lines are the sheet's rows, or 0 if it has none. */
typedef struct {
    fl_bad_cell first, last;
} fl_bad_cells;

typedef struct {
    fl_spill *spill;
    fl_bad_cells *bad_cells; /* by column */
    size_t width;
    bool has_fractions;
} fl_sheet_text;

typedef struct {
    size_t width, value_rows;
} fl_sheet_sample;

/* Looks at the sheet's first rows. */
fitline_status fl_sample_sheet(const fl_workbook *book, const fl_sheet *sheet, fl_sheet_sample *out,
                               fitline_error *error);

/* `out` starts with its spill and the width of the sample. Its bad cells go in `arena`. */
fitline_status fl_write_sheet(fl_arena *arena, const fl_workbook *book, const fl_sheet *sheet,
                              const fl_notation *notation, const fitline_run *run, fl_sheet_text *out,
                              fitline_error *error);

#endif
