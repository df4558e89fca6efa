#include <math.h>

#include "output/table.h"
#include "support/check.h"

static void expect_written(fl_table_writer *write, const char *expected) {
    static const char *const headings[] = {"", "n", "value", "p", ""};
    fl_table table = fl_table_with_headings(headings, FL_COUNT(headings));
    fl_table_format(&table, "=%s", "<b>,\"\033");
    fl_table_add_count(&table, 12345);
    fl_table_add_number(&table, 1234.5678, 3);
    fl_table_add_p_value(&table, 0);
    fl_table_add_note(&table, "a note");
    fl_table_add_text(&table, "한글");
    fl_table_add_count(&table, 7);
    fl_table_add_number(&table, NAN, 3);
    fl_table_add_p_value(&table, 0.04321);
    fl_table_add_note(&table, "");
    fl_text out = {0};
    fl_table_finish(&table, write, &out);
    assert_string_equal(fl_text_string(&out), expected);
    fl_text_free(&out);
}

TEST(text_lines_up_by_display_width_and_shows_control_characters) {
    expect_written(fl_table_write_text, "                n     value        p\n"
                                        "=<b>,\"\\x1b  12345  1.23e+03  <1e-300  a note\n"
                                        "한글            7        NA   0.0432\n");
}

TEST(csv_keeps_every_digit_and_starts_no_formula) {
    expect_written(fl_table_write_csv, ",n,value,p,\n"
                                       "\"'=<b>,\"\"?\",12345,1234.5678,0,a note\n"
                                       "한글,7,,0.04321,\n");
}

TEST(html_escapes_text_and_writes_out_whole_parts) {
    expect_written(
        fl_table_write_html,
        "<div class=\"table\"><table>\n"
        "<thead><tr><th></th>\n<th>n</th>\n<th>value</th>\n<th>p</th>\n<th></th>\n</tr>\n</thead>\n"
        "<tbody>\n"
        "<tr><th>=&#60;b&#62;,\"\\x1b</th>\n<td>12,345</td>\n<td>1235</td>\n<td>&#60;1e-300</td>\n"
        "<td class=\"meaning\">a note</td>\n</tr>\n"
        "<tr><th>한글</th>\n<td>7</td>\n<td>NA</td>\n<td>0.0432</td>\n"
        "<td class=\"meaning\"></td>\n</tr>\n"
        "</tbody>\n</table></div>\n");
}
