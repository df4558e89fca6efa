/* A table as LaTeX. Text outside ASCII stays UTF-8. */
#include <math.h>
#include <stdlib.h>

#include "base/unicode.h"
#include "output/table.h"

/* What TeX would not print as it is. After \\ or a rule, [ and * would be read as its arguments. */
static const char *const ESCAPES[128] = {['\\'] = "\\textbackslash{}",
                                         ['{'] = "\\{",
                                         ['}'] = "\\}",
                                         ['$'] = "\\$",
                                         ['&'] = "\\&",
                                         ['#'] = "\\#",
                                         ['%'] = "\\%",
                                         ['_'] = "\\_",
                                         ['^'] = "\\textasciicircum{}",
                                         ['~'] = "\\textasciitilde{}",
                                         ['<'] = "\\textless{}",
                                         ['>'] = "\\textgreater{}",
                                         ['|'] = "\\textbar{}",
                                         ['"'] = "\\texttt{\\char34}",
                                         ['`'] = "\\textasciigrave{}",
                                         ['['] = "{[}",
                                         [']'] = "{]}",
                                         ['*'] = "{*}"};

static void add_text(fl_text *out, const char *text) {
    fl_text printable = {0};
    fl_text_add_printable(&printable, text, strlen(text));
    for (size_t i = 0; i < printable.size; i++) {
        unsigned char byte = (unsigned char)printable.bytes[i];
        if (i > 0 && printable.bytes[i] == printable.bytes[i - 1] && strchr("-',", byte))
            fl_text_add(out, "{}"); /* or the pair would be a ligature */
        if (strncmp(fl_text_string(&printable) + i, "²", strlen("²")) == 0) {
            fl_text_add(out, "$^2$"); /* many installations have the character only as a bitmap */
            i += strlen("²") - 1;
        } else if (byte < FL_COUNT(ESCAPES) && ESCAPES[byte])
            fl_text_add(out, ESCAPES[byte]);
        else
            fl_text_add_bytes(out, printable.bytes + i, 1);
    }
    out->failed |= printable.failed;
    fl_text_free(&printable);
}

/* In mathematics, for its minus sign. Stars take no width, so that they do not shift the digits. */
static void add_number(fl_text *out, const fl_table *table, const fl_table_cell *cell) {
    fl_number_text shown = fl_table_show_number(table, cell, true);
    if (cell->kind == FL_COUNT_CELL || !isfinite(cell->value)) {
        fl_text_add(out, shown.text);
        return;
    }
    int digits = (int)strcspn(shown.text, "e");
    bool is_bracketed = cell->kind == FL_ERROR_CELL;
    fl_text_format(out, "$%s%.*s", is_bracketed ? "(" : "", digits, shown.text);
    if (shown.text[digits])
        fl_text_format(out, " \\times 10^{%ld}", strtol(shown.text + digits + 1, NULL, 10));
    fl_text_add(out, is_bracketed ? ")$" : "$");
    if (cell->stars == 0)
        return;
    fl_text_add(out, "\\rlap{$^{");
    fl_text_repeat(out, '*', (size_t)cell->stars);
    fl_text_add(out, "}$}");
}

static void add_row(fl_text *out, const fl_table *table, size_t row) {
    for (size_t column = 0; column < table->columns; column++) {
        const fl_table_cell *cell = fl_table_at(table, row, column);
        const char *text = fl_table_text_of(table, cell);
        if (text)
            add_text(out, text);
        else
            add_number(out, table, cell);
        fl_text_add(out, column + 1 < table->columns ? " & " : " \\\\\n");
    }
}

/* It takes no width, so that a long one does not stretch the last column. */
static void add_line(fl_text *out, const fl_table *table, const char *font, const char *line) {
    fl_text_format(out, "\\multicolumn{%zu}{l}{\\rlap{%s", table->columns, font);
    add_text(out, line);
    fl_text_add(out, "}} \\\\\n");
}

static void add_footnote(fl_text *out, const fl_table *table, const char *line) {
    add_line(out, table, "\\footnotesize ", line);
}

static bool has_stars(const fl_table *table) {
    for (size_t i = 0; i < fl_table_row_count(table) * table->columns; i++)
        if (fl_table_at(table, 0, i)->stars > 0)
            return true;
    return false;
}

void fl_table_write_latex(fl_text *out, const fl_table *table) {
    const char *room_for_stars = has_stars(table) ? "@{\\hspace{2em}}" : "";
    fl_text_add(out, "\\begin{tabular}{l");
    for (size_t column = 1; column < table->columns; column++)
        fl_text_format(out, "%c%s", table->centres_columns ? 'c' : 'r', room_for_stars);
    fl_text_add(out, "}\n");
    if (table->caption)
        add_line(out, table, "", table->caption);
    fl_text_add(out, "\\toprule\n");
    for (size_t row = 0; row < fl_table_row_count(table); row++) {
        if (row > 0 && (row == table->has_heading || row == table->first_summary_row))
            fl_text_add(out, "\\midrule\n");
        add_row(out, table, row);
    }
    fl_text_add(out, "\\bottomrule\n");
    fl_table_each_footnote(out, table, add_footnote);
    fl_text_add(out, "\\end{tabular}\n");
}
