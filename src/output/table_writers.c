/* A table as text, Markdown, HTML and CSV. */
#include <float.h>
#include <math.h>

#include "base/csv_cell.h"
#include "base/unicode.h"
#include "output/html.h"
#include "output/table.h"

enum { GUTTER = 2 };

/* Appends a cell with any brackets and stars, not yet escaped. */
static void add_cell(fl_text *out, const fl_table *table, const fl_table_cell *cell, bool has_room) {
    const char *text = fl_table_text_of(table, cell);
    if (text)
        fl_text_add_printable(out, text, strlen(text));
    else
        fl_text_format(out, cell->kind == FL_ERROR_CELL ? "(%s)" : "%s",
                       fl_table_show_number(table, cell, has_room).text);
    fl_text_repeat(out, '*', (size_t)cell->stars);
}

/* ---- Text and Markdown, whose columns line up ---- */

typedef struct {
    size_t offset, size;    /* of its text */
    size_t width, overhang; /* the terminal columns before the place on which it is aligned, and after */
} shown_cell;

typedef struct {
    const fl_table *table;
    fl_arena arena;
    fl_text texts;
    shown_cell *cells;
    size_t *widths, *overhangs; /* the greatest in each column */
} grid;

/* A colon and an at sign would start links of their own accord. */
static void add_markdown_text(fl_text *out, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        bool starts_link = i + 1 < size && bytes[i] == ':' && bytes[i + 1] == '/';
        fl_text_repeat(out, '\\', starts_link || strchr("\\`*_[]<>|&~$@", bytes[i]));
        fl_text_add_bytes(out, bytes + i, 1);
    }
}

/* In a centred column, estimates line up on their decimal points. */
static size_t overhang_of(const fl_table_cell *cell, const char *shown, size_t width) {
    bool is_estimate = cell->kind == FL_ESTIMATE_CELL || cell->kind == FL_ERROR_CELL;
    return is_estimate ? width - strcspn(shown, ".e)*") : (width + 1) / 2;
}

static void show_cell(grid *g, size_t row, size_t column, bool is_markdown, fl_text *plain) {
    shown_cell *cell = &g->cells[row * g->table->columns + column];
    plain->size = 0;
    add_cell(plain, g->table, fl_table_at(g->table, row, column), is_markdown);
    cell->offset = g->texts.size;
    (is_markdown ? add_markdown_text : fl_text_add_bytes)(&g->texts, plain->bytes, plain->size);
    cell->size = g->texts.size - cell->offset;
    size_t width = cell->size ? fl_display_width(g->texts.bytes + cell->offset, cell->size) : 0;
    if (g->table->centres_columns && column > 0 && !is_markdown && !plain->failed)
        cell->overhang = overhang_of(fl_table_at(g->table, row, column), fl_text_string(plain), width);
    cell->width = width - cell->overhang;
    g->widths[column] = fl_max(g->widths[column], cell->width);
    g->overhangs[column] = fl_max(g->overhangs[column], cell->overhang);
}

/* False, with the failure passed to `out`, if memory runs out. The caller frees the arena. */
static bool lay_out(grid *g, const fl_table *table, bool is_markdown, fl_text *out) {
    size_t rows = fl_table_row_count(table);
    *g = (grid){.table = table};
    g->cells = FL_NEW(&g->arena, shown_cell, rows * table->columns);
    g->widths = FL_NEW(&g->arena, size_t, table->columns);
    g->overhangs = FL_NEW(&g->arena, size_t, table->columns);
    fl_text_attach(&g->texts, &g->arena);
    fl_text plain = {0};
    for (size_t i = 0; i < rows * table->columns && !g->arena.failed && !g->texts.failed && !plain.failed;
         i++)
        show_cell(g, i / table->columns, i % table->columns, is_markdown, &plain);
    out->failed |= g->arena.failed || g->texts.failed || plain.failed;
    fl_text_free(&plain);
    return !out->failed;
}

/* `spaces` are held back until more follows, so that no line ends in them. */
static void add_aligned(fl_text *out, const grid *g, size_t row, size_t column, size_t *spaces) {
    const shown_cell *cell = &g->cells[row * g->table->columns + column];
    size_t padding = g->widths[column] - cell->width;
    bool is_flush_left = column == 0 || fl_table_at(g->table, row, column)->kind == FL_NOTE_CELL;
    *spaces += is_flush_left ? 0 : padding;
    if (cell->size > 0) {
        fl_text_repeat(out, ' ', *spaces);
        fl_text_add_bytes(out, g->texts.bytes + cell->offset, cell->size);
        *spaces = 0;
    }
    *spaces += (is_flush_left ? padding : 0) + g->overhangs[column] - cell->overhang;
}

static void add_rule(fl_text *out, const grid *g) {
    for (size_t column = 0; column < g->table->columns; column++)
        fl_text_repeat(out, '-', (column ? GUTTER : 0) + g->widths[column] + g->overhangs[column]);
    fl_text_add(out, "\n");
}

static void add_text_line(fl_text *out, const fl_table *table, const char *line) {
    (void)table;
    fl_text_add_printable(out, line, strlen(line));
    fl_text_add(out, "\n");
}

void fl_table_write_text(fl_text *out, const fl_table *table) {
    if (table->caption) {
        add_text_line(out, table, table->caption);
        fl_text_add(out, "\n");
    }
    grid g;
    size_t rows = lay_out(&g, table, false, out) ? fl_table_row_count(table) : 0;
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0, spaces = 0; column < table->columns; column++, spaces += GUTTER)
            add_aligned(out, &g, row, column, &spaces);
        fl_text_add(out, "\n");
        if (table->first_summary_row && (row == 0 || row + 1 == table->first_summary_row || row + 1 == rows))
            add_rule(out, &g);
    }
    fl_arena_free(&g.arena);
    fl_table_each_footnote(out, table, add_text_line);
}

static void add_markdown_line(fl_text *out, const char *before, const char *line, const char *after) {
    fl_text printable = {0};
    fl_text_add_printable(&printable, line, strlen(line));
    fl_text_add(out, before);
    add_markdown_text(out, printable.bytes, printable.size);
    fl_text_add(out, after);
    out->failed |= printable.failed;
    fl_text_free(&printable);
}

static void add_markdown_footnote(fl_text *out, const fl_table *table, const char *line) {
    (void)table;
    add_markdown_line(out, "\n", line, "\n");
}

static void add_markdown_alignments(fl_text *out, const grid *g) {
    for (size_t column = 0; column < g->table->columns; column++) {
        fl_text_add(out, column == 0 || g->table->centres_columns ? "|:" : "|-");
        fl_text_repeat(out, '-', fl_max(g->widths[column], 1));
        fl_text_add(out, column == 0 ? "-" : ":");
    }
    fl_text_add(out, "|\n");
}

void fl_table_write_markdown(fl_text *out, const fl_table *table) {
    if (table->caption)
        add_markdown_line(out, "**", table->caption, "**\n\n");
    grid g;
    size_t rows = lay_out(&g, table, true, out) ? fl_table_row_count(table) : 0;
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            size_t spaces = 1;
            fl_text_add(out, "|");
            add_aligned(out, &g, row, column, &spaces);
            fl_text_repeat(out, ' ', spaces + 1);
        }
        fl_text_add(out, "|\n");
        if (row == 0)
            add_markdown_alignments(out, &g);
    }
    fl_arena_free(&g.arena);
    fl_table_each_footnote(out, table, add_markdown_footnote);
}

/* ---- HTML ---- */

static void add_html_row(fl_text *out, const fl_table *table, size_t row) {
    fl_text shown = {0};
    fl_text_add(out, "<tr>");
    for (size_t column = 0; column < table->columns; column++) {
        const fl_table_cell *cell = fl_table_at(table, row, column);
        const char *tag = cell->kind == FL_NOTE_CELL ? "td class=\"meaning\"" : "td";
        if (column == 0 || (row == 0 && table->has_heading))
            tag = "th";
        shown.size = 0;
        add_cell(&shown, table, cell, true);
        fl_html_add_element(out, tag, fl_text_string(&shown));
    }
    fl_text_add(out, "</tr>\n");
    out->failed |= shown.failed;
    fl_text_free(&shown);
}

static void add_html_footnote(fl_text *out, const fl_table *table, const char *line) {
    (void)table;
    fl_html_add_element(out, "p class=\"note\"", line);
}

void fl_table_write_html(fl_text *out, const fl_table *table) {
    fl_text_add(out, "<div class=\"table\"><table");
    if (table->name)
        fl_text_format(out, " class=\"%s\"", table->name);
    fl_text_add(out, table->centres_columns ? " style=\"text-align: center\">\n" : ">\n");
    if (table->caption)
        fl_html_add_element(out, "caption", table->caption);
    if (table->has_heading) {
        fl_text_add(out, "<thead>");
        add_html_row(out, table, 0);
        fl_text_add(out, "</thead>\n");
    }
    fl_text_add(out, "<tbody>\n");
    for (size_t row = table->has_heading; row < fl_table_row_count(table); row++) {
        if (row > 0 && row == table->first_summary_row)
            fl_text_add(out, "</tbody>\n<tbody style=\"border-top: 1px solid\">\n");
        add_html_row(out, table, row);
    }
    fl_text_add(out, "</tbody>\n</table></div>\n");
    fl_table_each_footnote(out, table, add_html_footnote);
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

/* ---- Any format ---- */

fitline_status fl_check_table_style(const fitline_table_options *options, fitline_error *error) {
    if ((unsigned)options->format > FITLINE_TABLE_CSV)
        return fl_fail(error, FITLINE_BAD_CALL, "the format is not one of fitline_table_format");
    if (options->digits < 0 || options->digits > DBL_DIG)
        return fl_fail(error, FITLINE_BAD_CALL, "a table shows from 1 to %d digits", DBL_DIG);
    return FITLINE_OK;
}

fl_table_writer *fl_table_writer_for(fitline_table_format format) {
    static fl_table_writer *const writers[] = {[FITLINE_TABLE_TEXT] = fl_table_write_text,
                                               [FITLINE_TABLE_MARKDOWN] = fl_table_write_markdown,
                                               [FITLINE_TABLE_LATEX] = fl_table_write_latex,
                                               [FITLINE_TABLE_HTML] = fl_table_write_html,
                                               [FITLINE_TABLE_CSV] = fl_table_write_csv};
    return writers[format];
}
