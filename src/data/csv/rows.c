/* Picks the rows of a block from a chunk, and answers questions about them. */
#include <stdio.h>
#include <string.h>

#include "base/csv_cell.h"
#include "base/spelling.h"
#include "data/csv/sub_block.h"

static void locate(const fl_block *block, size_t row, fitline_error *error) {
    const fl_csv_reader *reader = block->reader;
    const fl_chunk *chunk = &reader->chunk;
    size_t start = fl_chunk_row_start(chunk, (size_t)reader->chunk_rows[row]);
    fl_locate_line(chunk->source, fl_chunk_line_at(chunk, start), error);
}

bool fl_csv_find_total_label(const fl_block *block, size_t row, int64_t *line) {
    const fl_csv_reader *reader = block->reader;
    const fl_chunk *chunk = &reader->chunk;
    const int32_t *before = chunk->scan.field_ends + reader->before_row[row];
    size_t chunk_row = (size_t)reader->chunk_rows[row];
    for (size_t field = 0; field < reader->job->file->dialect.column_count; field++) {
        char first = chunk->scan.text[before[field] + 1];
        if ((first >= '+' && first <= '9') || !fl_is_total_label(fl_chunk_cell(chunk, chunk_row, field)))
            continue;
        *line = fl_chunk_line_at(chunk, fl_chunk_row_start(chunk, chunk_row));
        return true;
    }
    return false;
}

/* The output has decimal points, so numbers that had other marks are respelt. */
static void copy_cell(fl_csv_reader *reader, const fl_notation *notation, fl_cell cell, fl_text *out) {
    fl_cell_reading reading = {.class = FL_CELL_WORD};
    if (notation->decimal != '.' || notation->thousands)
        fl_read_cell(notation, cell, &reading);
    if (reading.class == FL_CELL_NUMBER && reading.has_marks) {
        fl_text_add_number(out, reading.value);
    } else if (!cell.was_quoted) {
        fl_text_add_csv_cell(out, cell.bytes, cell.size);
    } else if (cell.size == 2 && cell.bytes[0] == 'N' && cell.bytes[1] == 'A') {
        fl_text_add(out, "\"NA\"");
    } else {
        reader->unquoted.size = 0;
        fl_text_add_cell(&reader->unquoted, cell);
        out->failed |= reader->unquoted.failed;
        fl_text_add_csv_cell(out, reader->unquoted.bytes, reader->unquoted.size);
    }
}

static void copy_row(const fl_block *block, size_t row, fl_text *out) {
    fl_csv_reader *reader = block->reader;
    const fl_pass *pass = reader->job->pass;
    const fl_chunk *chunk = &reader->chunk;
    size_t start = fl_chunk_row_start(chunk, (size_t)reader->chunk_rows[row]);
    size_t size = fl_chunk_row_start(chunk, (size_t)reader->chunk_rows[row] + 1) - start - 1;
    if (reader->job->is_written_as_read && !reader->is_blank[row] &&
        fl_is_numerals(chunk->scan.text + start, size)) {
        fl_text_add_bytes(out, chunk->scan.text + start, size);
        fl_text_repeat(out, ',', 1);
        return;
    }
    for (size_t i = 0; i < pass->copied_count; i++) {
        size_t column = pass->copied_columns[i];
        size_t place = column == FL_NO_COLUMN ? column : reader->job->places[column];
        if (place < FL_SEVERAL_COLUMNS && !reader->is_blank[row])
            copy_cell(reader, &reader->job->file->dialect.notations[place],
                      fl_chunk_cell(&reader->chunk, (size_t)reader->chunk_rows[row], place), out);
        fl_text_repeat(out, ',', 1);
    }
}

fl_csv_reader *fl_csv_reader_create(const fl_csv_job *job, fl_arena *arena) {
    const fl_pass *pass = job->pass;
    fl_csv_reader *reader = FL_NEW(arena, fl_csv_reader, 1);
    if (!reader)
        return NULL;
    size_t rows = job->column_stride;
    *reader = (fl_csv_reader){.job = job,
                              .chunk = {.arena = arena, .kernels = pass->kernels},
                              .chunk_rows = FL_NEW(arena, int32_t, rows),
                              .before_row = FL_NEW(arena, int32_t, rows),
                              .is_blank = FL_NEW(arena, bool, rows),
                              .declined = FL_NEW(arena, uint64_t, rows / 64 + 1),
                              .columns = FL_NEW(arena, fl_csv_column, pass->field_count),
                              .cells = FL_NEW(arena, fl_cells, pass->field_count)};
    size_t span_rows = fl_round_up(rows, 64);
    for (fl_spans *spans = reader->located; spans < reader->located + FL_SPAN_COLUMNS; spans++)
        *spans =
            (fl_spans){.begin = FL_NEW(arena, int32_t, span_rows), .end = FL_NEW(arena, int32_t, span_rows)};
    fl_text_attach(&reader->unquoted, arena);
    reader->block = (fl_block){.cells = reader->cells,
                               .prefetch = FL_NEW(arena, fl_prefetch, 1),
                               .locate = locate,
                               .copy_row = copy_row,
                               .spelling = fl_spelling_of(pass->run),
                               .reader = reader};
    double *numbers = FL_NEW(arena, double, pass->field_count *rows);
    for (size_t f = 0; f < pass->field_count && !arena->failed; f++) {
        fl_csv_column *column = &reader->columns[f];
        if (pass->fields[f].kind == FL_NUMBER) {
            reader->cells[f].numbers = column->numbers = numbers + f * rows;
            if (pass->fields[f].wants_local_times)
                reader->cells[f].local_times = column->local_times = FL_NEW(arena, double, rows);
        } else {
            reader->cells[f].codes = column->codes = FL_NEW(arena, uint32_t, rows);
            column->spellings = &job->spellings[f];
        }
    }
    return reader;
}

static fitline_status fail_ragged(const fl_csv_reader *reader, size_t row, fitline_error *error) {
    const fl_chunk *chunk = &reader->chunk;
    size_t start = fl_chunk_row_start(chunk, row);
    size_t count = fl_chunk_field_count(chunk, row), wanted = reader->job->file->dialect.column_count;
    fl_cell line = fl_cell_of(chunk->scan.text + start, fl_chunk_row_start(chunk, row + 1) - start);
    char advice[192] = "complete the row, or delete it if it is a note";
    if (count > wanted)
        snprintf(advice, sizeof advice, "quote any cell that holds the delimiter, or set %s or %s",
                 FL_OPTION(reader->block.spelling, "delimiter"), FL_OPTION(reader->block.spelling, "skip"));
    return fl_line_fail(chunk->source, fl_chunk_line_at(chunk, start), error,
                        "the row has %zu field%s where the table has %zu: %s; %s", count,
                        count == 1 ? "" : "s", wanted, fl_show_bytes(line.bytes, line.size).text, advice);
}

/* Takes one row that the kernel would not vouch for, unless it is a comment, or blank and not wanted. */
static fitline_status take_odd_row(fl_csv_reader *reader, size_t row, size_t *count, fitline_error *error) {
    const fl_chunk *chunk = &reader->chunk;
    const fl_grid grid = fl_chunk_grid(chunk);
    if (fl_is_comment(&grid, row, &reader->job->file->dialect.layout.shape))
        return FITLINE_OK;
    bool is_blank = fl_chunk_row_is_blank(chunk, row);
    if (is_blank && !reader->job->pass->keeps_blank_rows)
        return FITLINE_OK;
    if (!is_blank && fl_chunk_field_count(chunk, row) != reader->job->file->dialect.column_count)
        return fail_ragged(reader, row, error);
    if (is_blank) {
        reader->is_blank[*count] = true;
        reader->block.is_blank = reader->is_blank;
    }
    reader->chunk_rows[*count] = (int32_t)row;
    reader->before_row[(*count)++] = chunk->scan.row_ends[(ptrdiff_t)row - 1];
    return FITLINE_OK;
}

fitline_status fl_csv_take_rows(fl_csv_reader *reader, size_t *next, size_t end, fitline_error *error) {
    const fl_scan *scan = &reader->chunk.scan;
    const size_t width = reader->job->file->dialect.column_count, most = reader->job->block_rows;
    int32_t *chunk_rows = reader->chunk_rows, *before_row = reader->before_row;
    if (reader->block.is_blank)
        memset(reader->is_blank, 0, most);
    reader->block.is_blank = NULL;
    size_t count = 0, row = *next;
    while (row < end && count < most) {
        size_t plain =
            reader->chunk.kernels->count_plain_rows(scan, row, fl_min(end - row, most - count), width);
        memcpy(before_row + count, scan->row_ends + row - 1, plain * sizeof *before_row);
        for (int32_t i = 0; i < (int32_t)plain; i++)
            chunk_rows[count + (size_t)i] = (int32_t)row + i;
        count += plain;
        row += plain;
        /* Odd rows come in company, so asking the kernel again at once would seldom pay. */
        for (size_t odd = 0; odd < FL_MAX_LANES && row < end && count < most; odd++)
            FL_TRY(take_odd_row(reader, row++, &count, error));
    }
    /* The kernels read whole vectors of rows. */
    for (size_t spare = count; spare < fl_round_up(count, FL_MAX_LANES); spare++)
        before_row[spare] = before_row[count - 1];
    reader->block.rows = count;
    *next = row;
    return FITLINE_OK;
}

static void locate_among_blank_rows(const fl_sub_block *s, const fl_spans *spans) {
    const fl_csv_reader *reader = s->reader;
    for (size_t row = 0; row < fl_round_up(s->count, FL_MAX_LANES); row++) {
        bool has_cell = row < s->count && !reader->is_blank[s->first_row + row];
        const int32_t *before = reader->chunk.scan.field_ends + reader->before_row[s->first_row + row];
        spans->begin[row] = has_cell ? before[s->place] + 1 : 0;
        spans->end[row] = has_cell ? before[s->place + 1] : 0;
    }
}

static void locate_columns(const fl_sub_block *s) {
    fl_csv_reader *reader = s->reader;
    const fl_scan *scan = &reader->chunk.scan;
    reader->located->count = s->count;
    reader->first_located = s->place;
    if (reader->block.is_blank)
        locate_among_blank_rows(s, reader->located);
    else
        reader->chunk.kernels->find_spans(scan->field_ends, reader->before_row + s->first_row, s->place,
                                          reader->located);
}

void fl_find_spans(const fl_sub_block *s) {
    fl_csv_reader *reader = s->reader;
    bool is_located = s->place >= reader->next_located && s->place < reader->first_located + FL_SPAN_COLUMNS;
    if (!is_located || reader->block.is_blank)
        locate_columns(s);
    reader->next_located = s->place + 1;
    const fl_spans *located = &reader->located[s->place - reader->first_located];
    const fl_spans spans = reader->spans =
        (fl_spans){reader->chunk.scan.text, located->begin, located->end, s->count};
    if (reader->chunk.scan.has_returns && s->place + 1 == reader->job->file->dialect.column_count)
        for (size_t row = 0; row < spans.count; row++)
            spans.end[row] -= (spans.text[spans.end[row] - 1] == '\r') & (spans.end[row] > spans.begin[row]);
}
