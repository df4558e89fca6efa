#include "data/quantities.h"

#include <math.h>
#include <utf8proc.h>

#include "base/digits.h"
#include "data/cursor.h"

enum { GROUP_DIGITS = 3, CODE_LETTERS = 3, LONGEST_SPACED_UNIT = 8 };

/* The parts of a cell such as -$1,200.50 or (12.5 kg). */
typedef struct {
    bool is_negative, is_money, is_malformed;
    fl_cell before, digits, exponent, after;
} amount;

static bool take_currency_sign(fl_cursor *c) {
    int32_t point = (unsigned char)fl_peek(c, 0);
    utf8proc_ssize_t size =
        point < 0x80 ? 1 : utf8proc_iterate((const uint8_t *)c->at, c->end - c->at, &point);
    bool is_sign = point == '$' || (point >= 0x80 && utf8proc_category(point) == UTF8PROC_CATEGORY_SC);
    c->at += is_sign ? size : 0;
    return is_sign;
}

static bool is_capital(char byte) {
    return byte >= 'A' && byte <= 'Z';
}

/* A sign, with any country before it (US$); a common ISO 4217 code; or a currency's short name. */
static bool take_currency(fl_cursor *c) {
    static const char codes[] = "USD EUR GBP JPY KRW CNY RMB CHF CAD AUD NZD INR HKD SGD TWD THB IDR MYR VND "
                                "SEK NOK DKK PLN CZK HUF RUB UAH BRL MXN ARS CLP ZAR NGN EGP AED ILS ";
    /* Korean and Japanese code pages put their currency signs where the backslash is. */
    static const char *const names[] = {"%",  "\\",  "원", "円",  "元", "zł",
                                        "Kč", "kr.", "kr", "Rs.", "Rs", "Rp"};
    fl_cursor ahead = *c;
    fl_cell letters = fl_take_while(&ahead, is_capital);
    bool is_currency = letters.size <= CODE_LETTERS && take_currency_sign(&ahead);
    for (const char *code = codes; *code && letters.size == CODE_LETTERS; code += CODE_LETTERS + 1)
        is_currency |= memcmp(letters.bytes, code, CODE_LETTERS) == 0;
    for (size_t i = 0; i < FL_COUNT(names) && !is_currency; i++) {
        ahead = *c;
        is_currency = fl_skip_text(&ahead, names[i]);
    }
    *c = is_currency ? ahead : *c;
    return is_currency;
}

/* Returns whether it opened a bracket. */
static bool take_sign(fl_cursor *c, amount *found, int *signs) {
    char sign = fl_peek(c, 0);
    if (sign != '-' && sign != '+' && sign != '(')
        return false;
    c->at++;
    fl_skip_spaces(c);
    found->is_negative = sign != '+';
    found->is_malformed |= ++*signs > 1;
    return sign == '(';
}

/* Digits, with any marks that digits follow. A decimal mark may also end a cell. */
static fl_cell take_digits(const fl_notation *notation, fl_cursor *c) {
    const char *from = c->at;
    for (fl_cursor ahead = *c;; *c = ahead) {
        char mark = fl_peek(&ahead, 0);
        bool is_inside = ahead.at > from;
        bool is_given = is_inside && notation->thousands && fl_skip_text(&ahead, notation->thousands);
        if (!is_given && (mark == '.' || mark == ',' || (is_inside && (mark == ' ' || mark == '\''))))
            ahead.at++;
        if (fl_take_while(&ahead, fl_is_digit).size == 0)
            break;
    }
    char last = fl_peek(c, 0), next = fl_lower(fl_peek(c, 1));
    bool is_last = c->at + 1 == c->end || (next == 'e' && !fl_is_letter(fl_peek(c, 2)));
    c->at += c->at > from && is_last && (last == '.' || last == notation->decimal);
    return (fl_cell){from, (size_t)(c->at - from), false};
}

/* After e or, as Fortran writes it, D and a sign. */
static fl_cell take_exponent(fl_cursor *c) {
    char letter = fl_lower(fl_peek(c, 0)), sign = fl_peek(c, 1);
    bool is_signed = sign == '+' || sign == '-';
    if ((letter != 'e' && (letter != 'd' || !is_signed)) || !fl_is_digit(fl_peek(c, 1 + is_signed)))
        return (fl_cell){0};
    const char *from = c->at + 1;
    c->at = from + is_signed;
    fl_take_while(c, fl_is_digit);
    return (fl_cell){from, (size_t)(c->at - from), false};
}

/* Not an ordinal's ending, nor the rest of a range, a code or an address. */
static bool may_be_unit(fl_cell rest) {
    static const char *const ordinals[] = {"st", "nd", "rd", "th"};
    for (size_t i = 0; i < FL_COUNT(ordinals); i++)
        if (fl_cell_reads(rest, ordinals[i]))
            return false;
    char first = rest.bytes[0];
    if (!fl_is_letter(first) && first != '/' && first != '"' && (unsigned char)first < 0x80)
        return false;
    bool has_digit = false;
    for (size_t i = 0; i < rest.size; i++) {
        has_digit |= fl_is_digit(rest.bytes[i]);
        if ((rest.bytes[i] == ' ' && rest.size > LONGEST_SPACED_UNIT) || strchr("+-<>=()~", rest.bytes[i]))
            return false;
    }
    /* m2 and L/100km are units; the m30s of 2m30s and the A1 of 4A1 are not. */
    bool is_power =
        rest.size > 1 && strchr("23", rest.bytes[rest.size - 1]) && strchr("m^", rest.bytes[rest.size - 2]);
    return !has_digit || ((is_power || memchr(rest.bytes + 1, '/', rest.size - 1)) && fl_is_unit_name(rest));
}

static bool take_ending(fl_cursor *c, bool is_bracketed, amount *found, int signs) {
    fl_skip_spaces(c);
    if (is_bracketed && !fl_skip(c, ')')) {
        if (c->at == c->end || c->end[-1] != ')')
            return false;
        c->end--;
    } else if (c->at < c->end && c->end[-1] == '-' && (c->at + 1 == c->end || found->is_money)) {
        /* Ledgers write 12.50-, but 2- is a grade. */
        bool has_marks = memchr(found->digits.bytes, '.', found->digits.size) ||
                         memchr(found->digits.bytes, ',', found->digits.size);
        found->is_malformed |= signs > 0 || !(has_marks || found->is_money);
        found->is_negative = true;
        c->end--;
    }
    found->after = fl_cell_of(c->at, (size_t)(c->end - c->at));
    fl_cursor after = {found->after.bytes, found->after.bytes + found->after.size};
    if (found->after.size == 0)
        return !found->after.was_quoted;
    found->is_money |= take_currency(&after) && !fl_is_letter(fl_peek(&after, 0));
    return (found->is_money && after.at == after.end) || may_be_unit(found->after);
}

static bool split_amount(const fl_notation *notation, fl_cell cell, amount *found) {
    fl_cursor c = {cell.bytes, cell.bytes + cell.size};
    int signs = 0;
    fl_skip(&c, '\''); /* which keeps a spreadsheet's cell as text */
    bool is_bracketed = take_sign(&c, found, &signs);
    found->before.bytes = c.at;
    found->is_money = !fl_is_digit(fl_peek(&c, 0)) && take_currency(&c);
    found->before.size = (size_t)(c.at - found->before.bytes);
    fl_skip_spaces(&c);
    if (found->is_money && signs == 0 && c.at + 1 == c.end && *c.at == '-') {
        found->digits = (fl_cell){"0", 1, false}; /* as accountants write it */
        return true;
    }
    is_bracketed |= found->is_money && take_sign(&c, found, &signs);
    found->digits = take_digits(notation, &c);
    found->exponent = take_exponent(&c);
    return found->digits.size > 0 && take_ending(&c, is_bracketed, found, signs);
}

static bool skip_group_mark(const fl_notation *notation, char decimal, fl_cursor *c, char *first_mark) {
    char mark = fl_peek(c, 0);
    if (notation->thousands)
        return mark != decimal && (fl_skip_text(c, notation->thousands) ||
                                   ((unsigned char)notation->thousands[0] >= 0x80 && fl_skip(c, ' ')));
    *first_mark = (char)(*first_mark ? *first_mark : mark);
    return mark != decimal && fl_skip(c, *first_mark);
}

/* Writes the digits as C spells them, if they can be read with that decimal mark, and returns their end; or
 * NULL. Groups have three digits; all but the last may have two, as in India. */
static char *respell(const fl_notation *notation, fl_cell digits, char decimal, char *out) {
    fl_cursor c = {digits.bytes, digits.bytes + digits.size};
    char mark = 0;
    for (size_t groups = 0;; groups++) {
        fl_cell group = fl_take_while(&c, fl_is_digit);
        out = (char *)memcpy(out, group.bytes, group.size) + group.size;
        if (c.at == c.end || !skip_group_mark(notation, decimal, &c, &mark)) {
            if (groups > 0 && group.size != GROUP_DIGITS)
                return NULL;
            break;
        }
        size_t fewest = groups == 0 ? 1 : mark == ',' || notation->thousands ? 2 : GROUP_DIGITS;
        if (group.size > GROUP_DIGITS || group.size < fewest || (groups == 0 && group.bytes[0] == '0'))
            return NULL;
    }
    if (fl_skip(&c, decimal)) {
        fl_cell fraction = fl_take_while(&c, fl_is_digit);
        *out++ = '.';
        out = (char *)memcpy(out, fraction.bytes, fraction.size) + fraction.size;
    }
    return c.at == c.end ? out : NULL;
}

/* A percentage moves the exponent, so that 7.3% is the very double that 0.073 is. */
static double value_of(const amount *found, bool is_percent, char *plain, char *end) {
    enum { HUGE_EXPONENT = 100000 };
    int64_t exponent = 0;
    for (size_t i = 0; i < found->exponent.size && exponent < HUGE_EXPONENT; i++)
        exponent = fl_is_digit(found->exponent.bytes[i]) ? 10 * exponent + found->exponent.bytes[i] - '0' : 0;
    exponent = (found->exponent.size && found->exponent.bytes[0] == '-' ? -exponent : exponent) -
               2 * (int64_t)is_percent;
    if (exponent) {
        *end++ = 'e';
        end += fl_write_integer(exponent, end);
    }
    double value = NAN;
    fl_read_number(plain, (size_t)(end - plain), &value);
    return found->is_negative ? -value : value;
}

/* These currencies are written with a decimal point, and never to three places after a comma. */
static bool implies_point(const char *symbol) {
    static const char *const symbols[] = {"$", "US$", "£", "¥", "₩", "₹", "\\", "원", "円", "元"};
    for (size_t i = 0; i < FL_COUNT(symbols); i++)
        if (strcmp(symbol, symbols[i]) == 0)
            return true;
    return false;
}

static void read_digits(const fl_notation *notation, const amount *found, fl_cell_reading *reading) {
    char plain[2][FL_LONGEST_NUMBER + FL_NUMBER_BYTES];
    char *with_point = respell(notation, found->digits, '.', plain[0]);
    char *with_comma = respell(notation, found->digits, ',', plain[1]);
    bool has_comma = memchr(found->digits.bytes, ',', found->digits.size);
    bool has_point = memchr(found->digits.bytes, '.', found->digits.size);
    if (found->exponent.size && with_point && with_comma && has_point != has_comma)
        *(has_point ? &with_comma : &with_point) = NULL; /* 1.250E+03 has no groups */
    if (found->is_malformed || (!with_point && !with_comma)) {
        reading->class = reading->class == FL_CELL_MEASURE ? FL_CELL_WORD : FL_CELL_BAD_NUMBER;
        return;
    }
    reading->has_marks = has_comma || has_point || with_point != plain[0] + found->digits.size;
    if (!with_point || !with_comma)
        reading->clue = with_point ? FL_SHOWS_POINT : FL_SHOWS_COMMA;
    else if (has_comma)
        reading->clue = implies_point(reading->symbol) ? FL_SHOWS_POINT : FL_DOUBTFUL_COMMA;
    else if (has_point)
        reading->clue = FL_DOUBTFUL_POINT;
    bool takes_comma = notation->decimal == ',';
    char *end = takes_comma ? with_comma : with_point;
    if ((has_comma && notation->doubts_commas && with_point) ||
        ((has_comma || has_point) && !notation->decimal))
        reading->class = FL_CELL_AMBIGUOUS_NUMBER;
    else if (!end)
        reading->class = FL_CELL_OTHER_MARK;
    else
        reading->value = value_of(found, strcmp(reading->symbol, "%") == 0, plain[takes_comma], end);
}

static bool is_clock_time(fl_cell cell) {
    fl_cursor c = {cell.bytes, cell.bytes + cell.size};
    return fl_take_while(&c, fl_is_digit).size > 0 && fl_skip(&c, ':') &&
           fl_take_while(&c, fl_is_digit).size == 2;
}

void fl_read_amount(const fl_notation *notation, fl_cell cell, fl_cell_reading *reading) {
    amount found = {0};
    if (!split_amount(notation, cell, &found) || found.before.size + found.after.size >= FL_SYMBOL_BYTES) {
        reading->class = is_clock_time(cell) ? FL_CELL_CLOCK_TIME : FL_CELL_WORD;
        return;
    }
    memcpy(reading->symbol, found.before.bytes, found.before.size);
    if (found.after.size)
        memcpy(reading->symbol + found.before.size, found.after.bytes, found.after.size);
    reading->class = found.is_money ? FL_CELL_MONEY : found.after.size ? FL_CELL_MEASURE : FL_CELL_NUMBER;
    read_digits(notation, &found, reading);
}
