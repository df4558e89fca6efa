/* Recognises units of measurement by the words that they are made of. */
#include <string.h>

#include "data/quantities.h"

/* Each list has a space before and after every entry. */
static const char prefixes[] = " p n u µ μ m c d h k M G T ";
static const char prefixed_symbols[] =
    " m g s l L A V W J N K Pa Hz mol M Wh eV Ω ohm cal bar B Ah S T F H C ";
static const char words[] =
    " % ‰ ° °c °f ℃ ℉ degc degf deg degree celsius fahrenheit kelvin rad radian ppm ppb pct percent $ € £ ¥ ₩"
    " usd eur gbp jpy krw cny chf dollar euro pound yen won sec second msec min minute h hr hour d day wk "
    "week"
    " mo month yr year t ton tonne kg gram kilogram milligram lb oz ounce kgf newton meter metre millimeter"
    " millimetre centimeter centimetre kilometer kilometre in inch inches ft foot feet yd mi mile ha acre "
    "sqft"
    " liter litre ml cc gal gallon mph kph kmh knot rpm bpm mpg psi atm mmhg torr hp db lux volt amp ampere"
    " watt joule hertz pascal kwh nm count pc unit person people thousand million billion a.u. au dd yy yyyy"
    " hh ss 원 천원 만원 억원 백만원 명 천명 개 건 세 년 월 일 시간 분 초 점 회 톤 도 평 ㎡ ㎏ ㎜ ㎝ ㎞ 円 "
    "人 個 ";

static bool is_listed(const char *list, const char *bytes, size_t size, bool in_any_case) {
    for (const char *entry = list + 1; *entry; entry += strcspn(entry, " ") + 1) {
        size_t at = 0;
        while (at < size && entry[at] != ' ' && entry[at] == (in_any_case ? fl_lower(bytes[at]) : bytes[at]))
            at++;
        if (at == size && entry[at] == ' ')
            return true;
    }
    return false;
}

static bool is_simple_unit(const char *bytes, size_t size) {
    /* A lone capital is a unit only as a symbol: H is a henry, but D is no day. */
    if (is_listed(words, bytes, size, size > 1) ||
        (size > 2 && bytes[size - 1] == 's' && is_listed(words, bytes, size - 1, true)))
        return true;
    for (size_t prefix = 0; prefix < fl_min(size, sizeof "µ"); prefix++)
        if ((prefix == 0 || is_listed(prefixes, bytes, prefix, false)) &&
            is_listed(prefixed_symbols, bytes + prefix, size - prefix, false))
            return true;
    return false;
}

/* The length of what may join the parts of a compound unit, as in kg·m/s^2 or 1000 t; or 0. */
static size_t joint_length(const char *at, const char *end) {
    if (*at && strchr("0123456789 /*^-+=_:#", *at))
        return 1;
    bool is_raised = end - at >= 2 && (!memcmp(at, "²", 2) || !memcmp(at, "³", 2) || !memcmp(at, "·", 2));
    return is_raised ? 2 : 0;
}

bool fl_is_unit_name(fl_cell cell) {
    const char *at = cell.bytes, *end = at + cell.size;
    if (cell.size >= 2 && ((*at == '(' && end[-1] == ')') || (*at == '[' && end[-1] == ']')))
        return true;
    while (at < end) {
        const char *part = at;
        while (at < end && joint_length(at, end) == 0)
            at++;
        if (at > part && !is_simple_unit(part, (size_t)(at - part)))
            return false;
        at += at < end ? joint_length(at, end) : 0;
    }
    return true;
}
