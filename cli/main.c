/* Picks the subcommand. */
#include <signal.h>
#include <string.h>

#include "command.h"

static void print_help(FILE *stream) {
    fputs("fitline: " CLI_SUMMARY "\n\nUsage:\n", stream);
    for (size_t i = 0; cli_commands[i]; i++)
        fprintf(stream, "  fitline %-9s%-33s%s\n", cli_commands[i]->name, cli_commands[i]->operands,
                cli_commands[i]->summary);
    fputs("\nExamples:\n"
          "  fitline fit data.csv                 the last column on all the others\n"
          "  fitline fit 'price ~ area + town' homes.csv --save model.json\n"
          "  fitline predict model.json area=85 town=Busan --interval prediction\n"
          "\n'fitline COMMAND --help' lists a command's options; 'fitline --version' gives the version.\n",
          stream);
}

static int dispatch(char **arguments) {
    const char *first = arguments[0];
    if (!first) {
        print_help(stderr);
        return CLI_WRONG_CALL;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        print_help(stdout);
        return CLI_DONE;
    }
    if (strcmp(first, "--version") == 0) {
        printf("fitline %s (%s)\n", fitline_version(), fitline_instructions());
        return CLI_DONE;
    }
    for (size_t i = 0; cli_commands[i]; i++)
        if (strcmp(first, cli_commands[i]->name) == 0)
            return cli_run_command(cli_commands[i], arguments + 1);
    return cli_wrong_call("'%s' is not a command; 'fitline --help' lists them", first);
}

int main(int count, char **arguments) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error, as a full disk is */
    int status = dispatch(arguments + (count > 0));
    bool is_reported = status == CLI_FAILED || status == CLI_WRONG_CALL;
    if ((fflush(stdout) != 0 || ferror(stdout)) && !is_reported)
        return cli_fail_to_write();
    return status;
}
