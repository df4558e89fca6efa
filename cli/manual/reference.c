/* What the reference says, in any format. */
#include "manual.h"

enum { LINE_ROOM = 256 };

typedef struct {
    const char *term, *meaning; /* a NULL term ends a table */
} entry;

static const entry variables[] = {
    {"FITLINE_INSTRUCTIONS", "avx512, avx2 or portable; default the best that the processor has"},
    {"FITLINE_GNUPLOT", "the program that draws every format but HTML; default gnuplot on the PATH"},
    {"FITLINE_PLOTLY", "the plotly.min.js that goes into a page; default the one installed with fitline"},
    {"NO_COLOR", "if it is not empty, pictures on the terminal have no colour"},
    {"TMPDIR", "where a pipe that must be read twice is kept; default /tmp"},
    {0},
};

static const entry statuses[] = {
    {"0", "done"},
    {"1", "the data, the model or the system is at fault"},
    {"2", "the call is wrong"},
    {"3", "an iteration diverged or stopped short; the result is still printed"},
    {0},
};

static void print_entries(const manual_format *format, const char *heading, const char *kind,
                          const entry *entries) {
    format->heading(heading);
    format->table(kind);
    for (; entries->term; entries++)
        format->entry(entries->term, entries->meaning);
}

/* `command` and `section` are as fitline_option_at takes and gives them. */
static void print_options(const manual_format *format, const char *command, const char *section) {
    fitline_option option;
    for (size_t i = 0, printed = 0; fitline_option_at(command, i, &option); i++) {
        if (option.section != section)
            continue;
        if (printed++ == 0)
            format->table("option");
        char term[LINE_ROOM];
        snprintf(term, sizeof term, "--%s%s%s", option.name, option.value ? " " : "",
                 option.value ? option.value : "");
        format->entry(term, option.help);
    }
}

static void print_command(const manual_format *format, const cli_command *command) {
    char line[LINE_ROOM];
    format->heading(command->name);
    snprintf(line, sizeof line, "  fitline %s %s [OPTION...]\n", command->name, command->operands);
    format->code(line);
    print_options(format, command->name, NULL);
    format->paragraph("Examples:");
    format->code(command->examples);
}

static bool takes(const cli_command *command, const char *section) {
    fitline_option option;
    for (size_t i = 0; fitline_option_at(command->name, i, &option); i++)
        if (option.section == section)
            return true;
    return false;
}

static void print_shared_section(const manual_format *format, const char *section) {
    char line[LINE_ROOM];
    size_t size = 0;
    for (const cli_command *const *command = cli_commands; *command && size < sizeof line; command++)
        if (takes(*command, section))
            size += (size_t)snprintf(line + size, sizeof line - size, "%s%s", size ? ", " : "For ",
                                     (*command)->name);
    format->heading(section);
    format->paragraph(line);
    print_options(format, NULL, section);
}

void manual_print_reference(const manual_format *format) {
    format->title();
    format->paragraph(
        "Results go to standard output; warnings, errors and progress go to standard error.\n"
        "A FILE is delimited text, a workbook (.xlsx), Parquet or a folder of it, or a Stata, SPSS or SAS "
        "file. "
        "It may be a pipe, gzip or zstd compressed, or - for standard input. Several files are one "
        "table.\n"
        "A FORMULA is one of R's model formulas; without it, the last column is fitted on all the others.\n"
        "An option's value follows a space or an equals sign, and -- ends the options.");
    format->table("command");
    for (const cli_command *const *command = cli_commands; *command; command++)
        format->entry((*command)->name, (*command)->summary);
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_command(format, *command);

    const char *section = NULL;
    fitline_option option;
    for (size_t i = 0; fitline_option_at(NULL, i, &option); i++) {
        if (option.section && option.section != section)
            print_shared_section(format, option.section);
        section = option.section;
    }
    print_entries(format, "Environment", "variable", variables);
    print_entries(format, "Exit status", "status", statuses);
}
