/* Options that are being given by name. */
#ifndef FL_OPTIONS_OPTIONS_H
#define FL_OPTIONS_OPTIONS_H

#include "base/memory.h"
#include "base/spelling.h"
#include "options/table.h"

typedef struct {
    const fl_option *option;
    size_t times;
    const char *text; /* the last one; a choice is in lower case */
    size_t capacity;  /* of its list */
} fl_given_option;

struct fitline_options {
    fl_arena arena;
    const char *command;
    fitline_spelling spelling;
    fl_given_option *given; /* one for each option of the command */
    size_t count;
    fitline_settings settings;
};

/* Reads `given->text` into the settings. `given->times` counts the earlier ones. */
fitline_status fl_store_option(fitline_options *options, fl_given_option *given, fitline_error *error);

#endif
