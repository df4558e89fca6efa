#include "expr/lexer.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

#include "base/digits.h"
#include "base/unicode.h"

/* Longer spellings come first. The last few are what word processors and slides turn operators into. */
static const struct {
    const char *typed, *meant;
} symbols[] = {
    {"%in%", "%in%"}, {"%/%", "%/%"},   {"%%", "%%"},    {"**", "^"},     {"==", "=="},    {"!=", "!="},
    {"<=", "<="},     {">=", ">="},     {"&&", "&"},     {"||", "|"},     {"+", "+"},      {"-", "-"},
    {"*", "*"},       {"/", "/"},       {"^", "^"},      {":", ":"},      {"~", "~"},      {"(", "("},
    {")", ")"},       {",", ","},       {"=", "="},      {"<", "<"},      {">", ">"},      {"&", "&"},
    {"|", "|"},       {"!", "!"},       {"\u2212", "-"}, {"\u00d7", "*"}, {"\u223c", "~"}, {"\uff5e", "~"},
    {"\u2264", "<="}, {"\u2265", ">="},
};

static size_t read_point(const char *text, int32_t *point) {
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, -1, point);
    return length > 0 ? (size_t)length : 1;
}

static size_t skip_spaces(const char *source, size_t at) {
    for (;;) {
        int32_t point;
        size_t step = read_point(source + at, &point);
        bool is_space = (point >= '\t' && point <= '\r') || utf8proc_category(point) == UTF8PROC_CATEGORY_ZS;
        if (!is_space)
            return at;
        at += step;
    }
}

static const char *composed(fl_arena *arena, const char *bytes, size_t size) {
    fl_text text = {0};
    fl_text_add_normal(&text, bytes, size, FL_COMPOSED);
    return fl_text_finish(&text, arena);
}

/* A backslash before the quote, or before another backslash, makes it an ordinary character. */
static fitline_status read_quoted(fl_arena *arena, const fl_syntax *syntax, fl_token *token,
                                  fitline_error *error) {
    const char *source = syntax->source;
    char quote = source[token->offset];
    fl_text content = {0};
    size_t at = token->offset + 1;
    for (; source[at] && source[at] != quote; at++) {
        if (source[at] == '\\' && (source[at + 1] == quote || source[at + 1] == '\\'))
            at++;
        fl_text_add_bytes(&content, source + at, 1);
    }
    arena->failed |= content.failed;
    token->text = composed(arena, content.bytes, content.size);
    fl_text_free(&content);
    if (!source[at])
        return fl_syntax_fail(syntax, token->offset, error, FITLINE_BAD_CALL, "this %c is never closed",
                              quote);
    token->kind = quote == '`' ? FL_TOKEN_NAME : FL_TOKEN_STRING;
    token->is_quoted = true;
    token->end = at + 1;
    return fl_arena_status(arena, error);
}

static fitline_status read_number(const fl_syntax *syntax, fl_token *token, fitline_error *error) {
    const char *start = syntax->source + token->offset;
    size_t length = fl_read_number(start, strnlen(start, 1024), &token->number);
    size_t trailing = fl_word_length(start + length);
    if (trailing)
        return fl_syntax_fail(syntax, token->offset, error, FITLINE_BAD_CALL,
                              "'%s' is not a number; put * in a product, and backquotes round such a name",
                              fl_show_bytes(start, length + trailing).text);
    if (isinf(token->number))
        return fl_syntax_fail(syntax, token->offset, error, FITLINE_BAD_CALL, "this number is too large");
    token->kind = FL_TOKEN_NUMBER;
    token->end = token->offset + length;
    return FITLINE_OK;
}

static fitline_status read_symbol(const fl_syntax *syntax, fl_token *token, fitline_error *error) {
    const char *start = syntax->source + token->offset;
    for (size_t i = 0; i < FL_COUNT(symbols); i++) {
        size_t length = strlen(symbols[i].typed);
        if (strncmp(start, symbols[i].typed, length) == 0) {
            token->kind = FL_TOKEN_SYMBOL;
            token->text = symbols[i].meant;
            token->end = token->offset + length;
            return FITLINE_OK;
        }
    }
    int32_t point;
    return fl_syntax_fail(syntax, token->offset, error, FITLINE_BAD_CALL,
                          "'%s' has no meaning here; put backquotes round a name that holds it",
                          fl_show_bytes(start, read_point(start, &point)).text);
}

fitline_status fl_next_token(fl_arena *arena, const fl_syntax *syntax, size_t from, fl_token *token,
                             fitline_error *error) {
    size_t offset = skip_spaces(syntax->source, from);
    const char *start = syntax->source + offset;
    *token = (fl_token){.kind = FL_TOKEN_END, .text = "", .offset = offset, .end = offset};
    if (*start == '\0')
        return FITLINE_OK;
    if (*start == '`' || *start == '"' || *start == '\'')
        return read_quoted(arena, syntax, token, error);
    if (fl_starts_number(start))
        return read_number(syntax, token, error);
    size_t length = fl_word_length(start);
    if (length == 0)
        return read_symbol(syntax, token, error);
    token->kind = FL_TOKEN_NAME;
    token->text = composed(arena, start, length);
    token->end = offset + length;
    return fl_arena_status(arena, error);
}
