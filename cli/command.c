#include "command.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plot.h"
#include "progress.h"
#include <strings.h>

extern const cli_command cli_fit, cli_predict, cli_score, cli_cost, cli_descend, cli_minimize, cli_curve,
    cli_simulate, cli_merge;

const cli_command *const cli_commands[] = {&cli_fit,     &cli_predict,  &cli_score, &cli_cost,
                                           &cli_descend, &cli_minimize, &cli_curve, &cli_simulate,
                                           &cli_merge,   NULL};

#define COMMON(field) offsetof(cli_common_options, field)
static const cli_option common_options[] = {
    {"json", NULL, CLI_FLAG, COMMON(json), "print one JSON object"},
    {"quiet", NULL, CLI_FLAG, COMMON(quiet), "show no warnings and no progress"},
    {"threads", "N", CLI_COUNT, COMMON(threads), "default: the cores that the process may use"},
    {"seed", "N", CLI_COUNT, COMMON(seed), "for anything that is random"},
    {0},
};

#define FILES(field) offsetof(cli_file_options, field)
static const cli_option file_options[] = {
    {"delimiter", "CHAR", CLI_TEXT, FILES(delimiter), "between fields: a character, tab or space"},
    {"decimal", "CHAR", CLI_TEXT, FILES(decimal), "the decimal mark: . or ,"},
    {"thousands", "CHAR", CLI_TEXT, FILES(thousands), "the mark that groups digits, as in 1,250"},
    {"header", NULL, CLI_FLAG, FILES(header), "the first row holds names"},
    {"no-header", NULL, CLI_FLAG, FILES(no_header), "it holds data; the columns are c1, c2, ..."},
    {"skip", "N", CLI_COUNT, FILES(skip), "lines above the table"},
    {"na", "TEXT", CLI_LIST, FILES(missing), "another spelling of a missing value (repeatable)"},
    {"encoding", "NAME", CLI_TEXT, FILES(encoding), "such as cp949, cp1252 or utf-16; default utf-8"},
    {0},
};

static int write_standard_output(void *context, const char *bytes, size_t size) {
    (void)context;
    cli_progress_clear();
    return fwrite(bytes, 1, size, stdout) == size ? 0 : errno;
}

const fitline_writer cli_standard_output = {.write = write_standard_output};

/* 0 if the option is absent, and -1 if it is not one character. */
static int character_of(const char *text) {
    if (!text)
        return 0;
    if (strcasecmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        return '\t';
    if (strcasecmp(text, "space") == 0)
        return ' ';
    return strlen(text) == 1 ? (unsigned char)text[0] : -1;
}

int cli_csv_options(const cli_call *call, fitline_csv_options *options) {
    const cli_file_options *given = &call->files;
    int delimiter = character_of(given->delimiter);
    int decimal = character_of(given->decimal);
    if (delimiter < 0 || decimal < 0)
        return cli_wrong_call("--%s takes one character", delimiter < 0 ? "delimiter" : "decimal");
    if (given->header && given->no_header)
        return cli_wrong_call("give --header or --no-header, not both");
    *options =
        (fitline_csv_options){.delimiter = (char)delimiter,
                              .decimal = (char)decimal,
                              .thousands = character_of(given->thousands) == ' ' ? " " : given->thousands,
                              .fixed_skip = given->skip.is_given,
                              .skip = given->skip.value,
                              .missing = given->missing.items,
                              .missing_count = given->missing.count,
                              .encoding = given->encoding};
    if (given->header || given->no_header)
        options->header = given->header ? FITLINE_HEADER_PRESENT : FITLINE_HEADER_ABSENT;
    return CLI_DONE;
}

int cli_open_files(const cli_call *call, const char *const *paths, size_t count, fitline_data **data) {
    fitline_csv_options options;
    int status = cli_csv_options(call, &options);
    if (status != CLI_DONE)
        return status;
    fitline_error error;
    return cli_exit_status(fitline_data_from_files(paths, count, &options, data, &error), &error);
}

int cli_check_output(const cli_call *call, const char *path) {
    struct stat output;
    if (!path || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return CLI_DONE;
    for (size_t i = 0; i < call->operands.count; i++) {
        const char *operand = call->operands.items[i];
        struct stat input;
        int result = strcmp(operand, "-") == 0 ? fstat(fileno(stdin), &input) : stat(operand, &input);
        if (result == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return cli_wrong_call("%s is an input, and would be overwritten; choose another name", path);
    }
    return CLI_DONE;
}

/* A file's name may hold a ~ too. One that is missing, before others, may be a formula that lacks it. */
bool cli_starts_with_formula(const cli_list *operands) {
    const char *first = operands->count ? operands->items[0] : "-";
    if (strcmp(first, "-") == 0 || access(first, F_OK) == 0)
        return false;
    bool has_tilde =
        strchr(first + (first[0] != '\0'), '~') || strstr(first, "\u223c") || strstr(first, "\uff5e");
    return has_tilde || (operands->count > 1 && strpbrk(first, "=+~"));
}

static bool asks_for_help(char **arguments) {
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0)
            return true;
    return false;
}

static int run_parsed(const cli_command *command, cli_call *call) {
    const cli_count *threads = &call->common.threads;
    if (threads->is_given && (threads->value < 1 || threads->value > INT_MAX))
        return cli_wrong_call("--threads takes a whole number, 1 or more");
    call->run = (fitline_run){.threads = (int)threads->value, .instructions = getenv("FITLINE_INSTRUCTIONS")};
    if (!call->common.quiet)
        cli_progress_attach(&call->run);
    call->format = call->common.json ? FITLINE_JSON : FITLINE_TEXT;
    int status = cli_check_plot(command, call);
    return status == CLI_DONE ? command->run(call) : status;
}

size_t cli_option_groups(const cli_command *command, cli_call *call, cli_group groups[CLI_MOST_GROUPS]) {
    size_t count = 0;
    groups[count++] = (cli_group){"Options", command->options, call->own};
    groups[count++] = (cli_group){"Everywhere", common_options, &call->common};
    if (command->draws)
        groups[count++] = (cli_group){"Pictures", cli_plot_option_table, &call->plot};
    if (command->reads_files)
        groups[count++] =
            (cli_group){"Reading files (read off the file unless given)", file_options, &call->files};
    return count;
}

int cli_run_command(const cli_command *command, char **arguments) {
    cli_call call = {.own = calloc(1, command->options_size)};
    if (!call.own) {
        cli_error("out of memory");
        return CLI_FAILED;
    }
    cli_group groups[CLI_MOST_GROUPS];
    size_t group_count = cli_option_groups(command, &call, groups);
    int status = CLI_DONE;
    if (asks_for_help(arguments)) {
        printf("fitline %s: %s\n\nUsage: fitline %s %s [OPTION...]\n", command->name, command->summary,
               command->name, command->operands);
        cli_print_options(groups, group_count, stdout);
        printf("\nExamples:\n%s", command->examples);
    } else if (cli_parse(groups, group_count, arguments, &call.operands)) {
        status = run_parsed(command, &call);
    } else {
        status = CLI_WRONG_CALL;
    }
    cli_free_options(groups, group_count);
    free(call.operands.items);
    free(call.own);
    return status;
}
