#include "options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "messages.h"
#include <ctype.h>
#include <strings.h>

enum { HELP_COLUMN = 26 };

static bool append(cli_list *list, const char *item) {
    const char **items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items) {
        cli_error("out of memory");
        return false;
    }
    items[list->count++] = item;
    list->items = items;
    return true;
}

static bool read_number(const char *text, cli_number *number) {
    char *end;
    *number = (cli_number){.is_given = true, .value = strtod(text, &end)};
    return end != text && *end == '\0' && isfinite(number->value);
}

/* 1e6 is a count too. */
static bool read_count(const char *text, cli_count *count) {
    cli_number number;
    if (!read_number(text, &number) || number.value < 0 || number.value >= 0x1p53)
        return false;
    *count = (cli_count){.is_given = true, .value = (int64_t)number.value};
    return (double)count->value == number.value;
}

static bool read_choice(const char *text, const char *choices, int *choice) {
    for (*choice = 1;; ++*choice) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(text, choices, length) == 0)
            return true;
        if (choices[length] == '\0')
            return false;
        choices += length + 1;
    }
}

static bool is_joined(const cli_option *option) {
    return option->kind == CLI_CONDITIONS || option->kind == CLI_EQUATIONS;
}

bool cli_may_repeat(const cli_option *option) {
    return option->kind == CLI_LIST || is_joined(option);
}

/* Gives "a", "a, b" or "(a) & (b) & (c)". `earlier` is the number that are joined so far. */
static bool join(cli_kind kind, size_t earlier, const char *text, char **joined) {
    size_t size = (earlier ? strlen(*joined) : 0) + strlen(text) + sizeof "() & ()";
    char *longer = malloc(size);
    if (!longer) {
        cli_error("out of memory");
        return false;
    }
    if (earlier == 0)
        snprintf(longer, size, "%s", text);
    else if (kind == CLI_EQUATIONS)
        snprintf(longer, size, "%s, %s", *joined, text);
    else
        snprintf(longer, size, earlier == 1 ? "(%s) & (%s)" : "%s & (%s)", *joined, text);
    free(*joined);
    *joined = longer;
    return true;
}

static bool store(const cli_option *option, size_t earlier, char *text, void *field) {
    const char *wanted = NULL;
    switch (option->kind) {
    case CLI_FLAG:
        *(bool *)field = true;
        break;
    case CLI_TEXT:
        *(const char **)field = text;
        break;
    case CLI_WORD:
        *(const char **)field = text;
        for (char *letter = text; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        break;
    case CLI_CONDITIONS:
    case CLI_EQUATIONS:
        return join(option->kind, earlier, text, field);
    case CLI_LIST:
        return append(field, text);
    case CLI_NUMBER:
        wanted = read_number(text, field) ? NULL : "a number";
        break;
    case CLI_COUNT:
        wanted = read_count(text, field) ? NULL : "a whole number, 0 or more";
        break;
    case CLI_CHOICE:
        wanted = read_choice(text, option->value, field) ? NULL : option->value;
        break;
    }
    if (wanted)
        cli_error("--%s takes %s, not '%s'", option->name, wanted, text);
    return !wanted;
}

static const cli_option *find(const cli_group *groups, size_t group_count, const char *name, size_t length,
                              void **field) {
    for (size_t g = 0; g < group_count; g++)
        for (const cli_option *option = groups[g].options; option->name; option++)
            if (strlen(option->name) == length && strncmp(option->name, name, length) == 0) {
                *field = (char *)groups[g].values + option->offset;
                return option;
            }
    return NULL;
}

/* Leaves *cursor at the last argument that the option took, and adds its name to those `given`. */
static bool parse_option(const cli_group *groups, size_t group_count, char ***cursor, cli_list *given) {
    char *name = **cursor + 2;
    size_t length = strcspn(name, "=");
    char *text = name[length] ? name + length + 1 : NULL;
    void *field;
    const cli_option *option = find(groups, group_count, name, length, &field);
    if (!option) {
        cli_error("this command has no option --%.*s; --help lists its options", (int)length, name);
        return false;
    }
    if (option->kind == CLI_FLAG && text) {
        cli_error("--%s takes no value", option->name);
        return false;
    }
    if (option->kind != CLI_FLAG && !text && !(text = *++*cursor)) {
        cli_error("--%s needs a value: %s", option->name, option->value);
        return false;
    }
    size_t earlier = 0;
    for (size_t i = 0; i < given->count; i++)
        earlier += strcmp(given->items[i], option->name) == 0;
    if (earlier && option->kind != CLI_FLAG && !cli_may_repeat(option)) {
        cli_error("--%s is given twice, but takes one value; give it once", option->name);
        return false;
    }
    return append(given, option->name) && store(option, earlier, text, field);
}

bool cli_parse(const cli_group *groups, size_t group_count, char **arguments, cli_list *operands) {
    bool options_ended = false, is_sound = true;
    cli_list given = {0};
    for (char **cursor = arguments; is_sound && *cursor; cursor++) {
        bool is_option = !options_ended && strncmp(*cursor, "--", 2) == 0;
        if (is_option && (*cursor)[2] == '\0')
            options_ended = true;
        else
            is_sound =
                is_option ? parse_option(groups, group_count, &cursor, &given) : append(operands, *cursor);
    }
    free(given.items);
    return is_sound;
}

bool cli_takes_file(const cli_option *option) {
    return option->kind == CLI_TEXT && strncmp(option->value, "FILE", strlen("FILE")) == 0;
}

void cli_print_options(const cli_group *groups, size_t group_count, FILE *stream) {
    for (size_t g = 0; g < group_count; g++) {
        if (groups[g].options->name)
            fprintf(stream, "\n%s:\n", groups[g].title);
        for (const cli_option *option = groups[g].options; option->name; option++) {
            int width = fprintf(stream, "  --%s %s", option->name, option->value ? option->value : "");
            if (width >= HELP_COLUMN) {
                fputc('\n', stream);
                width = 0;
            }
            fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", option->help);
        }
    }
}

void cli_free_options(const cli_group *groups, size_t group_count) {
    for (size_t g = 0; g < group_count; g++)
        for (const cli_option *option = groups[g].options; option->name; option++) {
            void *field = (char *)groups[g].values + option->offset;
            if (option->kind == CLI_LIST)
                free(((cli_list *)field)->items);
            else if (is_joined(option))
                free(*(char **)field);
        }
}
