#include "data/spellings.h"

#include <string.h>
#include <utf8proc.h>

#include "base/code_points.h"
#include "base/unicode.h"

enum { FEWEST_LETTERS = 3 };

const char *fl_spelling_key(fl_arena *arena, const char *level) {
    static const char *const full_stops[] = {".", "。"};
    char *key = fl_normalize(arena, level, FL_WIDTHLESS);
    for (size_t i = 0; i < FL_COUNT(full_stops) && key; i++) {
        size_t size = strlen(key), stop = strlen(full_stops[i]);
        if (size > stop && strcmp(key + size - stop, full_stops[i]) == 0)
            key[size - stop] = '\0';
    }
    return key;
}

/* Most levels differ from the key in their first ASCII characters, which spares normalising them. */
static bool may_have_key(const char *level, const char *key) {
    for (; *level && *key && fl_is_ascii(level, 1) && fl_is_ascii(key, 1); level++, key++)
        if (utf8proc_tolower(*level) != *key)
            return false;
    return true;
}

bool fl_has_spelling_key(const char *level, const char *key, bool *has_failed) {
    if (!may_have_key(level, key))
        return false;
    fl_arena scratch = {0};
    const char *own = fl_spelling_key(&scratch, level);
    bool is_equal = own && strcmp(own, key) == 0;
    *has_failed |= !own;
    fl_arena_free(&scratch);
    return is_equal;
}

typedef struct {
    size_t letters, capitals, small;
    size_t inner_capitals; /* that follow a letter */
    bool starts_small;
} letter_counts;

static letter_counts count_letters(const char *level) {
    letter_counts counts = {0};
    bool follows_letter = false;
    for (size_t at = 0, size = strlen(level); at < size;) {
        int32_t point;
        at += fl_next_point(level + at, size - at, &point);
        utf8proc_category_t category = utf8proc_category(point);
        bool is_letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
        bool is_capital = category == UTF8PROC_CATEGORY_LU, is_small = category == UTF8PROC_CATEGORY_LL;
        counts.starts_small |= is_small && counts.capitals == 0;
        counts.letters += is_letter;
        counts.capitals += is_capital;
        counts.small += is_small;
        counts.inner_capitals += is_capital && follows_letter;
        follows_letter = is_letter;
    }
    return counts;
}

bool fl_has_plain_case(const char *level) {
    letter_counts counts = count_letters(level);
    return counts.capitals == 0 || counts.small == 0 || (!counts.starts_small && counts.inner_capitals == 0);
}

bool fl_is_word_long(const char *level) {
    return count_letters(level).letters >= FEWEST_LETTERS;
}
