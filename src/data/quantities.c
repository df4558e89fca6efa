#include "data/quantities.h"

#include <string.h>
#include <utf8proc.h>

enum { LONGEST_QUANTITY = 48 };

typedef struct {
    const char *at, *end;
    int32_t point; /* the character at `at`; 0 at the end */
    size_t length;
} cursor;

static void advance(cursor *c) {
    c->at += c->length;
    utf8proc_ssize_t length =
        c->at < c->end ? utf8proc_iterate((const uint8_t *)c->at, c->end - c->at, &c->point) : 0;
    c->length = length < 0 ? 1 : (size_t)length;
    if (length <= 0)
        c->point = length < 0 ? 0xfffd : 0;
}

static bool is_in(const cursor *c, utf8proc_category_t category) {
    return utf8proc_category(c->point) == category;
}

static bool is_one_of(const cursor *c, const char *ascii) {
    return c->point > 0 && c->point < 0x80 && strchr(ascii, c->point);
}

/* Signs, spaces, accountants' brackets, and the apostrophe that keeps a spreadsheet's cell as text. */
static void skip_trimmings(cursor *c) {
    while (is_one_of(c, "+-('") || c->point == 0x2212 || c->point == 0x2013 || is_in(c, UTF8PROC_CATEGORY_ZS))
        advance(c);
}

static bool take_currency(cursor *c) {
    static const char *const codes[] = {"USD", "EUR", "GBP", "JPY", "KRW", "CNY", "CHF", "CAD", "AUD", "INR"};
    cursor ahead = *c;
    while (ahead.point >= 'A' && ahead.point <= 'Z' && ahead.at - c->at < 3)
        advance(&ahead);
    /* Korean and Japanese code pages put their currency signs where the backslash is. */
    bool is_currency = is_in(&ahead, UTF8PROC_CATEGORY_SC) || (ahead.at == c->at && is_one_of(c, "%\\")) ||
                       ahead.point == 0xff05;
    if (is_currency)
        advance(&ahead);
    for (size_t i = 0; i < FL_COUNT(codes) && ahead.at - c->at == 3; i++)
        is_currency |= memcmp(c->at, codes[i], 3) == 0;
    if (is_currency)
        *c = ahead;
    return is_currency;
}

/* Digits, with any marks among them. Returns whether there was a digit. */
static bool take_amount(cursor *c, bool *has_fraction) {
    bool has_digit = false, after_mark = false;
    for (;; advance(c)) {
        if (is_in(c, UTF8PROC_CATEGORY_ND)) {
            has_digit = true;
            *has_fraction |= after_mark;
        } else if (is_one_of(c, ".,") || c->point == 0xff0e) {
            after_mark = true;
        } else if (c->point != '\'' && c->point != 0x2019 && !is_in(c, UTF8PROC_CATEGORY_ZS)) {
            return has_digit;
        }
    }
}

/* An exponent, as in 1,5E+03, or the closing half of an accountant's minus. */
static bool is_end_of_number(cursor c) {
    if (is_one_of(&c, "eEdD") && c.end - c.at > 2 && (c.at[1] == '+' || c.at[1] == '-'))
        for (advance(&c), advance(&c); is_in(&c, UTF8PROC_CATEGORY_ND);)
            advance(&c);
    else if (is_one_of(&c, ")-"))
        advance(&c);
    return c.at == c.end;
}

/* Not an ordinal's ending, nor the rest of a range or a code; but m2 is a unit, and so is the :30 of 9:30. */
static bool is_unit(fl_cell rest) {
    static const char *const ordinals[] = {"st", "nd", "rd", "th", "+"};
    for (size_t i = 0; i < FL_COUNT(ordinals); i++)
        if (fl_cell_reads(rest, ordinals[i]))
            return false;
    for (size_t i = 0; i < rest.size && rest.bytes[0] != ':'; i++) {
        bool is_exponent =
            i + 1 == rest.size && i > 0 && (rest.bytes[i - 1] == 'm' || rest.bytes[i - 1] == '^');
        if (rest.bytes[i] >= '0' && rest.bytes[i] <= '9' && !is_exponent)
            return false;
    }
    return true;
}

fl_cell_class fl_quantity_class(fl_cell cell, fl_measure *measure) {
    if (cell.size > LONGEST_QUANTITY)
        return FL_CELL_WORD;
    cursor c = {.at = cell.bytes, .end = cell.bytes + cell.size};
    advance(&c);
    skip_trimmings(&c);
    bool is_money = take_currency(&c);
    skip_trimmings(&c);
    bool has_fraction = false;
    if (!take_amount(&c, &has_fraction))
        return FL_CELL_WORD;
    is_money |= take_currency(&c);
    if (is_end_of_number(c))
        return is_money ? FL_CELL_MONEY : FL_CELL_AMBIGUOUS;
    fl_cell unit = {c.at, (size_t)(c.end - c.at), false};
    if (!is_unit(unit))
        return FL_CELL_WORD;
    if (measure)
        *measure = (fl_measure){{unit.bytes, *c.at == ':' ? 1 : unit.size, false}, has_fraction};
    return FL_CELL_MEASURE;
}
