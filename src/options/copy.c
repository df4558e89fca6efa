#include "options/copy.h"

#include "base/vectors.h"
#include "options/table.h"

static void copy_texts(fl_arena *arena, const char **texts, size_t count) {
    for (size_t i = 0; i < count && texts; i++)
        texts[i] = fl_arena_string(arena, texts[i]);
}

/* Gives the new list, or NULL if it is empty. */
static void *copy_list(fl_arena *arena, void *field, size_t count, size_t item_size) {
    const void *items;
    memcpy((void *)&items, field, sizeof items);
    void *copy = count && items ? fl_arena_allocate(arena, count, item_size) : NULL;
    memcpy(field, (const void *)&copy, sizeof copy);
    return copy ? memcpy(copy, items, count * item_size) : NULL;
}

/* There is no default case, so the compiler asks about each new kind. */
static void copy_value(fl_arena *arena, const fl_option *option, fitline_settings *settings) {
    void *field = (char *)settings + option->field.offset;
    size_t count = 0;
    if (option->count.size == sizeof count)
        memcpy(&count, (char *)settings + option->count.offset, sizeof count);
    switch (option->kind) {
    case FL_TAKES_TEXT:
    case FL_TAKES_WORD:
    case FL_TAKES_OUTPUT:
    case FL_TAKES_MARK:
    case FL_TAKES_CONDITIONS:
    case FL_TAKES_EQUATIONS:
        copy_texts(arena, (const char **)field, option->field.size / sizeof(const char *));
        break;
    case FL_TAKES_TEXTS:
        copy_texts(arena, (const char **)copy_list(arena, field, count, sizeof(const char *)), count);
        break;
    case FL_TAKES_NUMBERS:
        copy_list(arena, field, count, sizeof(double));
        break;
    case FL_TAKES_NOTHING:
    case FL_TAKES_CHARACTER:
    case FL_TAKES_CHOICE:
    case FL_TAKES_NUMBER:
    case FL_TAKES_AMOUNT:
    case FL_TAKES_LEVEL:
    case FL_TAKES_COUNT:
        break;
    }
}

fitline_fit_options fl_copy_fit_options(fl_arena *arena, const fitline_fit_options *options) {
    fitline_settings settings = {.fit = *options};
    fl_listed_option listed[FL_MOST_OPTIONS];
    size_t count = fl_list_options(NULL, listed);
    for (size_t i = 0; i < count; i++)
        if (listed[i].option->field.size > 0)
            copy_value(arena, listed[i].option, &settings);
    return settings.fit;
}
