#include "data/amount_form.h"

#include "data/cursor.h"

static bool is_sign(char byte) {
    return byte == '-' || byte == '(';
}

static bool is_no_digit(char byte) {
    return !fl_is_digit(byte);
}

/* Sets the mark that the cell's digits show, if any, and moves past them. */
static void find_group_mark(const fl_notation *notation, fl_cursor *c, fl_amount_form *form) {
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f"};
    const char *usual = notation->thousands ? notation->thousands : notation->decimal == ',' ? "." : ",";
    if (!notation->doubts_commas)
        fl_make_literal(usual, strlen(usual), &form->group_mark);
    for (bool has_more = true; has_more;) {
        fl_take_while(c, fl_is_digit);
        has_more = false;
        for (size_t i = 0; i < FL_COUNT(marks) && !has_more; i++) {
            fl_cursor ahead = *c;
            has_more = fl_skip_text(&ahead, marks[i]) && fl_is_digit(fl_peek(&ahead, 0));
            *c = has_more ? ahead : *c;
            if (has_more && marks[i][0] != notation->decimal)
                fl_make_literal(marks[i], strlen(marks[i]), &form->group_mark);
        }
    }
}

/* A unit that starts with the point would let a cell have two, and one with digits may end a date. */
static bool is_plain_unit(const fl_notation *notation, fl_cursor unit) {
    bool starts_with_point = fl_peek(&unit, 0) == notation->decimal;
    fl_take_while(&unit, is_no_digit);
    return !starts_with_point && unit.at >= unit.end;
}

static char *append(char *out, const void *bytes, size_t size) {
    return (char *)memcpy(out, bytes, size) + size;
}

/* Whether a number in the form reads as the kernel would read it. The plain one, 1000, may be a year beside
 * the name of a month. The negative one, (10,000), is longer, so that no exponent scales both right. */
static bool is_true_to_form(const fl_notation *notation, const fl_amount_form *form, const char *symbol,
                            bool is_negative) {
    char text[4 * sizeof(uint64_t)], *out = append(text, "(", is_negative);
    out = append(out, &form->before.bytes, form->before.size);
    out = append(out, "10", is_negative ? 2 : 1);
    out = append(out, &form->group_mark.bytes, is_negative ? form->group_mark.size : 0);
    out = append(out, "000", 3);
    out = append(out, &form->after.bytes, form->after.size);
    out = append(out, ")", is_negative);
    fl_cell_reading reading;
    fl_read_cell(notation, (fl_cell){text, (size_t)(out - text), false}, &reading);
    double size = form->is_percent ? 10 : 1000;
    return reading.value == (is_negative ? -10 * size : size) && strcmp(reading.symbol, symbol) == 0;
}

bool fl_find_amount_form(const fl_notation *notation, fl_cell cell, fl_amount_form *form) {
    fl_cell_reading reading;
    fl_read_cell(notation, cell, &reading);
    *form = (fl_amount_form){.decimal = notation->decimal, .is_percent = strcmp(reading.symbol, "%") == 0};
    fl_cursor c = {cell.bytes, cell.bytes + cell.size};
    fl_take_while(&c, is_sign);
    fl_cell before = fl_take_while(&c, is_no_digit);
    before.size -= before.size > 0 && is_sign(before.bytes[before.size - 1]);
    find_group_mark(notation, &c, form);
    c.end -= c.at < c.end && c.end[-1] == ')';
    return notation->decimal && is_plain_unit(notation, c) && before.size < sizeof(uint64_t) - 1 &&
           !memchr(before.bytes, '\'', before.size) &&
           fl_make_literal(before.bytes, before.size, &form->before) &&
           fl_make_literal(c.at, (size_t)(c.end - c.at), &form->after) &&
           form->after.size < sizeof(uint64_t) && is_true_to_form(notation, form, reading.symbol, true) &&
           is_true_to_form(notation, form, reading.symbol, false);
}
