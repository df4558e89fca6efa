/* Arguments and --help, from the library's table of options. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdio.h>

#include "fitline.h"

#define CLI_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Sets the options, and moves the other arguments to the front as `operands`. Only words that start with
 * `--` are options, so `-x^2` and `-` are operands. Returns an exit status. */
int cli_parse(const char *command, char **arguments, fitline_options *options, fitline_texts *operands);

void cli_print_options(const char *command, FILE *stream);

#endif
