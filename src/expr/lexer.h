/* Splits the source of an expression into tokens. */
#ifndef FL_LEXER_H
#define FL_LEXER_H

#include "expr/syntax.h"

typedef enum { FL_TOKEN_END, FL_TOKEN_NUMBER, FL_TOKEN_STRING, FL_TOKEN_NAME, FL_TOKEN_SYMBOL } fl_token_kind;

typedef struct {
    fl_token_kind kind;
    const char *text; /* empty for a number and at the end */
    double number;
    bool is_quoted;
    size_t offset, end;
} fl_token;

/* Reads the first token at or after `from`. */
fitline_status fl_next_token(fl_arena *arena, const fl_syntax *syntax, size_t from, fl_token *token,
                             fitline_error *error);

#endif
