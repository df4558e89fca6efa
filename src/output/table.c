#include "output/table.h"

static void add_cell(fl_table *table, fl_table_cell cell) {
    fl_text_add_bytes(&table->cells, (const char *)&cell, sizeof cell);
}

static void add_text_cell(fl_table *table, fl_table_cell_kind kind, const char *text) {
    add_cell(table, (fl_table_cell){.kind = kind, .offset = table->texts.size});
    fl_text_add_bytes(&table->texts, text, strlen(text) + 1);
}

void fl_table_add_text(fl_table *table, const char *text) {
    add_text_cell(table, FL_TEXT_CELL, text);
}

void fl_table_add_texts(fl_table *table, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        fl_table_add_text(table, texts[i]);
}

void fl_table_format(fl_table *table, const char *format, ...) {
    add_cell(table, (fl_table_cell){.kind = FL_TEXT_CELL, .offset = table->texts.size});
    va_list arguments;
    va_start(arguments, format);
    fl_text_format_list(&table->texts, format, arguments);
    va_end(arguments);
    fl_text_repeat(&table->texts, '\0', 1);
}

void fl_table_add_note(fl_table *table, const char *text) {
    add_text_cell(table, FL_NOTE_CELL, text);
}

void fl_table_add_number(fl_table *table, double value, int digits) {
    add_cell(table, (fl_table_cell){.kind = FL_NUMBER_CELL, .value = value, .digits = digits});
}

void fl_table_add_estimate(fl_table *table, double value, int digits, int stars) {
    add_cell(table,
             (fl_table_cell){.kind = FL_ESTIMATE_CELL, .value = value, .digits = digits, .stars = stars});
}

void fl_table_add_error(fl_table *table, double value, int digits) {
    add_cell(table, (fl_table_cell){.kind = FL_ERROR_CELL, .value = value, .digits = digits});
}

void fl_table_add_count(fl_table *table, int64_t count) {
    add_cell(table, (fl_table_cell){.kind = FL_COUNT_CELL, .value = (double)count});
}

void fl_table_add_p_value(fl_table *table, double p) {
    add_cell(table, (fl_table_cell){.kind = FL_P_VALUE_CELL, .value = p});
}

fl_table fl_table_with_headings(const char *const *headings, size_t count) {
    fl_table table = {.columns = count, .has_heading = true};
    fl_table_add_texts(&table, headings, count);
    return table;
}

void fl_table_finish(fl_table *table, fl_table_writer *write, fl_text *out) {
    if (table->cells.failed || table->texts.failed || table->footnotes.failed)
        out->failed = true;
    else if (fl_table_row_count(table) > 0)
        write(out, table);
    fl_text_free(&table->cells);
    fl_text_free(&table->texts);
    fl_text_free(&table->footnotes);
}

fl_number_text fl_table_show_number(const fl_table *table, const fl_table_cell *cell, bool has_room) {
    int digits = table->digits && (cell->digits == FL_DIGITS || table->digits < cell->digits) ? table->digits
                                                                                              : cell->digits;
    switch (cell->kind) {
    case FL_P_VALUE_CELL:
        return fl_show_p_value(cell->value);
    case FL_ESTIMATE_CELL:
    case FL_ERROR_CELL:
        return fl_show_padded(cell->value, digits);
    case FL_COUNT_CELL:
        return has_room ? fl_show_count((int64_t)cell->value) : fl_show_statistic(cell->value, 0);
    default:
        if (table->digits)
            return fl_show_padded(cell->value, digits);
        return has_room ? fl_show_plain(cell->value, digits) : fl_show_statistic(cell->value, digits);
    }
}

void fl_table_each_footnote(fl_text *out, const fl_table *table,
                            void (*add)(fl_text *out, const fl_table *table, const char *footnote)) {
    fl_text line = {0};
    for (size_t i = 0; i < table->footnotes.size; i++) {
        if (table->footnotes.bytes[i] != '\n') {
            fl_text_add_bytes(&line, table->footnotes.bytes + i, 1);
            continue;
        }
        add(out, table, fl_text_string(&line));
        line.size = 0;
    }
    out->failed |= line.failed;
    fl_text_free(&line);
}
