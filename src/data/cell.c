#include "data/cell.h"

#include <math.h>
#include <string.h>

#include "base/digits.h"
#include "data/dates.h"
#include "data/quantities.h"

enum { LONGEST_NUMBER = 1100 }; /* enough for any double written out in full */

/* No-break, narrow no-break, ideographic and zero-width spaces, and a byte-order mark. */
static const char *const wide_spaces[] = {"\u00a0", "\u202f", "\u3000", "\u200b", "\ufeff"};

/* The length of the space that starts, or ends, the bytes; or 0. Old programs end a file with Ctrl-Z. */
static size_t space_length(const char *bytes, size_t size, bool at_end) {
    unsigned char edge = (unsigned char)bytes[at_end ? size - 1 : 0];
    if (edge < 0x80)
        return edge == ' ' || (edge >= '\t' && edge <= '\r') || edge == 0x1a;
    for (size_t i = 0; i < FL_COUNT(wide_spaces); i++) {
        size_t length = strlen(wide_spaces[i]);
        if (length <= size && memcmp(bytes + (at_end ? size - length : 0), wide_spaces[i], length) == 0)
            return length;
    }
    return 0;
}

static fl_cell trimmed(fl_cell cell) {
    for (size_t length; cell.size && (length = space_length(cell.bytes, cell.size, false));) {
        cell.bytes += length;
        cell.size -= length;
    }
    for (size_t length; cell.size && (length = space_length(cell.bytes, cell.size, true));)
        cell.size -= length;
    return cell;
}

fl_cell fl_cell_of(const char *bytes, size_t size) {
    fl_cell cell = trimmed((fl_cell){bytes, size, false});
    if (cell.size >= 2 && cell.bytes[0] == '"' && cell.bytes[cell.size - 1] == '"')
        return trimmed((fl_cell){cell.bytes + 1, cell.size - 2, true});
    return cell;
}

bool fl_read_truth(fl_cell cell, bool *truth) {
    *truth = fl_cell_reads(cell, "true");
    return *truth || fl_cell_reads(cell, "false");
}

static bool starts_with(const char *at, const char *end, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0;
}

bool fl_is_declared_missing(const fl_notation *notation, fl_cell cell) {
    for (size_t i = 0; i < notation->missing_count; i++)
        if (strlen(notation->missing[i]) == cell.size &&
            memcmp(cell.bytes, notation->missing[i], cell.size) == 0)
            return true;
    return false;
}

static bool is_missing(const fl_notation *notation, fl_cell cell) {
    static const char *const spellings[] = {"", "na", "n/a", "nan", "null", "#n/a", "-nan", "?", ".", "\\n"};
    for (size_t i = 0; i < FL_COUNT(spellings); i++)
        if (fl_cell_reads(cell, spellings[i]))
            return true;
    return fl_is_declared_missing(notation, cell);
}

static size_t count_digits(const char *at, const char *end) {
    const char *from = at;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return (size_t)(at - from);
}

static size_t mark_length(const char *mark, const char *at, const char *end) {
    if (mark[0] == ' ')
        return at < end ? space_length(at, (size_t)(end - at), false) : 0;
    return starts_with(at, end, mark) ? strlen(mark) : 0;
}

/* Copies the whole part without its marks, and returns where it ends. Groups have three digits; all but
 * the last may have two, as in India. */
static const char *copy_grouped_digits(const char *mark, const char *at, const char *end, char **out) {
    size_t digits = count_digits(at, end);
    size_t groups = 0;
    for (size_t length;; groups++) {
        memcpy(*out, at, digits);
        *out += digits;
        at += digits;
        if (!(length = mark_length(mark, at, end)))
            return groups == 0 || digits == 3 ? at : NULL;
        if (digits > 3 || digits < (groups ? 2 : 1) || (groups == 0 && at[-(ptrdiff_t)digits] == '0'))
            return NULL;
        at += length;
        digits = count_digits(at, end);
    }
}

/* Respells the number as C would, and reads that. */
static bool read_unsigned(const fl_notation *notation, const char *at, const char *end, double *value) {
    char plain[LONGEST_NUMBER];
    char *out = plain;
    if (end - at > LONGEST_NUMBER)
        return false;
    if (notation->thousands && !(at = copy_grouped_digits(notation->thousands, at, end, &out)))
        return false;
    for (; at < end; at++) {
        if (*at == '.' && notation->decimal != '.')
            return false;
        *out++ = (char)(*at == notation->decimal ? '.' : *at);
    }
    size_t size = (size_t)(out - plain);
    return size > 0 && fl_read_number(plain, size, value) == size;
}

static bool read_number(const fl_notation *notation, fl_cell cell, double *value) {
    const char *at = cell.bytes, *end = cell.bytes + cell.size;
    size_t minus = *at == '-' ? 1 : starts_with(at, end, "\u2212") ? 3 : 0;
    at += minus + (*at == '+');
    fl_cell rest = {at, (size_t)(end - at), false};
    if (fl_cell_reads(rest, "inf") || fl_cell_reads(rest, "infinity") || fl_cell_reads(rest, "\u221e"))
        *value = INFINITY;
    else if (!read_unsigned(notation, at, end, value))
        return false;
    *value = minus ? -*value : *value;
    return true;
}

fl_cell_class fl_classify(const fl_notation *notation, fl_cell cell, double *value) {
    bool starts_as_number = cell.size && cell.bytes[0] >= '0' && cell.bytes[0] <= '9';
    *value = NAN;
    if (starts_as_number ? fl_is_declared_missing(notation, cell) : is_missing(notation, cell))
        return FL_CELL_MISSING;
    if (fl_read_iso_date(cell.bytes, cell.size, value))
        return FL_CELL_ISO_DATE;
    if (read_number(notation, cell, value))
        return FL_CELL_NUMBER;
    *value = NAN;
    return fl_looks_like_date(cell.bytes, cell.size) ? FL_CELL_OTHER_DATE : fl_quantity_class(cell, NULL);
}

fl_cell_class fl_classify_loosely(fl_cell cell, double *value) {
    fl_cell_class class = fl_classify(&(fl_notation){.decimal = '.'}, cell, value);
    return class == FL_CELL_AMBIGUOUS ? fl_classify(&(fl_notation){.decimal = ','}, cell, value) : class;
}

double fl_local_time(fl_cell cell, fl_cell_class class, double value) {
    double instant;
    if (class == FL_CELL_ISO_DATE)
        fl_read_iso_time(cell.bytes, cell.size, &instant, &value);
    return value;
}

void fl_text_add_cell(fl_text *text, fl_cell cell) {
    char *out = fl_text_room(text, cell.size);
    if (!out)
        return;
    for (size_t i = 0; i < cell.size; i++) {
        char byte = cell.bytes[i];
        char next = (char)(i + 1 < cell.size ? cell.bytes[i + 1] : '\0');
        i += (byte == '"' && next == '"' && cell.was_quoted) || (byte == '\r' && next == '\n');
        *out++ = (char)(byte == '\r' ? '\n' : byte);
    }
    text->size = (size_t)(out - text->bytes);
}
