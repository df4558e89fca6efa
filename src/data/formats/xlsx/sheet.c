/* Inflating is serial, so it is done in the commits: each refills its task's piece for the task that many
 * slots later, which cannot start before then. Parsing, which takes far longer, is the tasks' work. */
#include "data/formats/xlsx/sheet.h"

#include <inttypes.h>

#include "base/unicode.h"
#include "data/formats/signature.h"
#include "data/formats/xlsx/pieces.h"
#include "platform/parallel.h"

/* As many as one thread's inflating can feed. */
enum { MOST_WORKERS = 12 };

typedef struct {
    fl_text xml;
    fl_sheet_rows rows;
} piece;

typedef struct {
    fl_arena arena;
    fl_sheet_style style;
    fl_sheet_pieces source;
    piece *pieces;
    size_t piece_count, workers;
    fl_row_writer **writers; /* by worker */
    fl_sheet_text *out;
    int64_t rows;
    size_t widest;
} conversion;

static fitline_status begin(conversion *c, const fl_sheet *sheet, size_t pieces, fitline_error *error) {
    c->pieces = FL_NEW(&c->arena, piece, pieces);
    c->piece_count = pieces;
    c->writers = FL_NEW(&c->arena, fl_row_writer *, c->workers);
    fl_arena *arenas = FL_NEW(&c->arena, fl_arena, c->workers);
    FL_TRY(fl_sheet_pieces_open(&c->source, &c->arena, c->style.book, sheet, error));
    for (size_t worker = 0; worker < c->workers; worker++) {
        fl_arena_attach(&arenas[worker], &c->arena);
        if (c->arena.failed || !(c->writers[worker] = fl_row_writer_create(&arenas[worker], &c->style)))
            return fl_no_memory(error);
    }
    for (piece *p = c->pieces; p < c->pieces + pieces; p++) {
        fl_text_attach(&p->xml, &c->arena);
        fl_text_attach(&p->rows.text, &c->arena);
        fl_text_attach(&p->rows.bad_cells, &c->arena);
        FL_TRY(fl_arena_status(&c->arena, error));
        FL_TRY(fl_sheet_pieces_next(&c->source, &p->xml, error));
    }
    return FITLINE_OK;
}

static fitline_status parse_piece(void *context, const fl_task *task, fitline_error *error) {
    const conversion *c = context;
    piece *p = &c->pieces[(size_t)task->index % c->piece_count];
    const fl_text document[] = {c->source.opening, p->xml, c->source.closing};
    if (p->xml.size == 0)
        return FITLINE_OK;
    return fl_write_rows(c->writers[task->worker], document, FL_COUNT(document), &p->rows, error);
}

static void note_bad_cells(const conversion *c, const fl_sheet_rows *rows, int64_t absent) {
    const fl_bad_cell *cells = (const fl_bad_cell *)rows->bad_cells.bytes;
    for (size_t i = 0; i < rows->bad_cells.size / sizeof *cells; i++) {
        if (cells[i].column >= c->out->width)
            continue;
        fl_bad_cells *known = &c->out->bad_cells[cells[i].column];
        known->last = cells[i];
        known->last.line += c->rows + 1 + (cells[i].line >= rows->first_numbered.line ? absent : 0);
        if (known->first.line == 0)
            known->first = known->last;
    }
}

static fitline_status add_rows(conversion *c, const fl_sheet_rows *rows, fitline_error *error) {
    static const char blank_lines[] = "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n";
    const fl_workbook *book = c->style.book;
    fl_spill *spill = c->out->spill;
    size_t offset = rows->first_numbered.offset;
    int64_t absent =
        rows->first_numbered.row ? rows->first_numbered.row - 1 - rows->first_numbered.line - c->rows : 0;
    if (absent < 0)
        return fl_fail_damaged(error, book->name, FL_FORMAT_XLSX, "its rows are misnumbered");
    int64_t most = FL_FREE_INFLATION_BYTES + FL_MAX_INFLATION * book->input->size;
    if ((int64_t)(fl_spill_size(spill) + rows->text.size) > most)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "%s inflates past the limit of %" PRId64 " MB for a file of its size; save it as CSV",
                       fl_show_path(spill->name).text, most >> 20);
    note_bad_cells(c, rows, absent);
    c->rows += absent + rows->lines;
    c->widest = fl_max(c->widest, rows->widest);
    c->out->has_fractions |= rows->has_fractions;
    if (rows->text.size == 0)
        return FITLINE_OK;
    FL_TRY(fl_spill_add(spill, rows->text.bytes, offset, error));
    for (; absent > 0; absent -= (int64_t)strlen(blank_lines))
        FL_TRY(fl_spill_add(spill, blank_lines, fl_min((size_t)absent, strlen(blank_lines)), error));
    return fl_spill_add(spill, rows->text.bytes + offset, rows->text.size - offset, error);
}

static fitline_status commit_piece(void *context, fl_task *task, fitline_error *error) {
    conversion *c = context;
    piece *p = &c->pieces[(size_t)task->index % c->piece_count];
    task->is_last = p->xml.size == 0;
    if (task->is_last)
        return FITLINE_OK;
    FL_TRY(add_rows(c, &p->rows, error));
    return fl_sheet_pieces_next(&c->source, &p->xml, error);
}

static bool keep_going(void *context) {
    return fl_progress_check(((conversion *)context)->style.book->input->progress, NULL) == FITLINE_OK;
}

static fitline_status convert(conversion *c, const fl_sheet *sheet, fitline_error *error) {
    FL_TRY(begin(c, sheet, c->workers * FL_SLOTS_PER_WORKER, error));
    fl_reduce reduce = {.context = c,
                        .tasks = INT64_MAX,
                        .workers = c->pieces[1].xml.size > 0 ? c->workers : 1,
                        .work = parse_piece,
                        .commit = commit_piece,
                        .keep_going = keep_going};
    return fl_reduce_run(&reduce, error);
}

/* The width that a sheet states is often wrong. In the rare case of a wider row further down, it starts
 * again. */
fitline_status fl_write_sheet(fl_arena *arena, const fl_workbook *book, const fl_sheet *sheet,
                              const fl_notation *notation, const fitline_run *run, fl_sheet_text *out,
                              fitline_error *error) {
    for (;;) {
        out->bad_cells = FL_NEW(arena, fl_bad_cells, out->width + 1);
        FL_TRY(fl_arena_status(arena, error));
        conversion c = {.style = {.book = book, .notation = *notation, .width = out->width},
                        .workers = fl_worker_count(run, MOST_WORKERS),
                        .out = out};
        fitline_status status = convert(&c, sheet, error);
        fl_arena_free(&c.arena);
        if (status != FITLINE_OK || c.widest <= out->width)
            return status;
        out->width = c.widest;
        fl_spill_free(out->spill);
    }
}

fitline_status fl_sample_sheet(const fl_workbook *book, const fl_sheet *sheet, fl_sheet_sample *out,
                               fitline_error *error) {
    conversion c = {.style = {.book = book, .notation = {.decimal = '.'}, .counts_value_rows = true},
                    .workers = 1};
    fitline_status status = begin(&c, sheet, 1, error);
    if (status == FITLINE_OK)
        status = parse_piece(&c, &(fl_task){0}, error);
    if (status == FITLINE_OK)
        *out = (fl_sheet_sample){c.pieces->rows.widest, c.pieces->rows.value_rows};
    fl_arena_free(&c.arena);
    return status;
}
