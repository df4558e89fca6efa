/* Precedence climbing, with R's precedences. */
#include <string.h>

#include "base/limits.h"
#include "base/unicode.h"
#include "expr/lexer.h"

enum { NOT_INFIX, ASSIGNMENT, TILDE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SPECIAL, COLON, SIGN, POWER };

static const struct {
    const char *symbol;
    int precedence;
} infix_operators[] = {
    {"+", SUM},        {"-", SUM},         {"*", PRODUCT},     {"/", PRODUCT},     {"^", POWER},
    {":", COLON},      {"~", TILDE},       {"|", OR},          {"&", AND},         {"<", COMPARISON},
    {">", COMPARISON}, {"<=", COMPARISON}, {">=", COMPARISON}, {"==", COMPARISON}, {"!=", COMPARISON},
    {"=", ASSIGNMENT}, {"%%", SPECIAL},    {"%/%", SPECIAL},   {"%in%", SPECIAL},
};

typedef struct {
    fl_arena *arena;
    const fl_syntax *syntax;
    fl_token token;
    int depth;
    fitline_error *error;
} parser;

static fitline_status parse_above(parser *p, int floor, fl_node **out);

static fitline_status advance(parser *p) {
    return fl_next_token(p->arena, p->syntax, p->token.end, &p->token, p->error);
}

static bool at_symbol(const parser *p, const char *symbol) {
    return p->token.kind == FL_TOKEN_SYMBOL && strcmp(p->token.text, symbol) == 0;
}

static int infix_precedence(const parser *p) {
    for (size_t i = 0; i < FL_COUNT(infix_operators); i++)
        if (at_symbol(p, infix_operators[i].symbol))
            return infix_operators[i].precedence;
    return NOT_INFIX;
}

static fitline_status fail_here(const parser *p, const char *message) {
    return fl_syntax_fail(p->syntax, p->token.offset, p->error, FITLINE_BAD_CALL, "%s", message);
}

static fitline_status fail_leftover(const parser *p) {
    if (p->token.kind == FL_TOKEN_END)
        return fail_here(p, "a ) is missing");
    if (at_symbol(p, ")"))
        return fail_here(p, "this ) closes nothing");
    return fail_here(p, "an operator is missing here; a name with spaces or signs goes in backquotes");
}

/* Makes a node of the current token, and moves past it. */
static fitline_status take(parser *p, fl_node_kind kind, fl_node **out) {
    *out = FL_NEW(p->arena, fl_node, 1);
    if (!*out)
        return fl_no_memory(p->error);
    **out = (fl_node){.kind = kind,
                      .text = p->token.text,
                      .number = p->token.number,
                      .is_quoted = p->token.is_quoted,
                      .offset = p->token.offset};
    return advance(p);
}

static fitline_status close_bracket(parser *p) {
    return at_symbol(p, ")") ? advance(p) : fail_leftover(p);
}

static fitline_status parse_argument(parser *p, fl_node **out) {
    FL_TRY(parse_above(p, ASSIGNMENT, out));
    if ((*out)->kind != FL_NODE_NAME || !at_symbol(p, "="))
        return FITLINE_OK;
    (*out)->kind = FL_NODE_ARGUMENT;
    FL_TRY(advance(p));
    return parse_above(p, ASSIGNMENT, &(*out)->right);
}

static fitline_status parse_arguments(parser *p, fl_node *call) {
    call->kind = FL_NODE_CALL;
    FL_TRY(advance(p));
    for (fl_node **link = &call->right; !at_symbol(p, ")"); link = &(*link)->next) {
        FL_TRY(parse_argument(p, link));
        if (!at_symbol(p, ","))
            break;
        FL_TRY(advance(p));
    }
    return close_bracket(p);
}

static fitline_status parse_operand(parser *p, fl_node **out) {
    if (p->token.kind == FL_TOKEN_NUMBER)
        return take(p, FL_NODE_NUMBER, out);
    if (p->token.kind == FL_TOKEN_STRING)
        return take(p, FL_NODE_STRING, out);
    if (p->token.kind == FL_TOKEN_NAME) {
        FL_TRY(take(p, FL_NODE_NAME, out));
        return at_symbol(p, "(") && !(*out)->is_quoted ? parse_arguments(p, *out) : FITLINE_OK;
    }
    if (at_symbol(p, "(")) {
        FL_TRY(take(p, FL_NODE_GROUP, out));
        FL_TRY(parse_above(p, NOT_INFIX, &(*out)->right));
        return close_bracket(p);
    }
    if (!at_symbol(p, "-") && !at_symbol(p, "+") && !at_symbol(p, "!"))
        return fail_here(p, "a name, a number or ( is missing here");
    int floor = at_symbol(p, "!") ? NOT : SIGN;
    FL_TRY(take(p, FL_NODE_UNARY, out));
    return parse_above(p, floor, &(*out)->right);
}

/* Parses operands joined by operators that bind more tightly than `floor`. */
static fitline_status parse_above(parser *p, int floor, fl_node **out) {
    if (++p->depth > FL_MAX_NESTING)
        return fl_syntax_fail(p->syntax, p->token.offset, p->error, FITLINE_BAD_CALL,
                              "nesting is deeper than the limit of %d", FL_MAX_NESTING);
    FL_TRY(parse_operand(p, out));
    for (int precedence; (precedence = infix_precedence(p)) > floor;) {
        fl_node *left = *out;
        FL_TRY(take(p, FL_NODE_BINARY, out));
        (*out)->left = left;
        left->parent = *out;
        FL_TRY(parse_above(p, precedence == POWER ? SIGN : precedence, &(*out)->right));
    }
    p->depth--;
    return FITLINE_OK;
}

fitline_status fl_parse(fl_arena *arena, const char *source, const char *role, fl_syntax *syntax,
                        fitline_error *error) {
    size_t size = strnlen(source, (size_t)FL_MAX_EXPRESSION_BYTES + 1);
    if (size > FL_MAX_EXPRESSION_BYTES)
        return fl_fail(error, FITLINE_BAD_CALL, "the %s is longer than the limit of %d bytes", role,
                       FL_MAX_EXPRESSION_BYTES);
    if (!fl_is_utf8(source, size))
        return fl_fail(error, FITLINE_BAD_CALL, "the %s is not UTF-8 text: %s", role, fl_show(source).text);
    *syntax = (fl_syntax){.source = fl_arena_copy(arena, source, size), .role = role};
    if (!syntax->source)
        return fl_no_memory(error);
    parser p = {.arena = arena, .syntax = syntax, .error = error};
    FL_TRY(advance(&p));
    FL_TRY(parse_above(&p, NOT_INFIX, &syntax->root));
    return p.token.kind == FL_TOKEN_END ? FITLINE_OK : fail_leftover(&p);
}
