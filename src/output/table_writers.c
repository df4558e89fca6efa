/* A table in each format. */
#include <math.h>
#include <stdlib.h>

#include "base/csv_cell.h"
#include "base/unicode.h"
#include "output/html.h"
#include "output/table.h"

enum { GUTTER = 2 };

/* ---- Text ---- */

/* Appends each cell as it is shown, with a zero after it, and finds the widths of the columns. */
static void show_cells(const fl_table *table, fl_text *shown, size_t *widths) {
    for (size_t row = 0; row < fl_table_row_count(table); row++)
        for (size_t column = 0; column < table->columns; column++) {
            const fl_table_cell *cell = fl_table_at(table, row, column);
            const char *text = fl_table_text_of(table, cell);
            size_t start = shown->size;
            if (text)
                fl_text_add_printable(shown, text, strlen(text));
            else
                fl_text_add(shown, fl_table_show_number(cell).text);
            fl_text_repeat(shown, '\0', 1);
            if (shown->failed)
                return;
            size_t width = fl_display_width(shown->bytes + start, shown->size - start - 1);
            widths[column] = fl_max(widths[column], width);
        }
}

static void align_cells(fl_text *out, const fl_table *table, const char *shown, const size_t *widths) {
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        size_t spaces = 0; /* held back, so that no line ends in them */
        for (size_t column = 0; column < table->columns; column++) {
            size_t size = strlen(shown), padding = widths[column] - fl_display_width(shown, size);
            bool is_flush_left = column == 0 || fl_table_at(table, row, column)->kind == FL_NOTE_CELL;
            spaces += is_flush_left ? 0 : padding;
            if (size > 0) {
                fl_text_repeat(out, ' ', spaces);
                fl_text_add_bytes(out, shown, size);
                spaces = 0;
            }
            spaces += GUTTER + (is_flush_left ? padding : 0);
            shown += size + 1;
        }
        fl_text_add(out, "\n");
    }
}

void fl_table_write_text(fl_text *out, const fl_table *table) {
    size_t *widths = calloc(table->columns, sizeof *widths);
    fl_text shown = {0};
    if (widths)
        show_cells(table, &shown, widths);
    if (widths && !shown.failed)
        align_cells(out, table, shown.bytes, widths);
    else
        out->failed = true;
    fl_text_free(&shown);
    free(widths);
}

/* ---- HTML ---- */

/* A page has room for all of a number's whole part. */
static fl_number_text show_in_page(const fl_table_cell *cell) {
    if (cell->kind == FL_COUNT_CELL)
        return fl_show_count((int64_t)cell->value);
    return cell->kind == FL_NUMBER_CELL ? fl_show_plain(cell->value, cell->digits)
                                        : fl_table_show_number(cell);
}

static void add_html_row(fl_text *out, const fl_table *table, size_t row) {
    fl_text_add(out, "<tr>");
    for (size_t column = 0; column < table->columns; column++) {
        const fl_table_cell *cell = fl_table_at(table, row, column);
        const char *text = fl_table_text_of(table, cell);
        const char *tag = cell->kind == FL_NOTE_CELL ? "td class=\"meaning\"" : "td";
        if (column == 0 || (row == 0 && table->has_heading))
            tag = "th";
        fl_html_add_element(out, tag, text ? text : show_in_page(cell).text);
    }
    fl_text_add(out, "</tr>\n");
}

void fl_table_write_html(fl_text *out, const fl_table *table) {
    fl_text_add(out, "<div class=\"table\"><table");
    if (table->name)
        fl_text_format(out, " class=\"%s\"", table->name);
    fl_text_add(out, ">\n");
    if (table->has_heading) {
        fl_text_add(out, "<thead>");
        add_html_row(out, table, 0);
        fl_text_add(out, "</thead>\n");
    }
    fl_text_add(out, "<tbody>\n");
    for (size_t row = table->has_heading; row < fl_table_row_count(table); row++)
        add_html_row(out, table, row);
    fl_text_add(out, "</tbody>\n</table></div>\n");
}

/* ---- CSV ---- */

void fl_table_write_csv(fl_text *out, const fl_table *table) {
    for (size_t row = 0; row < fl_table_row_count(table); row++)
        for (size_t column = 0; column < table->columns; column++) {
            const fl_table_cell *cell = fl_table_at(table, row, column);
            const char *text = fl_table_text_of(table, cell);
            if (text)
                fl_text_add_csv_cell(out, text, strlen(text));
            else if (isfinite(cell->value))
                fl_text_add_number(out, cell->value);
            fl_text_add(out, column + 1 < table->columns ? "," : "\n");
        }
}
