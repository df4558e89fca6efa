#include "command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compare.h"
#include "progress.h"

extern const cli_command cli_plot, cli_fit, cli_predict, cli_score, cli_test, cli_table, cli_cost,
    cli_descend, cli_minimize, cli_curve, cli_simulate, cli_merge;

const cli_command *const cli_commands[] = {
    &cli_fit,     &cli_predict,  &cli_score, &cli_test,     &cli_table, &cli_plot, &cli_cost,
    &cli_descend, &cli_minimize, &cli_curve, &cli_simulate, &cli_merge, NULL};

static int write_to(FILE *stream, const char *bytes, size_t size) {
    cli_progress_clear();
    return fwrite(bytes, 1, size, stream) == size ? 0 : errno;
}

static int write_standard_output(void *context, const char *bytes, size_t size) {
    (void)context;
    return write_to(stdout, bytes, size);
}

static int write_standard_error(void *context, const char *bytes, size_t size) {
    (void)context;
    return write_to(stderr, bytes, size);
}

const fitline_writer cli_standard_output = {.write = write_standard_output};
const fitline_writer cli_standard_error = {.write = write_standard_error};

int cli_open_files(const cli_call *call, const char *const *paths, size_t count, fitline_data **data) {
    fitline_error error;
    return cli_exit_status(fitline_data_from_files(paths, count, &call->settings.reading, data, &error),
                           &error);
}

int cli_use_files(const cli_call *call, bool has_formula,
                  int (*use)(const cli_call *call, const char *formula, fitline_data *data)) {
    const fitline_texts *operands = &call->operands;
    fitline_data *data = NULL;
    int status = cli_open_files(call, operands->items + has_formula, operands->count - has_formula, &data);
    if (status == CLI_DONE)
        status = use(call, has_formula ? operands->items[0] : NULL, data);
    fitline_data_destroy(data);
    return status;
}

/* Refuses an output path that is one of the inputs. Only a picture can share standard output. */
static int check_output(const cli_call *call, const char *option, const char *path) {
    if (path && strcmp(path, "-") == 0)
        return strcmp(option, "plot") == 0
                   ? CLI_DONE
                   : cli_wrong_call("--%s needs a file, as the result goes to standard output", option);
    struct stat output;
    if (!path || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return CLI_DONE;
    for (size_t i = 0; i < call->operands.count + (call->settings.validate != NULL); i++) {
        const char *operand = i < call->operands.count ? call->operands.items[i] : call->settings.validate;
        struct stat input;
        int result = strcmp(operand, "-") == 0 ? fstat(fileno(stdin), &input) : stat(operand, &input);
        if (result == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return cli_wrong_call("%s is an input, and would be overwritten; choose another name", path);
    }
    return CLI_DONE;
}

/* A file's name may hold a ~ too. One that is missing, before others, may be a formula that lacks it. */
bool cli_starts_with_formula(const fitline_texts *operands) {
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

static int check_outputs(const cli_command *command, const fitline_options *options, const cli_call *call) {
    int status = cli_check_pictures(call);
    if (status == CLI_DONE)
        status = cli_check_comparison(call->shown->compare);
    fitline_option option;
    for (size_t i = 0; status == CLI_DONE && fitline_option_at(command->name, i, &option); i++)
        if (option.type == FITLINE_OPTION_OUTPUT)
            status = check_output(call, option.name, fitline_options_get(options, option.name));
    return status;
}

/* A call that only draws goes to the terminal unless it names a file. */
static fitline_status settle_picture(const cli_command *command, fitline_options *options,
                                     fitline_error *error) {
    bool only_draws = command == &cli_plot || fitline_options_get(options, "no-search");
    if (!only_draws || fitline_options_get(options, "plot"))
        return FITLINE_OK;
    return fitline_options_set(options, "plot", "-", error);
}

static int run_parsed(const cli_command *command, fitline_options *options, fitline_texts operands) {
    fitline_run run = {.instructions = getenv("FITLINE_INSTRUCTIONS")};
    if (!fitline_options_get(options, "quiet"))
        cli_progress_attach(&run);
    fitline_error error;
    int status = cli_exit_status(settle_picture(command, options, &error), &error);
    if (status == CLI_DONE)
        status = cli_exit_status(fitline_options_check(options, &run, &error), &error);
    if (status != CLI_DONE)
        return status;
    cli_call call = {.operands = operands, .settings = *fitline_options_settings(options)};
    call.shown = &call.settings.presentation;
    call.format = call.shown->json ? FITLINE_JSON : FITLINE_TEXT;
    /* The progress bar is for passes over files. */
    call.settings.reading.run.progress = NULL;
    call.settings.descent.run.progress = NULL;
    call.settings.simulation.run.progress = NULL;
    status = check_outputs(command, options, &call);
    return status == CLI_DONE ? command->run(&call) : status;
}

int cli_run_command(const cli_command *command, char **arguments) {
    if (asks_for_help(arguments)) {
        printf("fitline %s: %s\n\nUsage: fitline %s %s [OPTION...]\n", command->name, command->summary,
               command->name, command->operands);
        cli_print_options(command->name, stdout);
        printf("\nExamples:\n%s", command->examples);
        return CLI_DONE;
    }
    fitline_options *options;
    fitline_texts operands;
    fitline_error error;
    int status =
        cli_exit_status(fitline_options_create(command->name, FITLINE_AS_FLAGS, &options, &error), &error);
    if (status == CLI_DONE)
        status = cli_parse(command->name, arguments, options, &operands);
    if (status == CLI_DONE)
        status = run_parsed(command, options, operands);
    fitline_options_destroy(options);
    return status;
}
