// C++ for <charconv> alone: C has no conversion that is shortest, exact and free of the locale.
#include "base/digits.h"

#include <algorithm>
#include <charconv>
#include <cmath>

size_t fl_write_number(double value, char *out) {
    // Left to itself, to_chars spells 100000 as 1e+05, which is shorter but no way to name a level.
    const bool whole = std::fabs(value) < 1e15 && value == static_cast<double>(static_cast<long long>(value));
    char *limit = out + FL_NUMBER_BYTES - 1;
    const std::to_chars_result written =
        whole ? std::to_chars(out, limit, static_cast<long long>(value)) : std::to_chars(out, limit, value);
    return static_cast<size_t>(written.ptr - out);
}

size_t fl_write_integer(int64_t value, char *out) {
    return static_cast<size_t>(std::to_chars(out, out + FL_NUMBER_BYTES - 1, value).ptr - out);
}

fl_number_text fl_show_number(double value, int digits) {
    fl_number_text shown = {};
    if (digits == 0)
        fl_write_number(value, shown.text);
    else
        std::to_chars(shown.text, shown.text + FL_NUMBER_BYTES - 1, value, std::chars_format::general,
                      digits);
    return shown;
}

// For a number out of range: whether its first significant digit stands left of the point.
static bool is_large(const char *begin, const char *end) {
    const char *mark = std::find_if(begin, end, [](char c) { return c == 'e' || c == 'E'; });
    const char *first = std::find_if(begin, mark, [](char c) { return c != '0' && c != '.'; });
    const long long place = std::find(begin, mark, '.') - first;
    if (mark == end)
        return place > 0;
    long long exponent = 0;
    if (std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent).ec != std::errc())
        return mark[1] != '-';
    return exponent > -place;
}

size_t fl_read_number(const char *text, size_t size, double *value) {
    if (size == 0 || (text[0] != '.' && (text[0] < '0' || text[0] > '9')))
        return 0;
    const std::from_chars_result read = std::from_chars(text, text + size, *value);
    if (read.ec == std::errc::result_out_of_range)
        *value = is_large(text, read.ptr) ? HUGE_VAL : 0;
    return static_cast<size_t>(read.ptr - text);
}
