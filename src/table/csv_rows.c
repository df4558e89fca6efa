/* Picks the rows of a block from a chunk, and answers questions about them. */
#include <string.h>

#include "table/csv.h"

static void locate(const fl_block *block, size_t row, fitline_error *error) {
    const fl_csv_reader *reader = block->reader;
    const fl_chunk *chunk = &reader->chunk;
    size_t start = fl_chunk_row_start(chunk, (size_t)reader->chunk_rows[row]);
    fl_locate_line(chunk->source, fl_chunk_line_at(chunk, start), error);
}

/* The output has decimal points, so numbers that had other marks are respelt. */
static void copy_cell(fl_csv_reader *reader, fl_cell cell, fl_text *out) {
    const fl_notation *notation = &reader->job->file->dialect.notation;
    double value;
    if ((notation->decimal != '.' || notation->thousands) &&
        fl_classify(notation, cell, &value) == FL_CELL_NUMBER && value != floor(value)) {
        fl_text_add_number(out, value);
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
    const fitline_data *data = &reader->job->table->data;
    for (size_t column = 0; column < data->column_count; column++) {
        size_t place = reader->job->places[column];
        if (!data->columns[column].name)
            continue;
        if (place < FL_SEVERAL_COLUMNS && !reader->is_blank[row])
            copy_cell(reader, fl_chunk_cell(&reader->chunk, (size_t)reader->chunk_rows[row], place), out);
        fl_text_repeat(out, ',', 1);
    }
}

fl_csv_reader *fl_csv_reader_create(const fl_csv_job *job, fl_arena *arena) {
    const fl_pass *pass = job->pass;
    fl_csv_reader *reader = FL_NEW(arena, fl_csv_reader, 1);
    if (!reader)
        return NULL;
    size_t rows = job->column_stride;
    *reader =
        (fl_csv_reader){.job = job,
                        .chunk = {.arena = arena, .kernels = pass->kernels},
                        .chunk_rows = FL_NEW(arena, int32_t, rows),
                        .before_row = FL_NEW(arena, int32_t, rows),
                        .is_blank = FL_NEW(arena, bool, rows),
                        .spans = {.begin = FL_NEW(arena, int32_t, rows), .end = FL_NEW(arena, int32_t, rows)},
                        .declined = FL_NEW(arena, uint64_t, rows / 64 + 1),
                        .columns = FL_NEW(arena, fl_csv_column, pass->field_count),
                        .cells = FL_NEW(arena, fl_cells, pass->field_count)};
    fl_text_attach(&reader->unquoted, arena);
    reader->block = (fl_block){.cells = reader->cells,
                               .prefetch = FL_NEW(arena, fl_prefetch, 1),
                               .locate = locate,
                               .copy_row = copy_row,
                               .reader = reader};
    double *numbers = FL_NEW(arena, double, pass->field_count *rows);
    for (size_t f = 0; f < pass->field_count && !arena->failed; f++) {
        fl_csv_column *column = &reader->columns[f];
        if (pass->fields[f].kind == FL_NUMBER) {
            reader->cells[f].numbers = column->numbers = numbers + f * rows;
        } else {
            reader->cells[f].codes = column->codes = FL_NEW(arena, uint32_t, rows);
            fl_level_cache_init(&column->cache, arena);
        }
    }
    return reader;
}

static fitline_status fail_ragged(const fl_csv_reader *reader, size_t row, fitline_error *error) {
    const fl_chunk *chunk = &reader->chunk;
    size_t start = fl_chunk_row_start(chunk, row);
    size_t count = fl_chunk_field_count(chunk, row), wanted = reader->job->file->dialect.column_count;
    fl_cell line = fl_cell_of(chunk->scan.text + start, fl_chunk_row_start(chunk, row + 1) - start);
    return fl_line_fail(chunk->source, fl_chunk_line_at(chunk, start), error,
                        "the row has %zu field%s where the table has %zu: %s; %s", count,
                        count == 1 ? "" : "s", wanted, fl_show_bytes(line.bytes, line.size).text,
                        count > wanted
                            ? "quote any cell that holds the delimiter, or set --delimiter or --skip"
                            : "complete the row, or delete it if it is a note");
}

/* A quick test that passes nearly every row of data, and no blank one. */
FL_INLINE bool starts_with_a_value(const char *row, char delimiter) {
    char first = row[row[0] == '"'];
    return (first > '"') & (first < 0x7f) & (first != delimiter);
}

fitline_status fl_csv_take_rows(fl_csv_reader *reader, size_t *next, size_t end, fitline_error *error) {
    const fl_chunk *chunk = &reader->chunk;
    const fl_scan scan = chunk->scan;
    const size_t width = reader->job->file->dialect.column_count, most = reader->job->block_rows;
    int32_t *chunk_rows = reader->chunk_rows, *before_row = reader->before_row;
    if (reader->block.is_blank)
        memset(reader->is_blank, 0, most);
    reader->block.is_blank = NULL;
    size_t count = 0, row = *next;
    for (; row < end && count < most; row++) {
        int32_t before = scan.row_ends[(ptrdiff_t)row - 1];
        bool is_regular = (size_t)(scan.row_ends[row] - before) == width && scan.delimiter != ' ';
        if (!is_regular || !starts_with_a_value(scan.text + scan.field_ends[before] + 1, scan.delimiter)) {
            bool is_blank = fl_chunk_row_is_blank(chunk, row);
            if (is_blank && !reader->job->pass->keeps_blank_rows)
                continue;
            if (!is_blank && fl_chunk_field_count(chunk, row) != width)
                return fail_ragged(reader, row, error);
            reader->is_blank[count] = is_blank;
            reader->block.is_blank = is_blank ? reader->is_blank : reader->block.is_blank;
            before = is_blank ? -1 : before;
        }
        chunk_rows[count] = (int32_t)row;
        before_row[count++] = before;
    }
    /* The kernels read whole vectors of rows. */
    for (size_t spare = count; spare < fl_round_up(count, FL_MAX_LANES); spare++)
        before_row[spare] = before_row[count - 1];
    reader->block.rows = count;
    *next = row;
    return FITLINE_OK;
}
