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
    if (table->cells.failed || table->texts.failed)
        out->failed = true;
    else if (fl_table_row_count(table) > 0)
        write(out, table);
    fl_text_free(&table->cells);
    fl_text_free(&table->texts);
}

fl_number_text fl_table_show_number(const fl_table_cell *cell) {
    return cell->kind == FL_P_VALUE_CELL ? fl_show_p_value(cell->value)
                                         : fl_show_statistic(cell->value, cell->digits);
}
