/* Options as tables, from which both the parser and --help work. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define CLI_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    const char **items; /* the caller frees this array; the strings are the program's arguments */
    size_t count;
} cli_list;

typedef struct {
    bool is_given;
    double value;
} cli_number;

typedef struct {
    bool is_given;
    int64_t value;
} cli_count;

/* Each kind names the type of the field that it fills. */
typedef enum {
    CLI_FLAG,       /* bool */
    CLI_TEXT,       /* const char * */
    CLI_WORD,       /* const char *, put in lower case */
    CLI_CONDITIONS, /* const char *; the option may be repeated, and all must hold */
    CLI_EQUATIONS,  /* const char *; the option may be repeated, and commas join them */
    CLI_LIST,       /* cli_list; the option may be repeated */
    CLI_NUMBER,     /* cli_number; finite */
    CLI_COUNT,      /* cli_count; 0 or more */
    CLI_CHOICE      /* int: 0 if not given, else the place, from 1, among the words of `value` ("a|b|c") */
} cli_kind;

typedef struct {
    const char *name; /* without the dashes; NULL ends a table */
    const char *value;
    cli_kind kind;
    size_t offset; /* of its field in the group's struct */
    const char *help;
} cli_option;

typedef struct {
    const char *title;
    const cli_option *options;
    void *values;
} cli_group;

/* Fills the groups' structs, and `operands` with the other arguments. Only words that start with `--`
 * are options, so `-x^2` and `-` are operands. Prints the reason when it returns false. */
bool cli_parse(const cli_group *groups, size_t group_count, char **arguments, cli_list *operands);

bool cli_may_repeat(const cli_option *option);
bool cli_takes_file(const cli_option *option);

void cli_print_options(const cli_group *groups, size_t group_count, FILE *stream);

/* Frees the lists and joined texts in the groups' structs. */
void cli_free_options(const cli_group *groups, size_t group_count);

#endif
