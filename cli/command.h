/* What every subcommand shares: its description, its call, and standard output. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "fitline.h"
#include "messages.h"
#include "options.h"

typedef struct {
    fitline_texts operands;
    fitline_settings settings;
    const fitline_presentation *shown; /* within the settings */
    fitline_format format;
} cli_call;

typedef struct {
    const char *name, *operands, *summary, *examples;
    int (*run)(const cli_call *call); /* returns the exit status */
} cli_command;

#define CLI_SUMMARY "linear regression and gradient descent"

extern const cli_command *const cli_commands[]; /* ends with NULL */

/* Parses the arguments after the command's name, and runs it or prints its help. */
int cli_run_command(const cli_command *command, char **arguments);

bool cli_starts_with_formula(const fitline_texts *operands);

/* Calls `use` with the formula, which may be NULL, and the files of the other operands. Returns its status.
 */
int cli_use_files(const cli_call *call, bool has_formula,
                  int (*use)(const cli_call *call, const char *formula, fitline_data *data));

/* Opens files as one table, under the call's file options. Returns an exit status. */
int cli_open_files(const cli_call *call, const char *const *paths, size_t count, fitline_data **data);

extern const fitline_writer cli_standard_output, cli_standard_error;

#endif
