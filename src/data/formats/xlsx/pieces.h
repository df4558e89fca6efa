/* Cuts a sheet's XML into runs of whole rows. Between the sheet's opening and closing tags each is a document
 * of its own, so that threads can parse them at once. A cut in the wrong place leaves one that Expat refuses.
 */
#ifndef FL_DATA_FORMATS_XLSX_PIECES_H
#define FL_DATA_FORMATS_XLSX_PIECES_H

#include "data/formats/xlsx/workbook.h"

typedef struct {
    fl_text opening, closing;
    bool has_ended;
    /* The rest is for pieces.c. */
    const fl_workbook *book;
    fl_zip_part *part;
    fl_text unread;
    const char *row_start, *rows_end; /* <row and </sheetData, with the sheet's prefix */
} fl_sheet_pieces;

/* Freed with `arena`. */
fitline_status fl_sheet_pieces_open(fl_sheet_pieces *pieces, fl_arena *arena, const fl_workbook *book,
                                    const fl_sheet *sheet, fitline_error *error);

/* Replaces `piece` by the next, which is empty after the last. */
fitline_status fl_sheet_pieces_next(fl_sheet_pieces *pieces, fl_text *piece, fitline_error *error);

#endif
