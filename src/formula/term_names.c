#include "formula/term_names.h"

#include <string.h>

static const char IGNORED[] = " `";

/* A level may hold any brackets, as (50,70] does, so one that closes pairs with any that opens. */
static fl_name_piece read_piece(const char *text, bool is_last) {
    const char *at = text, *level = NULL;
    char quote = '\0';
    for (int depth = 0; *at && (is_last || quote || depth > 0 || *at != ':'); at++) {
        if (quote) {
            quote = (char)(*at == quote ? '\0' : quote);
            continue;
        }
        if (!level && (*at == '`' || *at == '"'))
            quote = *at;
        if (!level && depth == 0 && *at == '[')
            level = at;
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    }
    return (fl_name_piece){text, (size_t)(at - text), (size_t)((level ? level : at) - text)};
}

fl_split_name fl_split_term_name(const char *name) {
    fl_split_name split = {0};
    do {
        fl_name_piece piece = read_piece(name, split.count + 1 == FL_MAX_INTERACTION);
        split.pieces[split.count++] = piece;
        name += piece.size;
    } while (*name++);
    return split;
}

/* Returns what follows the piece, or NULL if `text` does not start with it. */
static const char *skip_piece(const char *text, fl_name_piece piece) {
    for (size_t i = 0; i < piece.size; i++) {
        if (strchr(IGNORED, piece.text[i]))
            continue;
        text += strspn(text, IGNORED);
        if (*text++ != piece.text[i])
            return NULL;
    }
    return text + (*text == '`');
}

/* Takes the longest of the pieces left, as x may be a piece and x2 another. */
static const char *skip_any_piece(const char *text, fl_split_name *left) {
    const char *farthest = NULL;
    size_t taken = 0;
    for (size_t i = 0; i < left->count; i++) {
        const char *end = skip_piece(text, left->pieces[i]);
        if (end && (!farthest || end > farthest)) {
            farthest = end;
            taken = i;
        }
    }
    left->pieces[taken] = left->pieces[--left->count];
    return farthest;
}

size_t fl_spelt_length(const char *text, const char *name) {
    fl_split_name left = fl_split_term_name(name);
    const char *at = skip_any_piece(text, &left);
    while (at && left.count > 0) {
        at += strspn(at, IGNORED);
        at = *at == ':' ? skip_any_piece(at + 1, &left) : NULL;
    }
    return at ? (size_t)(at - text) : 0;
}
