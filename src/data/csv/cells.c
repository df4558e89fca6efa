/* Turns the cells of a block's rows into numbers and codes, and counts what they were. */
#include <string.h>

#include "base/spelling.h"
#include "data/csv/csv.h"
#include "data/dates.h"

/* Rows are read in sub-blocks whose text stays in the first-level cache while each column visits it. */
enum { SUB_BLOCK_BYTES = 16 << 10, SUB_BLOCK_ROWS = 64 };

/* A cached spelling is its class, a mark for a bare NA, and its code plus one. */
enum { CLASS_BITS = 4, BARE_NA = FL_CELL_CLASSES };

typedef struct {
    fl_csv_reader *reader;
    const fl_field *field;
    fl_csv_column *column;
    fl_type_counts *type_counts;
    const fl_notation *notation;
    size_t place;
    size_t first_row; /* of the sub-block, in the block */
} sub_block;

static const char *column_name(const sub_block *s) {
    return s->reader->job->table->data.columns[s->field->column].name;
}

static fl_cell cell_at(const sub_block *s, size_t row) {
    return fl_chunk_cell(&s->reader->chunk, (size_t)s->reader->chunk_rows[s->first_row + row], s->place);
}

static fl_example example_at(const sub_block *s, size_t row, fl_cell_class class) {
    const fl_chunk *chunk = &s->reader->chunk;
    fl_cell cell = cell_at(s, row);
    return (fl_example){.is_found = true,
                        .source = chunk->source,
                        .line = fl_chunk_line_at(chunk, (size_t)(cell.bytes - chunk->scan.text)),
                        .class = class,
                        .text = fl_show_bytes(cell.bytes, cell.size)};
}

static void note_stray(const sub_block *s, size_t row, fl_cell_class class) {
    if (!s->type_counts->stray.is_found)
        s->type_counts->stray = example_at(s, row, class);
    if (class != FL_CELL_WORD && !s->type_counts->quantity.is_found)
        s->type_counts->quantity = example_at(s, row, class);
}

static void find_spans(const sub_block *s, size_t count) {
    fl_csv_reader *reader = s->reader;
    const fl_scan *scan = &reader->chunk.scan;
    fl_spans *spans = &reader->spans;
    const char *text = spans->text = scan->text;
    int32_t *begin = spans->begin, *end = spans->end;
    spans->count = count;
    if (reader->block.is_blank) {
        for (size_t row = 0; row < fl_round_up(count, FL_MAX_LANES); row++) {
            bool has_cell = row < count && !reader->is_blank[s->first_row + row];
            const int32_t *before = scan->field_ends + reader->before_row[s->first_row + row];
            begin[row] = has_cell ? before[s->place] + 1 : 0;
            end[row] = has_cell ? before[s->place + 1] : 0;
        }
    } else {
        reader->chunk.kernels->find_spans(scan->field_ends, reader->before_row + s->first_row, s->place,
                                          spans);
    }
    if (scan->has_returns && s->place + 1 == reader->job->file->dialect.column_count)
        for (size_t row = 0; row < count; row++)
            end[row] -= (text[end[row] - 1] == '\r') & (end[row] > begin[row]);
}

/* Under factor(), dates keep their spelling, and long codes their last digits, by being read as text. */
static bool is_unfit_category(const sub_block *s, fl_cell_class class, double value) {
    return s->field->is_category && !s->field->is_settled &&
           (class == FL_CELL_ISO_DATE || fabs(value) >= 0x1p53);
}

static fitline_status read_declined(const sub_block *s, size_t row, double *value, fitline_error *error) {
    const fl_spans *spans = &s->reader->spans;
    /* Dates fill whole columns, so they are tried before the cell is trimmed and sorted out. */
    double local_time;
    bool is_date = !s->notation->missing_count &&
                   fl_read_iso_time(spans->text + spans->begin[row],
                                    (size_t)(spans->end[row] - spans->begin[row]), value, &local_time);
    fl_cell_class class = is_date ? FL_CELL_ISO_DATE : fl_classify(s->notation, cell_at(s, row), value);
    bool is_truth = class == FL_CELL_WORD && s->field->is_logical &&
                    fl_type_counts_take_truth(s->type_counts, cell_at(s, row), value);
    if (s->column->local_times)
        s->column->local_times[s->first_row + row] =
            is_date ? local_time : fl_local_time(cell_at(s, row), class, *value);
    if (isinf(*value)) {
        fl_example found = example_at(s, row, class);
        return fl_line_fail(found.source, found.line, error,
                            "column '%s' holds \"%s\", which is infinite; correct it, or declare it missing "
                            "with %s",
                            fl_show(column_name(s)).text, found.text.text,
                            FL_OPTION(s->reader->block.spelling, "na"));
    }
    class = is_unfit_category(s, class, *value) ? FL_CELL_WORD : class;
    s->type_counts->counts[FL_CELL_MISSING]--;
    if (is_truth)
        return FITLINE_OK;
    s->type_counts->counts[class]++;
    if (class == FL_CELL_MISSING || fl_has_value(class))
        return FITLINE_OK;
    note_stray(s, row, class);
    return s->field->is_settled ? fl_fail_not_a_number(&s->type_counts->stray, column_name(s), error)
                                : FITLINE_OK;
}

/* When the kernel declines many cells, looks at one for a reason. Returns whether to try again. */
static bool learn_from_declined(const sub_block *s) {
    const fl_csv_reader *reader = s->reader;
    uint64_t declined = reader->declined[0];
    if ((declined & (declined - 1)) == 0)
        return false;
    size_t row = (size_t)__builtin_ctzll(declined);
    const char *bytes = reader->spans.text + reader->spans.begin[row];
    size_t size = (size_t)(reader->spans.end[row] - reader->spans.begin[row]);
    if (!s->column->has_spaces && (bytes[0] == ' ' || bytes[size - 1] == ' '))
        return s->column->has_spaces = true;
    if (!s->column->has_quotes && bytes[0] == '"')
        return s->column->has_quotes = true;
    if (!s->column->has_exponents && (memchr(bytes, 'e', size) || memchr(bytes, 'E', size)))
        return s->column->has_exponents = true;
    return false;
}

/* The kernel knows nothing of --na, so a spelling such as -999 must be taken back from it. */
static void decline_declared_missing(const sub_block *s, double *values) {
    const fl_spans *spans = &s->reader->spans;
    for (size_t row = 0; row < spans->count; row++) {
        fl_cell cell = {spans->text + spans->begin[row], (size_t)(spans->end[row] - spans->begin[row]),
                        false};
        if (!isnan(values[row]) && fl_is_declared_missing(s->notation, cell)) {
            values[row] = NAN;
            s->type_counts->counts[FL_CELL_NUMBER]--;
            s->type_counts->counts[FL_CELL_MISSING]++;
        }
    }
}

static fitline_status read_numbers(const sub_block *s, size_t count, fitline_error *error) {
    fl_csv_reader *reader = s->reader;
    const fl_kernels *kernels = reader->chunk.kernels;
    double *values = s->column->numbers + s->first_row;
    size_t gaps;
    do {
        find_spans(s, count);
        kernels->unwrap(&reader->spans, s->column->has_spaces, s->column->has_quotes);
        fl_number_syntax syntax = {s->notation->decimal, s->column->has_exponents,
                                   &reader->job->table->powers};
        gaps = kernels->read_numbers(&reader->spans, &syntax, values, reader->declined);
    } while (gaps && learn_from_declined(s));
    s->type_counts->counts[FL_CELL_NUMBER] += (int64_t)(count - gaps);
    s->type_counts->counts[FL_CELL_MISSING] += (int64_t)gaps;
    if (s->notation->missing_count)
        decline_declared_missing(s, values);
    if (s->column->local_times)
        memcpy(s->column->local_times + s->first_row, values, count * sizeof *values);
    if (s->field->is_category)
        for (size_t row = 0; row < count; row++)
            if (is_unfit_category(s, FL_CELL_NUMBER, values[row]))
                note_stray(s, row, FL_CELL_WORD);
    for (size_t group = 0; gaps && group * 64 < count; group++)
        for (uint64_t declined = reader->declined[group]; declined; declined &= declined - 1) {
            size_t row = group * 64 + (size_t)__builtin_ctzll(declined);
            FL_TRY(read_declined(s, row, &values[row], error));
        }
    return FITLINE_OK;
}

static bool is_bare_na(fl_cell cell) {
    return !cell.was_quoted && cell.size == 2 && memcmp(cell.bytes, "NA", 2) == 0;
}

static bool has_no_gaps(const sub_block *s) {
    const fl_spans spans = s->reader->spans;
    for (size_t row = 0; row < spans.count; row++) {
        const char *bytes = spans.text + spans.begin[row];
        size_t size = (size_t)(spans.end[row] - spans.begin[row]);
        bool is_plain = size > 0 && bytes[0] > '"' && bytes[0] != 'N';
        if (is_plain)
            continue;
        fl_cell cell = fl_cell_of(bytes, size);
        if (cell.size == 0 || is_bare_na(cell))
            return false;
    }
    return s->notation->missing_count == 0;
}

static fitline_status learn_spelling(const sub_block *s, size_t row, uint32_t *spelling,
                                     fitline_error *error) {
    fl_csv_reader *reader = s->reader;
    const char *bytes = reader->spans.text + reader->spans.begin[row];
    size_t size = (size_t)(reader->spans.end[row] - reader->spans.begin[row]);
    if (fl_level_cache_search(s->column->spellings, bytes, size, spelling))
        return FITLINE_OK;
    fl_cell cell = fl_cell_of(bytes, size);
    double value;
    uint32_t class = fl_classify(s->notation, cell, &value), code = FL_NO_LEVEL;
    bool is_gap = s->field->is_logical ? class == FL_CELL_MISSING : fl_is_declared_missing(s->notation, cell);
    if (!is_gap && is_bare_na(cell)) {
        class = BARE_NA;
    } else if (!is_gap && cell.size > 0) {
        fl_text *text = &reader->unquoted;
        text->size = 0;
        fl_text_add_cell(text, cell);
        fitline_status status = text->failed
                                    ? fl_no_memory(error)
                                    : fl_levels_add(s->field->levels, text->bytes, text->size, &code, error);
        if (status == FITLINE_BAD_DATA && !fl_is_utf8(text->bytes, text->size))
            fl_explain(error, "%s; name the encoding with %s, such as cp949 or cp1252", fl_message(error),
                       FL_OPTION(reader->block.spelling, "encoding"));
        if (status == FITLINE_BAD_DATA)
            return fl_block_fail(&reader->block, s->first_row + row, error, "in column '%s', %s",
                                 fl_show(column_name(s)).text, fl_message(error));
        FL_TRY(status);
    }
    *spelling = (code + 1) << CLASS_BITS | class;
    return fl_level_cache_add(s->column->spellings, bytes, size, *spelling, error);
}

static fitline_status read_texts(const sub_block *s, size_t count, fitline_error *error) {
    find_spans(s, count);
    uint32_t *codes = s->column->codes + s->first_row;
    if (s->field->is_only_checked && has_no_gaps(s)) {
        memset(codes, 0, count * sizeof *codes);
        return FITLINE_OK;
    }
    fl_level_cache_find_texts(s->column->spellings, &s->reader->spans, codes);
    size_t words = 0;
    for (size_t row = 0; row < count; row++) {
        uint32_t spelling = codes[row];
        if (spelling == FL_UNSEEN)
            FL_TRY(learn_spelling(s, row, &spelling, error));
        codes[row] = (spelling >> CLASS_BITS) - 1;
        uint32_t class = spelling & ((1 << CLASS_BITS) - 1);
        if (class == FL_CELL_WORD && words++ > 0)
            continue;
        if (class == BARE_NA)
            s->type_counts->bare_na++;
        else if (class != FL_CELL_WORD)
            s->type_counts->counts[class]++;
        if (class > FL_CELL_ISO_DATE && class != BARE_NA)
            note_stray(s, row, (fl_cell_class) class);
    }
    s->type_counts->counts[FL_CELL_WORD] += (int64_t)words;
    return FITLINE_OK;
}

fitline_status fl_csv_read_cells(fl_csv_reader *reader, fl_csv_findings *findings, fitline_error *error) {
    const fl_csv_job *job = reader->job;
    const fl_dialect *dialect = &job->file->dialect;
    size_t rows = reader->block.rows;
    size_t sub_block_rows = fl_round_up(SUB_BLOCK_BYTES / dialect->row_bytes + 1, SUB_BLOCK_ROWS);
    for (size_t first = 0; first < rows; first += sub_block_rows)
        for (size_t f = 0; f < job->pass->field_count; f++) {
            const fl_field *field = &job->pass->fields[f];
            sub_block s = {reader,
                           field,
                           &reader->columns[f],
                           &findings->type_counts[f],
                           &dialect->notation,
                           job->places[field->column],
                           first};
            size_t count = fl_min(sub_block_rows, rows - first);
            FL_TRY(field->kind == FL_NUMBER ? read_numbers(&s, count, error) : read_texts(&s, count, error));
        }
    return FITLINE_OK;
}
