/* A quote within a quoted field may follow a backslash, as R's write.table and many databases write it. Where
 * only that reading fits a row, each \" is rewritten as "", which moves no byte. */
#include "data/csv/escapes.h"

#include <string.h>

typedef enum {
    DOUBLED,
    BACKSLASHED,    /* a backslash is special only before a quote */
    ALL_BACKSLASHED /* and before a backslash */
} quoting;

typedef struct {
    char *end;
    char delimiter;
} row_text;

static bool ends_field(const row_text *t, char byte) {
    return byte == t->delimiter || byte == '\n' || byte == '\r' || (t->delimiter == ' ' && byte == '\t');
}

static char *skip_padding(const row_text *t, char *at) {
    while (at < t->end && (*at == ' ' || *at == '\t') && !ends_field(t, *at))
        at++;
    return at;
}

/* From just inside the opening quote to just past the closing one; NULL if there is none. */
static char *pass_quoted(const row_text *t, char *at, quoting rule, bool rewrites) {
    for (; at < t->end; at++) {
        bool is_escape =
            rule != DOUBLED && at[0] == '\\' && (at[1] == '"' || (at[1] == '\\' && rule == ALL_BACKSLASHED));
        if (is_escape && rewrites && at[1] == '"')
            at[0] = '"';
        if (is_escape || (rule == DOUBLED && at[0] == '"' && at[1] == '"'))
            at++;
        else if (*at == '"')
            return at + 1;
    }
    return NULL;
}

/* The end of the row, if each of its quotes has its place under the rule; else NULL. */
static char *pass_row(const row_text *t, char *at, quoting rule, bool rewrites) {
    for (;; at++) {
        at = skip_padding(t, at);
        if (*at == '"') {
            if (!(at = pass_quoted(t, at + 1, rule, rewrites)))
                return NULL;
            at = skip_padding(t, at);
        } else {
            while (at < t->end && !ends_field(t, *at) && (*at != '"' || (rule != DOUBLED && at[-1] != '\\')))
                at++;
        }
        if (at == t->end || !ends_field(t, *at))
            return NULL;
        if (*at == '\n' || *at == '\r')
            return at + 1;
    }
}

static char *find_escape(char *at, const char *end) {
    while ((at = memchr(at, '\\', (size_t)(end - at))) && at[1] != '"')
        at++;
    return at;
}

/* Returns where the row ends. */
static char *respell_row(const row_text *t, char *row, const char *escape, bool *is_changed) {
    char *next = pass_row(t, row, DOUBLED, false);
    if (next)
        return next;
    for (quoting rule = BACKSLASHED; rule <= ALL_BACKSLASHED; rule++)
        if ((next = pass_row(t, row, rule, false)) && next > escape) {
            *is_changed = true;
            return pass_row(t, row, rule, true);
        }
    while (row < t->end && *row != '\n' && *row != '\r')
        row++;
    return row + (row < t->end);
}

bool fl_double_escaped_quotes(char *text, size_t size, char delimiter) {
    const row_text t = {text + size, delimiter};
    bool is_changed = false;
    for (char *row = text, *escape; (escape = find_escape(row, t.end));)
        while (row <= escape)
            row = respell_row(&t, row, escape, &is_changed);
    return is_changed;
}
