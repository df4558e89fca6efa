/* What a cell is, and its value: the one reading that every source and every kernel must agree with. */
#include <math.h>
#include <utf8proc.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "data/cursor.h"
#include "data/dates.h"
#include "data/quantities.h"

enum { FULL_WIDTH_OFFSET = 0xff01 - '!', LONGEST_WIDE_CELL = 256 };

/* Each script's digits are a run of ten, or of a multiple of ten. */
static int32_t ascii_digit(int32_t digit) {
    int32_t zero = digit;
    while (utf8proc_category(zero - 1) == UTF8PROC_CATEGORY_ND)
        zero--;
    return '0' + (digit - zero) % 10;
}

/* The plain form of a full-width character, a digit, a space, a minus or an apostrophe. */
static int32_t narrow(int32_t point) {
    static const int32_t pairs[][2] = {{0x2212, '-'},  {0x2013, '-'},  {0x2019, '\''},  {0xffe0, 0xa2},
                                       {0xffe1, 0xa3}, {0xffe5, 0xa5}, {0xffe6, 0x20a9}};
    if (point > FULL_WIDTH_OFFSET + ' ' && point <= FULL_WIDTH_OFFSET + '~')
        return point - FULL_WIDTH_OFFSET;
    for (size_t i = 0; i < FL_COUNT(pairs); i++)
        if (point == pairs[i][0])
            return pairs[i][1];
    utf8proc_category_t category = utf8proc_category(point);
    return category == UTF8PROC_CATEGORY_ZS   ? ' '
           : category == UTF8PROC_CATEGORY_ND ? ascii_digit(point)
                                              : point;
}

/* No character gets longer. Returns false if the cell is not UTF-8. */
static bool fold_width(fl_cell *cell, char *room) {
    size_t size = 0;
    for (size_t at = 0; at < cell->size;) {
        int32_t point;
        utf8proc_ssize_t length =
            utf8proc_iterate((const uint8_t *)cell->bytes + at, (utf8proc_ssize_t)(cell->size - at), &point);
        if (length < 0)
            return false;
        at += (size_t)length;
        size += (size_t)utf8proc_encode_char(point < 0x80 ? point : narrow(point), (uint8_t *)room + size);
    }
    *cell = (fl_cell){room, size, cell->was_quoted};
    return true;
}

static bool has_digit(fl_cell cell) {
    for (size_t i = 0; i < cell.size; i++)
        if (fl_is_digit(cell.bytes[i]))
            return true;
    return false;
}

static void read_infinity(fl_cell cell, fl_cell_reading *reading) {
    size_t sign = cell.bytes[0] == '-' || cell.bytes[0] == '+';
    fl_cell rest = {cell.bytes + sign, cell.size - sign, false};
    if (!fl_cell_reads(rest, "inf") && !fl_cell_reads(rest, "infinity") && !fl_cell_reads(rest, "\u221e"))
        return;
    reading->class = FL_CELL_NUMBER;
    reading->value = cell.bytes[0] == '-' ? -INFINITY : INFINITY;
}

/* Most cells are like 12 or 0.25, which need none of the parsers. 1.250 does, for its clue. */
static bool read_plain_number(const fl_notation *notation, fl_cell cell, fl_cell_reading *reading) {
    fl_cursor c = {cell.bytes, cell.bytes + cell.size};
    bool is_negative = fl_skip(&c, '-');
    fl_cell whole = fl_take_while(&c, fl_is_digit);
    bool has_point = notation->decimal == '.' && fl_skip(&c, '.');
    fl_cell fraction = fl_take_while(&c, fl_is_digit);
    if (c.at != c.end || whole.size == 0 || (has_point && (fraction.size == 0 || fraction.size == 3)))
        return false;
    fl_read_number(whole.bytes, (size_t)(c.end - whole.bytes), &reading->value);
    reading->value = is_negative ? -reading->value : reading->value;
    reading->class = FL_CELL_NUMBER;
    reading->has_marks = has_point;
    reading->clue = has_point ? FL_SHOWS_POINT : FL_NO_CLUE;
    return true;
}

static void read_value(const fl_notation *notation, fl_cell cell, fl_cell_reading *reading) {
    char room[LONGEST_WIDE_CELL];
    if (cell.size > FL_LONGEST_NUMBER || read_plain_number(notation, cell, reading))
        return;
    if (!fl_is_ascii(cell.bytes, cell.size) && (cell.size > sizeof room || !fold_width(&cell, room)))
        return;
    if (cell.size == 0)
        return;
    if (!has_digit(cell) && cell.bytes[cell.size - 1] != '-') /* $ - is an accountant's zero */
        read_infinity(cell, reading);
    else if (!fl_read_date(notation->date_order, cell, reading))
        fl_read_amount(notation, cell, reading);
}

void fl_read_cell(const fl_notation *notation, fl_cell cell, fl_cell_reading *reading) {
    *reading = (fl_cell_reading){.class = FL_CELL_MISSING, .value = NAN, .local_time = NAN};
    bool starts_as_number = cell.size && fl_is_digit(cell.bytes[0]);
    if (fl_is_declared_missing(notation, cell) || (!starts_as_number && fl_is_mark_of_missing(cell)))
        return;
    reading->class = FL_CELL_WORD;
    read_value(notation, cell, reading);
    if (reading->class == FL_CELL_DATE)
        return;
    reading->local_time = reading->value;
    if (fl_is_missing_value(notation, reading->value))
        *reading = (fl_cell_reading){.class = FL_CELL_MISSING, .value = NAN, .local_time = NAN};
}

void fl_read_cell_loosely(fl_cell cell, fl_cell_reading *reading) {
    fl_read_cell(&(fl_notation){.decimal = '.'}, cell, reading);
    if (reading->class == FL_CELL_OTHER_MARK)
        fl_read_cell(&(fl_notation){.decimal = ','}, cell, reading);
}

fl_cell_class fl_classify(const fl_notation *notation, fl_cell cell, double *value) {
    fl_cell_reading reading;
    fl_read_cell(notation, cell, &reading);
    *value = reading.value;
    return reading.class;
}

fl_cell_class fl_classify_loosely(fl_cell cell, double *value) {
    fl_cell_reading reading;
    fl_read_cell_loosely(cell, &reading);
    *value = reading.value;
    return reading.class;
}
