/* Reads the cells of a block, column by column. Those of text become codes here, and are counted. */
#include <string.h>

#include "base/spelling.h"
#include "data/csv/sub_block.h"

enum { SUB_BLOCK_BYTES = 16 << 10, SUB_BLOCK_ROWS = 64 };

/* A cached spelling is its class, a mark for a bare NA, and its code plus one. */
enum { CLASS_BITS = 4, BARE_NA = FL_CELL_CLASSES };

static bool is_bare_na(fl_cell cell) {
    return !cell.was_quoted && cell.size == 2 && memcmp(cell.bytes, "NA", 2) == 0;
}

static bool has_no_gaps(const fl_sub_block *s) {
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

/* `size` is that of its spelling, which is new. Where spellings match levels one to one, so is the level. */
static fitline_status add_level(const fl_sub_block *s, fl_cell cell, size_t size, uint32_t *code,
                                fitline_error *error) {
    fl_spellings *known = s->column->spellings;
    fl_text *text = &s->reader->unquoted;
    text->size = 0;
    fl_text_add_cell(text, cell);
    if (text->failed)
        return fl_no_memory(error);
    if (known->own_levels == 0)
        known->are_quoted = cell.was_quoted;
    bool is_own = cell.was_quoted == known->are_quoted && size == text->size + (cell.was_quoted ? 2 : 0) &&
                  !memchr(text->bytes, '\n', text->size) && fl_is_ascii(text->bytes, text->size);
    FL_TRY(fl_levels_add_locked(s->field->levels, text->bytes, text->size, is_own ? known->own_levels : 0,
                                code, error));
    known->own_levels += is_own && *code == known->own_levels;
    return FITLINE_OK;
}

static fitline_status learn_spelling(const fl_sub_block *s, size_t row, uint32_t *spelling,
                                     fitline_error *error) {
    fl_csv_reader *reader = s->reader;
    const char *bytes = reader->spans.text + reader->spans.begin[row];
    size_t size = (size_t)(reader->spans.end[row] - reader->spans.begin[row]);
    if (fl_level_cache_search(&s->column->spellings->cache, bytes, size, spelling))
        return FITLINE_OK;
    fl_cell cell = fl_cell_of(bytes, size);
    double value;
    uint32_t class = fl_classify(s->notation, cell, &value), code = FL_NO_LEVEL;
    bool is_gap = class == FL_CELL_MISSING && (s->field->is_logical || !fl_is_mark_of_missing(cell) ||
                                               fl_is_declared_missing(s->notation, cell));
    if (!is_gap && is_bare_na(cell)) {
        class = BARE_NA;
    } else if (!is_gap && cell.size > 0) {
        fitline_status status = add_level(s, cell, size, &code, error);
        if (status == FITLINE_BAD_DATA && !fl_is_utf8(cell.bytes, cell.size))
            fl_explain(error, "%s; name the encoding with %s, such as cp949 or cp1252", fl_message(error),
                       FL_OPTION(reader->block.spelling, "encoding"));
        if (status == FITLINE_BAD_DATA)
            return fl_block_fail(&reader->block, s->first_row + row, error, "in column '%s', %s",
                                 fl_show(s->described->name).text, fl_message(error));
        FL_TRY(status);
    }
    *spelling = (code + 1) << CLASS_BITS | class;
    return fl_level_cache_add(&s->column->spellings->cache, bytes, size, *spelling, error);
}

/* The lock is taken once, so that threads do not fight over each spelling. */
static fitline_status learn_unseen(const fl_sub_block *s, uint32_t *spellings, fitline_error *error) {
    uint32_t unseen = 0;
    for (size_t row = 0; row < s->count; row++)
        unseen += spellings[row] == FL_UNSEEN;
    if (unseen == 0)
        return FITLINE_OK;
    fitline_status status = FITLINE_OK;
    fl_levels_lock(s->field->levels);
    for (size_t row = 0; row < s->count && status == FITLINE_OK; row++)
        if (spellings[row] == FL_UNSEEN)
            status = learn_spelling(s, row, &spellings[row], error);
        else if (spellings[row] == FL_UNSEEN_AGAIN)
            spellings[row] = spellings[row - 1];
    fl_levels_unlock(s->field->levels);
    return status;
}

static void note_stray(const fl_sub_block *s, size_t row, fl_cell_class class) {
    fl_example example = fl_sub_block_example(s, row, &(fl_cell_reading){.class = class});
    fl_note_stray(s->type_counts, &example);
}

static fitline_status read_texts(const fl_sub_block *s, fitline_error *error) {
    size_t count = s->count;
    fl_find_spans(s);
    uint32_t *codes = s->column->codes + s->first_row;
    if (s->field->is_only_checked && has_no_gaps(s)) {
        memset(codes, 0, count * sizeof *codes);
        return FITLINE_OK;
    }
    fl_level_cache_find_texts(&s->column->spellings->cache, &s->reader->spans, codes);
    FL_TRY(learn_unseen(s, codes, error));
    size_t words = 0;
    for (size_t row = 0; row < count; row++) {
        uint32_t spelling = codes[row];
        codes[row] = (spelling >> CLASS_BITS) - 1;
        uint32_t class = spelling & ((1 << CLASS_BITS) - 1);
        if (class == FL_CELL_WORD && words++ > 0)
            continue;
        if (class == BARE_NA)
            s->type_counts->bare_na++;
        else if (class != FL_CELL_WORD)
            s->type_counts->counts[class]++;
        if (class != BARE_NA && fl_lacks_stray(s->type_counts) &&
            fl_is_stray_in_text(s->described, (fl_cell_class) class))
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
    for (size_t f = 0; f < job->pass->field_count && reader->notation_version != job->notation_version; f++)
        reader->columns[f].form = NULL;
    reader->notation_version = job->notation_version;
    for (size_t first = 0; first < rows; first += sub_block_rows) {
        reader->next_located = SIZE_MAX;
        for (size_t f = 0; f < job->pass->field_count; f++) {
            const fl_field *field = &job->pass->fields[f];
            size_t place = job->places[field->column];
            fl_sub_block s = {.reader = reader,
                              .field = field,
                              .described = &job->table->data.columns[field->column],
                              .column = &reader->columns[f],
                              .type_counts = &findings->type_counts[f],
                              .doubt = &findings->doubt,
                              .notation = &dialect->notations[place],
                              .place = place,
                              .first_row = first,
                              .count = fl_min(sub_block_rows, rows - first)};
            FL_TRY(field->kind == FL_NUMBER ? fl_read_sub_block_numbers(&s, error) : read_texts(&s, error));
        }
    }
    return FITLINE_OK;
}
