#include "options.h"

#include <string.h>

#include "messages.h"

enum { HELP_COLUMN = 26 };

/* Leaves *cursor at the last argument that the option took. */
static int parse_option(const char *command, char ***cursor, fitline_options *options) {
    const char *name = **cursor + 2;
    size_t length = strcspn(name, "=");
    const char *text = name[length] ? name + length + 1 : NULL;
    fitline_option option;
    for (size_t i = 0; fitline_option_at(command, i, &option); i++) {
        if (strlen(option.name) != length || strncmp(option.name, name, length) != 0)
            continue;
        if (!text && option.type != FITLINE_OPTION_FLAG && (*cursor)[1])
            text = *++*cursor;
        fitline_error error;
        return cli_exit_status(fitline_options_set(options, option.name, text, &error), &error);
    }
    return cli_wrong_call("this command has no option --%.*s; --help lists its options", (int)length, name);
}

int cli_parse(const char *command, char **arguments, fitline_options *options, fitline_texts *operands) {
    *operands = (fitline_texts){.items = (const char *const *)arguments};
    bool options_ended = false;
    int status = CLI_DONE;
    for (char **cursor = arguments; status == CLI_DONE && *cursor; cursor++) {
        if (options_ended || strncmp(*cursor, "--", 2) != 0)
            arguments[operands->count++] = *cursor;
        else if ((*cursor)[2] == '\0')
            options_ended = true;
        else
            status = parse_option(command, &cursor, options);
    }
    return status;
}

void cli_print_options(const char *command, FILE *stream) {
    const char *section = NULL;
    fitline_option option;
    for (size_t i = 0; fitline_option_at(command, i, &option); i++) {
        if (i == 0 || option.section != section)
            fprintf(stream, "\n%s:\n", option.section ? option.section : "Options");
        section = option.section;
        int width = fprintf(stream, "  --%s %s", option.name, option.value ? option.value : "");
        if (width >= HELP_COLUMN) {
            fputc('\n', stream);
            width = 0;
        }
        fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", option.help);
    }
}
