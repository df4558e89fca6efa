#include "data/csv/dialect.h"

#include <string.h>

#include "base/limits.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "data/csv/survey.h"
#include "data/notation.h"

enum { FIRST_BYTES = 4 << 10, SAMPLE_BYTES = 32 << 10, FEWEST_ROWS = 24, KIND_CELLS = 4096 };

static fitline_status refuse_wide_text(const fl_chunk *chunk, fitline_error *error) {
    const fl_scan *scan = &chunk->scan;
    const fl_raw_input *input = &chunk->source->input;
    if (strncmp(scan->text, "\xff\xfe", 2) == 0 || strncmp(scan->text, "\xfe\xff", 2) == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "%s is UTF-16 text; add %s", fl_show_path(input->name).text,
                       FL_OPTION_AS(input->spelling, "encoding", "utf-16"));
    if (memchr(scan->text, '\0', fl_min(scan->size, 8)))
        return fl_fail(error, FITLINE_BAD_DATA,
                       "%s is not UTF-8 text; if it is text, name its encoding, as in %s",
                       fl_show_path(input->name).text, FL_OPTION_AS(input->spelling, "encoding", "utf-16le"));
    return FITLINE_OK;
}

/* Moves the chunk past `count` lines, whatever quotes they hold. */
static fitline_status skip_lines(fl_chunk *chunk, int64_t count, fitline_error *error) {
    size_t at = 0;
    while (count > 0) {
        size_t next = fl_chunk_next_line(chunk, at);
        if (next) {
            at = next;
            count--;
            chunk->line++;
        } else if (chunk->reaches_end) {
            break;
        } else {
            FL_TRY(fl_chunk_load(chunk, chunk->offset + (int64_t)chunk->scan.size, FIRST_BYTES, error));
            at = 0;
        }
    }
    return fl_chunk_load(chunk, chunk->offset + (int64_t)at, FIRST_BYTES, error);
}

/* Leaves the chunk past the byte-order mark, the lines to skip, and Excel's sep= line, which it obeys. */
static fitline_status skip_preamble(fl_chunk *chunk, const fitline_csv_options *options, char *delimiter,
                                    fitline_error *error) {
    FL_TRY(fl_chunk_load(chunk, 0, FIRST_BYTES, error));
    FL_TRY(refuse_wide_text(chunk, error));
    if (strncmp(chunk->scan.text, "\ufeff", 3) == 0)
        FL_TRY(fl_chunk_load(chunk, 3, FIRST_BYTES, error));
    fl_cell line = fl_cell_of(chunk->scan.text, strcspn(chunk->scan.text, "\r\n"));
    bool declares =
        line.size >= 4 && line.size <= 5 && fl_cell_reads((fl_cell){line.bytes, 4, false}, "sep=");
    if (declares && !*delimiter && strchr(",;|\t :", line.bytes[4]))
        *delimiter = line.bytes[4];
    int64_t lines = options->fixed_skip ? options->skip : 0;
    return lines || declares ? skip_lines(chunk, lines ? lines : 1, error) : FITLINE_OK;
}

static fitline_status read_sample(fl_chunk *chunk, char delimiter, fitline_error *error) {
    chunk->scan.delimiter = delimiter;
    for (size_t size = SAMPLE_BYTES;; size *= 8) {
        FL_TRY(fl_chunk_read(chunk, chunk->offset, size, FL_MAX_ROW_BYTES, error));
        size_t rows = chunk->scan.row_count, filled = 0, idle = 0;
        for (size_t row = 0; row < rows && filled < FEWEST_ROWS; row++) {
            filled += !fl_chunk_row_is_void(chunk, row);
            idle += filled == 0;
        }
        /* Blank rows and comments before the table are left behind, but for the last comments. */
        size_t passed = idle > FEWEST_ROWS ? idle - FEWEST_ROWS : 0;
        if (filled == 0 && chunk->reaches_end)
            passed = rows;
        if (passed > 0) {
            size_t end = fl_chunk_row_start(chunk, passed);
            chunk->line = fl_chunk_line_at(chunk, end);
            chunk->offset += (int64_t)end;
            size = SAMPLE_BYTES / 8;
        } else if (filled == FEWEST_ROWS || chunk->reaches_end || size >= FL_MAX_ROW_BYTES / 8) {
            return FITLINE_OK;
        }
    }
}

/* Of marks that split the rows equally well, the earlier is the less likely to be part of a cell.
 * Spaces are part of many cells, so they must also do better by the numbers. */
static fl_split choose_split(fl_chunk *chunk) {
    fl_split best = {.delimiter = ',', .fields = 1};
    for (const char *mark = "\t;,| "; *mark; mark++) {
        bool is_present = memchr(chunk->scan.text, *mark, chunk->scan.size) ||
                          (*mark == ' ' && memchr(chunk->scan.text, '\t', chunk->scan.size));
        if (!is_present)
            continue;
        chunk->scan.delimiter = *mark;
        fl_chunk_scan(chunk);
        fl_split split = fl_judge_split(chunk);
        bool wins = split.fit > best.fit;
        if (*mark == ' ' && best.fit > 0)
            wins = split.fit >= best.fit && split.numbers > best.numbers && (wins || best.delimiter != '\t');
        else if (*mark == ' ')
            wins = split.fit == 1 || split.numbers > 0;
        best = wins ? split : best;
    }
    return best;
}

/* Such as 1.5 kg or 1 250 on every line, under one word. */
static bool is_one_spaced_column(const fl_chunk *chunk, const fl_layout *layout) {
    if (layout->has_header || layout->data_row == 0 || fl_chunk_field_count(chunk, layout->data_row - 1) != 1)
        return false;
    for (size_t row = layout->data_row; row < fl_min(chunk->scan.row_count, FL_LAYOUT_ROWS); row++) {
        size_t start = fl_chunk_row_start(chunk, row);
        double value;
        fl_cell_class class = fl_classify_loosely(
            fl_cell_of(chunk->scan.text + start, fl_chunk_row_start(chunk, row + 1) - start), &value);
        if (class == FL_CELL_WORD || class == FL_CELL_BAD_NUMBER)
            return false;
    }
    return true;
}

static fitline_status find_table(fl_chunk *chunk, const fitline_csv_options *options, fl_layout *layout,
                                 fitline_error *error) {
    char delimiter = options->delimiter;
    FL_TRY(skip_preamble(chunk, options, &delimiter, error));
    bool is_given = delimiter != 0;
    if (!is_given) {
        /* Whether a quote is special depends on the delimiter, so a failure counts only once that is known.
         */
        fitline_status status = read_sample(chunk, ',', error);
        if (status != FITLINE_OK && (status != FITLINE_BAD_DATA || chunk->source->status != FITLINE_OK))
            return status;
        delimiter = choose_split(chunk).delimiter;
    }
    FL_TRY(read_sample(chunk, delimiter, error));
    if (chunk->scan.row_count == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "%s is empty", fl_show_path(chunk->source->input.name).text);
    fl_grid grid = fl_chunk_grid(chunk);
    *layout = fl_find_layout(&grid, fl_judge_split(chunk).fields, options);
    if (!is_given && delimiter == ' ' && (layout->shape.fields == 1 || is_one_spaced_column(chunk, layout))) {
        FL_TRY(read_sample(chunk, ',', error));
        grid = fl_chunk_grid(chunk);
        *layout = fl_find_layout(&grid, 1, options);
    }
    if (layout->shape.fields > FL_MAX_COLUMNS)
        return fl_line_fail(chunk->source, chunk->line, error, "there are more columns than the limit of %d",
                            FL_MAX_COLUMNS);
    return FITLINE_OK;
}

static void guess_kind(const fl_chunk *chunk, size_t rows, size_t field, fl_dialect *dialect) {
    fl_kind_sample sample = {0};
    for (size_t row = dialect->layout.data_row; row < rows; row++)
        if (fl_is_table_row(chunk, row, &dialect->layout))
            fl_kind_sample_add(&sample, &dialect->notations[field], fl_chunk_cell(chunk, row, field));
    fl_guess_kind(&sample, &dialect->columns[field]);
}

static fitline_status describe_columns(fl_arena *arena, const fl_chunk *chunk, size_t rows,
                                       fl_dialect *dialect, fitline_error *error) {
    dialect->column_count = dialect->layout.shape.fields;
    dialect->columns = FL_NEW(arena, fl_column, dialect->column_count);
    FL_TRY(fl_survey_first_rows(arena, chunk, rows, dialect, error));
    for (size_t field = 0; field < dialect->column_count; field++)
        guess_kind(chunk, rows, field, dialect);
    const fl_grid grid = fl_chunk_grid(chunk);
    fitline_status status = fl_name_columns(arena, &grid, &dialect->layout, dialect->columns, error);
    if (status == FITLINE_BAD_DATA)
        fl_locate_line(chunk->source, dialect->data_line - 1, error);
    return status;
}

static fitline_status study(fl_arena *arena, fl_chunk *chunk, const fitline_csv_options *options,
                            fl_dialect *dialect, fitline_error *error) {
    fl_layout layout;
    FL_TRY(find_table(chunk, options, &layout, error));
    const fl_scan *scan = &chunk->scan;
    size_t data_start = fl_chunk_row_start(chunk, layout.data_row);
    size_t data_bytes = fl_chunk_row_start(chunk, scan->row_count) - data_start;
    *dialect = (fl_dialect){.delimiter = scan->delimiter,
                            .given = fl_given_notation(arena, options),
                            .data_offset = chunk->offset + (int64_t)data_start,
                            .data_line = fl_chunk_line_at(chunk, data_start),
                            .layout = layout,
                            .row_bytes = data_bytes / fl_max(scan->row_count - layout.data_row, 1) + 1,
                            .has_quoted_breaks = scan->has_quoted_breaks};
    size_t sampled = fl_min(fl_max(KIND_CELLS / layout.shape.fields, FEWEST_ROWS), FL_KIND_ROWS);
    size_t rows = fl_min(scan->row_count, layout.data_row + sampled);
    return describe_columns(arena, chunk, rows, dialect, error);
}

fitline_status fl_find_dialect(fl_arena *arena, fl_source *source, const fitline_csv_options *options,
                               fl_dialect *dialect, fitline_error *error) {
    fl_arena scratch = {0};
    fl_chunk chunk = {.arena = &scratch, .source = source, .line = 1};
    FL_TRY(fl_kernels_select(NULL, &chunk.kernels, error));
    FL_TRY(fl_source_rewind(source, error));
    fitline_status status = study(arena, &chunk, options, dialect, error);
    fl_arena_free(&scratch);
    return status;
}
