/* A date outside quotes would be worked out as arithmetic, and 2024-03-11 would be 2010. */
#include <string.h>

#include "base/unicode.h"
#include "data/dates.h"
#include "expr/lexer.h"
#include "formula/binding.h"

enum { ISO_DATE_BYTES = 10 };

static bool starts_with_iso_date(const char *text) {
    double days;
    return strspn(text, "0123456789-") >= ISO_DATE_BYTES && text[4] == '-' &&
           fl_read_plain_date(text, ISO_DATE_BYTES, &days);
}

static size_t find_iso_date(const fl_syntax *syntax) {
    fl_arena arena = {0};
    size_t found = FL_NONE;
    for (fl_token token = {0}; found == FL_NONE;) {
        if (fl_next_token(&arena, syntax, token.end, &token, NULL) != FITLINE_OK ||
            token.kind == FL_TOKEN_END)
            break;
        if (token.kind == FL_TOKEN_NUMBER && starts_with_iso_date(syntax->source + token.offset))
            found = token.offset;
    }
    fl_arena_free(&arena);
    return found;
}

fitline_status fl_refuse_iso_dates(const char *source, const char *role, fitline_error *error) {
    const fl_syntax syntax = {.source = source, .role = role};
    size_t size = strnlen(source, (size_t)FL_MAX_EXPRESSION_BYTES + 1);
    bool may_hold_one = size <= FL_MAX_EXPRESSION_BYTES && strchr(source, '-') && fl_is_utf8(source, size);
    size_t offset = may_hold_one ? find_iso_date(&syntax) : FL_NONE;
    if (offset == FL_NONE)
        return FITLINE_OK;
    return fl_syntax_fail(&syntax, offset, error, FITLINE_BAD_CALL,
                          "a date needs quotes, with any time inside them: \"%.*s\"; for a subtraction, put "
                          "spaces round each minus",
                          ISO_DATE_BYTES, source + offset);
}

fitline_status fl_refuse_date_arithmetic(const fl_syntax *syntax, const fl_node *node, fitline_error *error) {
    const fl_node *first = fl_leftmost(node);
    if (first == node || first->kind != FL_NODE_NUMBER)
        return FITLINE_OK;
    const char *text = syntax->source + first->offset;
    size_t size = strspn(text, "0123456789-/");
    fl_cell_reading reading;
    if (!fl_read_date(FITLINE_ORDER_DETECT, (fl_cell){text, size, false}, &reading))
        return FITLINE_OK;
    return fl_syntax_fail(syntax, first->offset, error, FITLINE_BAD_CALL,
                          "%s would be worked out as arithmetic; write a date in quotes, year first, as in "
                          "\"2024-03-09\"",
                          fl_show_bytes(text, size).text);
}
