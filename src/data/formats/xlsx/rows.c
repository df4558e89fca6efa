#include "data/formats/xlsx/rows.h"

#include <math.h>

#include "base/csv_cell.h"
#include "base/digits.h"
#include "base/limits.h"
#include "data/arrow/array.h"

enum { MILLISECONDS_PER_DAY = 86400000 };
/* Serial numbers: of 1970-01-01 in either system, of the 1900-02-29 that never was, and of the year 10000. */
enum { SERIAL_OF_1970 = 25569, SERIAL_OF_1970_FROM_1904 = 24107, FALSE_LEAP_DAY = 60, END_SERIAL = 2958466 };

typedef enum { NUMBER, SHARED_STRING, TEXT, TRUTH, ERROR } cell_type;

struct fl_row_writer {
    fl_xml xml;
    fl_arena *arena;
    const fl_sheet_style *style;
    fl_sheet_rows *out;
    bool is_in_row, is_in_value, is_in_phonetics;
    size_t next_column; /* after the last cell */
    size_t fields;      /* written in this row */
    bool has_value;     /* in this row */
    /* The cell in hand. */
    cell_type type;
    bool is_date, has_formula;
    fl_text value;
};

/* Adds the lines of absent rows, which writers leave out when they are empty. */
static void start_row(fl_row_writer *w, const char *number) {
    fl_sheet_rows *out = w->out;
    w->is_in_row = true;
    w->next_column = w->fields = 0;
    w->has_value = false;
    if (!*number)
        return;
    int64_t row = fl_xml_count(number, strlen(number));
    if (out->first_numbered.row == 0) {
        out->first_numbered.row = row;
        out->first_numbered.line = out->lines;
        out->first_numbered.offset = out->text.size;
    }
    int64_t absent = row - out->first_numbered.row - (out->lines - out->first_numbered.line);
    if (row < 1 || row > FL_MAX_SHEET_ROWS || absent < 0) {
        fl_xml_stop(&w->xml, "its rows are misnumbered");
        return;
    }
    fl_text_repeat(&out->text, '\n', (size_t)absent);
    out->lines += absent;
}

static void end_row(fl_row_writer *w) {
    fl_sheet_rows *out = w->out;
    if (w->fields > 0 && w->fields < w->style->width)
        fl_text_repeat(&out->text, '\t', w->style->width - w->fields);
    fl_text_add_bytes(&out->text, "\n", 1);
    out->lines++;
    out->widest = fl_max(out->widest, w->fields);
    out->value_rows += w->has_value;
    w->is_in_row = false;
}

/* From 1, for the letters of a reference such as AB12. */
static size_t column_of(const char *reference) {
    size_t column = 0;
    for (; *reference >= 'A' && *reference <= 'Z' && column <= FL_MAX_SHEET_COLUMNS; reference++)
        column = 26 * column + (size_t)(*reference - 'A') + 1;
    return column;
}

/* The others are str, of a formula; inlineStr; and d, an ISO date. */
static cell_type type_of(const char *name) {
    if (name[0] == 's' && !name[1])
        return SHARED_STRING;
    return name[0] == 'n' || !name[0] ? NUMBER : name[0] == 'b' ? TRUTH : name[0] == 'e' ? ERROR : TEXT;
}

static void start_cell(fl_row_writer *w, const char **attributes) {
    const fl_workbook *book = w->style->book;
    size_t column = w->next_column + 1, style = 0;
    w->type = NUMBER;
    for (; *attributes; attributes += 2) {
        int name = attributes[0][1] ? '\0' : attributes[0][0];
        if (name == 'r')
            column = column_of(attributes[1]);
        else if (name == 't')
            w->type = type_of(attributes[1]);
        else if (name == 's')
            style = (size_t)fl_xml_count(attributes[1], strlen(attributes[1]));
    }
    if (column <= w->next_column || column > FL_MAX_SHEET_COLUMNS)
        fl_xml_stop(&w->xml, "the cells of a row are misnumbered");
    w->next_column = column;
    w->is_date = style < book->style_count && book->is_date_style[style];
    w->has_formula = false;
    w->value.size = 0;
}

static void start(void *context, const char *name, const char **attributes) {
    fl_row_writer *w = context;
    name = fl_local_name(name);
    int letter = name[0] && !name[1] && w->is_in_row ? name[0] : '\0';
    if (letter == 'c')
        start_cell(w, attributes);
    else if (letter == 'v' || letter == 't')
        w->is_in_value = !w->is_in_phonetics;
    else if (letter == 'f')
        w->has_formula = true;
    else if (strcmp(name, "row") == 0)
        start_row(w, fl_xml_attribute(attributes, "r"));
    else if (strcmp(name, "rPh") == 0)
        w->is_in_phonetics = true;
}

static void add_text(void *context, const char *bytes, int size) {
    fl_row_writer *w = context;
    if (w->is_in_value)
        fl_text_add_bytes(&w->value, bytes, (size_t)size);
}

/* A time with no day, and what is outside the calendar, stay numbers. */
static bool write_date(const fl_row_writer *w, fl_cell cell) {
    bool from_1904 = w->style->book->counts_from_1904;
    double serial;
    if (fl_read_number(cell.bytes, cell.size, &serial) != cell.size || !(serial < END_SERIAL) ||
        (serial < 1 && !from_1904))
        return false;
    int epoch = from_1904 ? SERIAL_OF_1970_FROM_1904 : SERIAL_OF_1970 - (serial < FALSE_LEAP_DAY);
    fl_text_add_date(&w->out->text, llround((serial - epoch) * MILLISECONDS_PER_DAY), MILLISECONDS_PER_DAY);
    return true;
}

/* Excel stores 5.1 as 5.0999999999999996. The value is the same, but a level or a kept column shows it. */
static bool write_shorter_number(const fl_row_writer *w, fl_cell cell) {
    enum { FULL_DIGITS = 17, RUN = 4, LAST_DIGITS = 2 };
    if (cell.size <= FULL_DIGITS)
        return false;
    const char *exponent = memchr(cell.bytes + FULL_DIGITS, 'E', cell.size - FULL_DIGITS);
    const char *run = (exponent ? exponent : cell.bytes + cell.size) - LAST_DIGITS - RUN;
    size_t sign = cell.bytes[0] == '-';
    double value;
    if ((memcmp(run, "0000", RUN) != 0 && memcmp(run, "9999", RUN) != 0) ||
        fl_read_number(cell.bytes + sign, cell.size - sign, &value) != cell.size - sign || !isfinite(value))
        return false;
    fl_text_add_number(&w->out->text, sign ? -value : value);
    return true;
}

static void write_number(fl_row_writer *w, fl_cell cell) {
    fl_text *text = &w->out->text;
    size_t start = text->size;
    w->has_value = true;
    if (w->is_date && write_date(w, cell))
        return;
    if (!fl_is_numerals(cell.bytes, cell.size))
        fl_add_sheet_field(text, cell.bytes, cell.size);
    else if (!write_shorter_number(w, cell))
        fl_text_add_bytes(text, cell.bytes, cell.size);
    if (text->failed || (w->out->has_fractions && w->style->notation.decimal == '.'))
        return;
    char *point = memchr(text->bytes + start, '.', text->size - start);
    if (point) {
        *point = w->style->notation.decimal;
        w->out->has_fractions = true;
    }
}

static void write_shared_string(fl_row_writer *w, fl_cell cell) {
    const fl_workbook *book = w->style->book;
    const uint32_t *ends = (const uint32_t *)book->string_ends.bytes;
    size_t index = (size_t)fl_xml_count(cell.bytes, cell.size);
    if (index >= book->string_ends.size / sizeof *ends) {
        fl_xml_stop(&w->xml, "a cell names a shared string that is missing");
        return;
    }
    uint32_t start = index > 0 ? ends[index - 1] : 0;
    fl_text_add_bytes(&w->out->text, book->strings.bytes + start, ends[index] - start);
}

static void note_bad_cell(const fl_row_writer *w, fl_cell error) {
    fl_bad_cell bad = {.line = w->out->lines, .column = w->next_column - 1};
    memcpy(bad.error, error.bytes, fl_min(error.size, sizeof bad.error - 1));
    fl_text_add_bytes(&w->out->bad_cells, (const char *)&bad, sizeof bad);
}

/* An error that stands for a missing value is left empty, so that it is one in a column of text too. */
static void write_error(const fl_row_writer *w, fl_cell cell) {
    if (fl_cell_reads(cell, "#n/a") || fl_is_declared_missing(&w->style->notation, cell))
        return;
    note_bad_cell(w, cell);
    fl_add_sheet_field(&w->out->text, cell.bytes, cell.size);
}

static bool reads_as_value(const fl_text *text, size_t start) {
    double value;
    fl_cell_class class = fl_classify_loosely(fl_cell_of(text->bytes + start, text->size - start), &value);
    return class != FL_CELL_MISSING && class != FL_CELL_WORD;
}

static void end_cell(fl_row_writer *w) {
    fl_text *text = &w->out->text;
    fl_cell cell = {.bytes = w->value.size ? w->value.bytes : "", .size = w->value.size};
    bool lacks_result = cell.size == 0 && w->has_formula && w->type != TEXT;
    if ((cell.size == 0 && !lacks_result) || w->next_column <= w->fields || w->xml.is_stopped)
        return;
    for (; w->fields < w->next_column; w->fields++)
        fl_text_add_bytes(text, "\t", w->fields > 0);
    size_t start = text->size;
    if (lacks_result)
        note_bad_cell(w, cell);
    else if (w->type == NUMBER)
        write_number(w, cell);
    else if (w->type == SHARED_STRING)
        write_shared_string(w, cell);
    else if (w->type == TRUTH)
        fl_text_add(text, fl_cell_reads(cell, "0") || fl_cell_reads(cell, "false") ? "FALSE" : "TRUE");
    else if (w->type == ERROR)
        write_error(w, cell);
    else
        fl_add_sheet_field(text, cell.bytes, cell.size);
    if (w->style->counts_value_rows && !w->has_value && text->size > start)
        w->has_value = reads_as_value(text, start);
}

static void end(void *context, const char *name) {
    fl_row_writer *w = context;
    name = fl_local_name(name);
    if (w->is_in_value)
        w->is_in_value = false;
    else if (name[0] == 'c' && !name[1] && w->is_in_row)
        end_cell(w);
    else if (strcmp(name, "row") == 0)
        end_row(w);
    else if (strcmp(name, "rPh") == 0)
        w->is_in_phonetics = false;
    if (w->out->text.size > FL_FREE_INFLATION_BYTES)
        fl_xml_stop(&w->xml, "a few of its rows inflate past the limit");
}

fl_row_writer *fl_row_writer_create(fl_arena *arena, const fl_sheet_style *style) {
    fl_row_writer *w = FL_NEW(arena, fl_row_writer, 1);
    if (!w)
        return NULL;
    *w = (fl_row_writer){.xml = {.expat = &style->book->expat,
                                 .file = style->book->name,
                                 .start = start,
                                 .end = end,
                                 .text = add_text},
                         .arena = arena,
                         .style = style};
    fl_text_attach(&w->value, arena);
    return arena->failed ? NULL : w;
}

fitline_status fl_write_rows(fl_row_writer *w, const fl_text *xml, size_t count, fl_sheet_rows *out,
                             fitline_error *error) {
    *out = (fl_sheet_rows){.text = out->text, .bad_cells = out->bad_cells};
    out->text.size = out->bad_cells.size = 0;
    w->out = out;
    w->is_in_row = w->is_in_value = w->is_in_phonetics = false;
    FL_TRY(fl_xml_begin(&w->xml, w->arena, error));
    FL_TRY(fl_xml_parse(&w->xml, xml, count, true, error));
    return w->value.failed || out->text.failed || out->bad_cells.failed ? fl_no_memory(error) : FITLINE_OK;
}
