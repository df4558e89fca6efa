/* Reads an option's text into its field. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "options/settings/options.h"

/* Above this a double no longer holds every whole number. */
static const double LARGEST_EXACT = 0x1p53;

typedef struct {
    fitline_options *options;
    fl_given_option *given;
    const fl_option *option;
    fitline_error *error;
} reading;

#define NAME(r) FL_OPTION((r)->options->spelling, (r)->option->name)
#define refuse(r, format, ...) fl_fail((r)->error, FITLINE_BAD_CALL, "%s " format, NAME(r), ##__VA_ARGS__)

static void *address_of(const reading *r, fl_setting_field field) {
    return (char *)&r->options->settings + field.offset;
}

static fitline_status refuse_text(const reading *r, const char *wanted) {
    return refuse(r, "takes %s, not '%s'", wanted, fl_show(r->given->text).text);
}

static void store_integer(const reading *r, fl_setting_field field, int64_t value) {
    if (field.size == sizeof(bool))
        *(bool *)address_of(r, field) = value != 0;
    else if (field.size == sizeof(int))
        memcpy(address_of(r, field), &(int){(int)value}, sizeof(int));
    else if (field.size == sizeof value)
        memcpy(address_of(r, field), &value, sizeof value);
}

static fitline_status append(const reading *r, const void *item, size_t size) {
    size_t *count = address_of(r, r->option->count);
    char *items;
    memcpy(&items, address_of(r, r->option->field), sizeof items);
    if (!fl_arena_reserve(&r->options->arena, &items, &r->given->capacity, *count + 1, size))
        return fl_no_memory(r->error);
    memcpy(items + size * (*count)++, item, size);
    memcpy(address_of(r, r->option->field), &items, sizeof items);
    return FITLINE_OK;
}

/* Returns the text after a finite number and the spaces round it, or NULL. */
static const char *read_number(const char *text, double *value) {
    text += strspn(text, " ");
    bool is_negative = *text == '-';
    text += is_negative || *text == '+';
    size_t size = fl_read_number(text, strlen(text), value);
    if (size == 0 || !isfinite(*value))
        return NULL;
    *value = is_negative ? -*value : *value;
    return text + size + strspn(text + size, " ");
}

static fitline_status store_number(const reading *r) {
    const fl_option *option = r->option;
    double value;
    const char *rest = read_number(r->given->text, &value);
    if (!rest || *rest)
        return refuse(r, "takes a number%s%s, not '%s'", option->usual ? " or " : "",
                      option->usual ? option->usual : "", fl_show(r->given->text).text);
    if (option->kind == FL_TAKES_AMOUNT && value <= 0)
        return refuse(r, "must be above 0");
    if (option->kind == FL_TAKES_LEVEL && (value <= 0 || value >= 1))
        return refuse(r, "must lie between 0 and 1, as %s does", option->value);
    *(double *)address_of(r, option->field) = value;
    return FITLINE_OK;
}

static fitline_status store_numbers(const reading *r) {
    for (const char *rest = r->given->text;; rest++) {
        double value;
        if (!(rest = read_number(rest, &value)) || (*rest && *rest != ','))
            return refuse_text(r, "numbers such as 0.9 or 0.1,0.5,0.9");
        FL_TRY(append(r, &value, sizeof value));
        if (!*rest)
            return FITLINE_OK;
    }
}

/* Digits are read exactly, and 1e6 is a count too. */
static bool read_count(const char *text, int64_t *count) {
    if (*text && !text[strspn(text, "0123456789")]) {
        errno = 0;
        *count = strtoll(text, NULL, 10);
        return errno == 0;
    }
    double value;
    const char *rest = read_number(text, &value);
    if (!rest || *rest || fabs(value) >= LARGEST_EXACT || value != floor(value))
        return false;
    *count = (int64_t)value;
    return true;
}

static fitline_status store_count(const reading *r) {
    const fl_option *option = r->option;
    int64_t count, room = option->field.size == sizeof(int) ? INT_MAX : INT64_MAX;
    int64_t most = option->most ? option->most : room;
    if (!read_count(r->given->text, &count))
        return refuse_text(r, "a whole number");
    if (count < option->least)
        return refuse(r, "must be %" PRId64 " or more", option->least);
    if (count > most)
        return refuse(r, "must be at most %" PRId64, most);
    store_integer(r, option->field, count);
    return FITLINE_OK;
}

static fitline_status store_choice(const reading *r) {
    int place = fl_place_of_word(r->option->value, '|', r->given->text);
    if (place < 0)
        return refuse_text(r, r->option->value);
    store_integer(r, r->option->field, r->option->base + place);
    return FITLINE_OK;
}

static const char *mark_named(const char *text) {
    if (fl_place_of_word("tab \\t", ' ', text) >= 0)
        return "\t";
    return fl_place_of_word("space", ' ', text) >= 0 ? " " : text;
}

static fitline_status store_character(const reading *r) {
    const char *mark = mark_named(r->given->text);
    if (strlen(mark) != 1)
        return refuse_text(r, "one character");
    *(char *)address_of(r, r->option->field) = *mark;
    return FITLINE_OK;
}

/* Repeats give "a, b" or "(a) & (b) & (c)". */
static fitline_status store_text(const reading *r) {
    fl_arena *arena = &r->options->arena;
    const char **field = address_of(r, r->option->field), *text = r->given->text;
    size_t earlier = r->given->times;
    if (r->option->kind == FL_TAKES_EQUATIONS && earlier)
        *field = fl_arena_format(arena, "%s, %s", *field, text);
    else if (r->option->kind == FL_TAKES_CONDITIONS && earlier)
        *field = fl_arena_format(arena, earlier == 1 ? "(%s) & (%s)" : "%s & (%s)", *field, text);
    else
        field[earlier] = r->option->kind == FL_TAKES_MARK ? mark_named(text) : text;
    return fl_arena_status(arena, r->error);
}

static fitline_status store(const reading *r) {
    switch (r->option->kind) {
    case FL_TAKES_NOTHING:
        store_integer(r, r->option->field, r->option->base + 1);
        return FITLINE_OK;
    case FL_TAKES_CHARACTER:
        return store_character(r);
    case FL_TAKES_TEXTS:
        return append(r, &r->given->text, sizeof r->given->text);
    case FL_TAKES_CHOICE:
        return store_choice(r);
    case FL_TAKES_NUMBER:
    case FL_TAKES_AMOUNT:
    case FL_TAKES_LEVEL:
        return store_number(r);
    case FL_TAKES_NUMBERS:
        return store_numbers(r);
    case FL_TAKES_COUNT:
        return store_count(r);
    default:
        return store_text(r);
    }
}

fitline_status fl_store_option(fitline_options *options, fl_given_option *given, fitline_error *error) {
    const fl_option *option = given->option;
    if (option->usual && fl_place_of_word(option->usual, '|', given->text) >= 0)
        return FITLINE_OK;
    reading r = {options, given, option, error};
    FL_TRY(store(&r));
    store_integer(&r, option->mark, true);
    return FITLINE_OK;
}
