/* A place in a cell, for the parsers of amounts and dates. */
#ifndef FL_DATA_CURSOR_H
#define FL_DATA_CURSOR_H

#include "data/cell.h"

typedef struct {
    const char *at, *end;
} fl_cursor;

static inline bool fl_is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool fl_is_letter(char byte) {
    return fl_lower(byte) >= 'a' && fl_lower(byte) <= 'z';
}

/* The byte `ahead` of the cursor, or 0 past the end. */
static inline char fl_peek(const fl_cursor *c, size_t ahead) {
    return (char)(ahead < (size_t)(c->end - c->at) ? c->at[ahead] : '\0');
}

static inline bool fl_skip(fl_cursor *c, char wanted) {
    bool is_there = c->at < c->end && *c->at == wanted;
    c->at += is_there;
    return is_there;
}

static inline bool fl_skip_text(fl_cursor *c, const char *wanted) {
    size_t size = 0;
    for (; wanted[size]; size++)
        if (fl_peek(c, size) != wanted[size])
            return false;
    c->at += size;
    return true;
}

static inline void fl_skip_spaces(fl_cursor *c) {
    while (fl_skip(c, ' '))
        continue;
}

static inline fl_cell fl_take_while(fl_cursor *c, bool (*is_wanted)(char)) {
    const char *from = c->at;
    while (c->at < c->end && is_wanted(*c->at))
        c->at++;
    return (fl_cell){from, (size_t)(c->at - from), false};
}

#endif
