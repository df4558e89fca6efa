#include "data/formats/xlsx/pieces.h"

#include "base/limits.h"
#include "data/formats/signature.h"

enum { PIECE_BYTES = 256 << 10, OPENING_BYTES = 16 << 10 };

typedef struct {
    fl_xml xml;
    fl_arena *arena;
    const char *root, *rows; /* the names of the two elements that hold the rows */
    size_t size;             /* up to the end of the second one's tag */
} opening;

static void find_rows(void *context, const char *name, const char **attributes) {
    (void)attributes;
    opening *o = context;
    const fl_expat *expat = o->xml.expat;
    if (!o->root)
        o->root = fl_arena_string(o->arena, name);
    if (!fl_is_element(name, "sheetData"))
        return;
    o->rows = fl_arena_string(o->arena, name);
    o->size = (size_t)(expat->XML_GetCurrentByteIndex(o->xml.parser) +
                       expat->XML_GetCurrentByteCount(o->xml.parser));
    fl_xml_stop(&o->xml, NULL);
}

static fitline_status read_more(const fl_sheet_pieces *pieces, fl_text *text, size_t size, size_t *got,
                                fitline_error *error) {
    if (text->size > FL_MAX_ROW_BYTES)
        return fl_fail_damaged(error, pieces->book->name, FL_FORMAT_XLSX, "a row inflates past the limit");
    char *room = fl_text_room(text, size);
    if (!room)
        return fl_no_memory(error);
    FL_TRY(fl_zip_read(pieces->part, room, size, got, error));
    text->size += *got;
    return FITLINE_OK;
}

static fitline_status read_opening(fl_sheet_pieces *pieces, opening *o, fitline_error *error) {
    fl_text *text = &pieces->opening;
    FL_TRY(fl_xml_begin(&o->xml, o->arena, error));
    for (size_t got = OPENING_BYTES; got == OPENING_BYTES && !o->xml.is_stopped;) {
        FL_TRY(read_more(pieces, text, OPENING_BYTES, &got, error));
        fl_text latest = {.bytes = text->bytes + text->size - got, .size = got};
        FL_TRY(fl_xml_parse(&o->xml, &latest, 1, got < OPENING_BYTES, error));
    }
    return fl_arena_status(o->arena, error);
}

fitline_status fl_sheet_pieces_open(fl_sheet_pieces *pieces, fl_arena *arena, const fl_workbook *book,
                                    const fl_sheet *sheet, fitline_error *error) {
    *pieces = (fl_sheet_pieces){.book = book};
    fl_text_attach(&pieces->opening, arena);
    fl_text_attach(&pieces->closing, arena);
    fl_text_attach(&pieces->unread, arena);
    opening *o = FL_NEW(arena, opening, 1);
    FL_TRY(fl_arena_status(arena, error));
    *o = (opening){.xml = {.expat = &book->expat, .file = book->name, .start = find_rows}, .arena = arena};
    FL_TRY(fl_zip_open_part(arena, book->zip, sheet->part, INT64_MAX, &pieces->part, error));
    FL_TRY(read_opening(pieces, o, error));
    fl_text *text = &pieces->opening;
    pieces->has_ended = !o->rows || text->bytes[o->size - strlen("/>")] == '/';
    if (pieces->has_ended)
        return FITLINE_OK;
    fl_text_add_bytes(&pieces->unread, text->bytes + o->size, text->size - o->size);
    text->size = o->size;
    fl_text_format(&pieces->closing, "</%s></%s>", o->rows, o->root);
    pieces->row_start = fl_arena_format(arena, "<%.*srow", (int)(fl_local_name(o->rows) - o->rows), o->rows);
    pieces->rows_end = fl_arena_format(arena, "</%s", o->rows);
    return arena->failed || pieces->unread.failed || pieces->closing.failed ? fl_no_memory(error)
                                                                            : FITLINE_OK;
}

/* Where the tag that ends the rows starts, or NULL. It is sought by its one capital, which is rare. */
static const char *find_end(const fl_sheet_pieces *pieces, const fl_text *piece) {
    size_t size = strlen(pieces->rows_end), before = size - strlen("Data");
    const char *end = piece->bytes + piece->size;
    for (const char *at = piece->bytes; (at = memchr(at, 'D', (size_t)(end - at))); at++)
        if ((size_t)(at - piece->bytes) >= before && (size_t)(end - at) >= size - before && at[1] == 'a' &&
            memcmp(at - before, pieces->rows_end, size) == 0)
            return at - before;
    return NULL;
}

/* 0 if no row starts after the first byte. */
static size_t find_last_row(const fl_sheet_pieces *pieces, const fl_text *piece) {
    size_t size = strlen(pieces->row_start);
    for (size_t at = piece->size > size ? piece->size - size : 0; at-- > 0;)
        if (piece->bytes[at] == '<' && memcmp(piece->bytes + at, pieces->row_start, size) == 0)
            return at;
    return 0;
}

/* The checksum comes at the end of the part. */
static fitline_status read_rest(fl_sheet_pieces *pieces, fitline_error *error) {
    for (size_t got = PIECE_BYTES; got == PIECE_BYTES; pieces->unread.size = 0)
        FL_TRY(read_more(pieces, &pieces->unread, PIECE_BYTES, &got, error));
    return FITLINE_OK;
}

fitline_status fl_sheet_pieces_next(fl_sheet_pieces *pieces, fl_text *piece, fitline_error *error) {
    piece->size = 0;
    if (pieces->has_ended)
        return FITLINE_OK;
    fl_text_add_bytes(piece, pieces->unread.bytes, pieces->unread.size);
    pieces->unread.size = 0;
    size_t cut = 0;
    while (cut == 0) {
        size_t got, wanted = fl_max(PIECE_BYTES, piece->size);
        FL_TRY(read_more(pieces, piece, wanted, &got, error));
        const char *end = find_end(pieces, piece);
        if (end) {
            piece->size = (size_t)(end - piece->bytes);
            pieces->has_ended = true;
            return read_rest(pieces, error);
        }
        if (got < wanted)
            return fl_fail_damaged(error, pieces->book->name, FL_FORMAT_XLSX, "a sheet ends within its rows");
        cut = find_last_row(pieces, piece);
    }
    fl_text_add_bytes(&pieces->unread, piece->bytes + cut, piece->size - cut);
    piece->size = cut;
    return pieces->unread.failed ? fl_no_memory(error) : FITLINE_OK;
}
