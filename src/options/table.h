/* The table of options. A new option is a row here, a field of fitline_settings, and its use. */
#ifndef FL_OPTIONS_TABLE_H
#define FL_OPTIONS_TABLE_H

#include "base/error.h"

/* How a value is read, and the type of the field that it fills. */
typedef enum {
    FL_TAKES_NOTHING,    /* bool or an enumeration: `base` + 1 */
    FL_TAKES_TEXT,       /* const char *, or an array of them, one for each time that it may be given */
    FL_TAKES_WORD,       /* const char *, in lower case */
    FL_TAKES_OUTPUT,     /* const char * */
    FL_TAKES_CHARACTER,  /* char */
    FL_TAKES_MARK,       /* const char *; like a character, it may be named "tab" or "space" */
    FL_TAKES_CONDITIONS, /* const char *; repeats must all hold */
    FL_TAKES_EQUATIONS,  /* const char *; commas join repeats */
    FL_TAKES_TEXTS,      /* const char *const *, with `count` */
    FL_TAKES_CHOICE,     /* an enumeration: `base` + its place among the words of `value` */
    FL_TAKES_NUMBER,     /* double */
    FL_TAKES_AMOUNT,     /* double, above 0 */
    FL_TAKES_LEVEL,      /* double, between 0 and 1 */
    FL_TAKES_NUMBERS,    /* const double *, with `count`; from repeats, or with commas between */
    FL_TAKES_COUNT       /* an integer, from `least` to `most` */
} fl_option_kind;

/* A member of fitline_settings. */
typedef struct {
    size_t offset, size; /* a size of 0: there is none */
} fl_setting_field;

typedef struct {
    const char *name;
    const char *commands; /* separated by spaces; NULL: those of its section */
    const char *value, *help;
    fl_option_kind kind;
    int base;
    fl_setting_field field;
    fl_setting_field count; /* of a list */
    fl_setting_field mark;  /* a bool that is set with the value, where 0 is a real choice */
    int64_t least, most;    /* a `most` of 0: what the field holds */
    const char *usual;      /* the word that means the same as leaving the option out */
    /* Conditions, separated by spaces: "NAME" holds if it is given, and "NAME=a|b" if it is one of these. */
    const char *needs, *excludes;
    const char *reason;   /* for those */
    bool is_presentation; /* see fitline_option */
    bool rereads;         /* a later call reads the rows again */
} fl_option;

typedef struct {
    const char *title;    /* NULL for options that are listed under each command */
    const char *commands; /* NULL: all */
    const fl_option *options;
    size_t count;
} fl_option_section;

typedef struct {
    const fl_option *option;
    const char *section; /* its title */
} fl_listed_option;

enum { FL_MOST_OPTIONS = 256 };

/* Lists the options of a command, or of all if that is NULL, and returns their number. */
size_t fl_list_options(const char *command, fl_listed_option listed[FL_MOST_OPTIONS]);

/* The place of `word`, in any letter case, among words that `separator` parts; or -1. */
int fl_place_of_word(const char *words, char separator, const char *word);

/* How often the option may be given. */
size_t fl_most_times(const fl_option *option);

#endif
