/* Prints one of the files that are installed with the command. */
#include <string.h>

#include "manual.h"

int main(int count, char **arguments) {
    const char *kind = count == 2 ? arguments[1] : "";
    if (strcmp(kind, "man") == 0)
        manual_print_reference(&manual_man);
    else if (strcmp(kind, "markdown") == 0)
        manual_print_reference(&manual_markdown);
    else if (strcmp(kind, "bash") == 0)
        manual_print_bash();
    else if (strcmp(kind, "zsh") == 0)
        manual_print_zsh();
    else if (strcmp(kind, "fish") == 0)
        manual_print_fish();
    else
        return cli_wrong_call("give one of man, markdown, bash, zsh and fish");
    return fflush(stdout) == 0 && !ferror(stdout) ? CLI_DONE : cli_fail_to_write();
}
