#include "output/term_choice.h"

#include <stdlib.h>

#include "formula/term_names.h"

static bool spells(const char *text, size_t size, const char *name) {
    size_t length = name ? fl_spelt_length(text, name) : 0;
    return length > 0 && length + strspn(text + length, " ") >= size && length <= size;
}

/* On a mismatch, the last * takes one byte more. */
static bool fits_wildcards(const char *pattern, const char *name) {
    const char *after_star = NULL, *taken = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            taken = name;
        } else if (*pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++taken;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool fl_pattern_fits(fl_arena *arena, const char *pattern, const char *name) {
    fl_split_name split = fl_split_term_name(name);
    fl_text term = {0};
    for (size_t i = 0; i < split.count; i++)
        fl_text_format(&term, "%s%.*s", i ? ":" : "", (int)split.pieces[i].label_size, split.pieces[i].text);
    bool fits = spells(pattern, strlen(pattern), name) ||
                spells(pattern, strlen(pattern), fl_text_string(&term)) || fits_wildcards(pattern, name);
    arena->failed |= term.failed;
    fl_text_free(&term);
    return fits;
}

const char *fl_outer_equals(const char *rule) {
    bool is_quoted = false;
    for (int depth = 0; *rule; rule++) {
        if (*rule == '=' && depth == 0 && !is_quoted)
            return rule;
        is_quoted ^= *rule == '`';
        depth += is_quoted ? 0 : (*rule == '(' || *rule == '[') - (*rule == ')' || *rule == ']');
    }
    return NULL;
}

/* The new name that the first rule for so many bytes gives, or NULL. */
static const char *find_rule(fl_arena *arena, const char *bytes, size_t size, fitline_texts rules,
                             bool *is_used) {
    const char *name = rules.count ? fl_arena_copy(arena, bytes, size) : NULL;
    for (size_t i = 0; i < rules.count; i++) {
        const char *mark = fl_outer_equals(rules.items[i]);
        if (spells(rules.items[i], (size_t)(mark - rules.items[i]), name)) {
            is_used[i] = true;
            return mark + 1 + strspn(mark + 1, " ");
        }
    }
    return NULL;
}

/* Backquotes are for formulas, not for readers. */
static void add_unquoted(fl_text *out, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        fl_text_add_bytes(out, bytes + i, bytes[i] != '`');
}

const char *fl_renamed(fl_arena *arena, const char *name, fitline_texts rules, bool *is_used) {
    const char *whole = find_rule(arena, name, strlen(name), rules, is_used);
    if (whole)
        return whole;
    fl_split_name split = fl_split_term_name(name);
    fl_text out = {0};
    for (const fl_name_piece *piece = split.pieces; piece < split.pieces + split.count; piece++) {
        const char *all = find_rule(arena, piece->text, piece->size, rules, is_used);
        const char *label = all ? all : find_rule(arena, piece->text, piece->label_size, rules, is_used);
        fl_text_add(&out, piece > split.pieces ? ":" : "");
        if (label)
            fl_text_add(&out, label);
        else
            add_unquoted(&out, piece->text, piece->label_size);
        fl_text_add_bytes(&out, piece->text + piece->label_size, all ? 0 : piece->size - piece->label_size);
    }
    const char *renamed = fl_text_finish(&out, arena);
    return renamed ? renamed : "";
}

static int by_bytes(const void *first, const void *second) {
    const fl_name_piece *a = first, *b = second;
    int order = memcmp(a->text, b->text, fl_min(a->size, b->size));
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

const char *fl_term_key(fl_arena *arena, const char *name) {
    fl_split_name split = fl_split_term_name(name);
    qsort(split.pieces, split.count, sizeof *split.pieces, by_bytes);
    fl_text key = {0};
    for (size_t i = 0; i < split.count; i++)
        fl_text_format(&key, "%.*s:", (int)split.pieces[i].size, split.pieces[i].text);
    const char *text = fl_text_finish(&key, arena);
    return text ? text : "";
}
