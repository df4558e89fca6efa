/* What every subcommand shares: its description, the common options, and standard output. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "fitline.h"
#include "messages.h"
#include "options.h"

typedef struct {
    bool json, quiet;
    cli_count threads, seed;
} cli_common_options;

typedef struct {
    const char *delimiter, *decimal, *thousands, *encoding;
    bool header, no_header;
    cli_count skip;
    cli_list missing;
} cli_file_options;

typedef struct {
    const char *path, *title;
    cli_list ranges;
    cli_count width;
} cli_plot_options;

typedef struct {
    cli_list operands;
    cli_common_options common;
    cli_file_options files;
    cli_plot_options plot;
    void *own; /* the struct that the command's own options fill */
    fitline_run run;
    fitline_format format;
} cli_call;

typedef struct {
    const char *name, *operands, *summary, *examples;
    const cli_option *options;
    size_t options_size;
    bool reads_files, draws;
    int (*run)(const cli_call *call); /* returns the exit status */
} cli_command;

#define CLI_SUMMARY "linear regression and gradient descent"

extern const cli_command *const cli_commands[]; /* ends with NULL */

enum { CLI_MOST_GROUPS = 4 };

/* The command's own options and then the shared ones that it takes, to fill `call`. Returns their number. */
size_t cli_option_groups(const cli_command *command, cli_call *call, cli_group groups[CLI_MOST_GROUPS]);

/* Parses the arguments after the command's name, and runs it or prints its help. */
int cli_run_command(const cli_command *command, char **arguments);

/* The library's form of the call's file options. Returns an exit status. */
int cli_csv_options(const cli_call *call, fitline_csv_options *options);

bool cli_starts_with_formula(const cli_list *operands);

/* Opens files as one table, under the call's file options. Returns an exit status. */
int cli_open_files(const cli_call *call, const char *const *paths, size_t count, fitline_data **data);

/* Refuses an output path that is one of the call's operands. Returns an exit status. */
int cli_check_output(const cli_call *call, const char *path);

extern const fitline_writer cli_standard_output;

#endif
