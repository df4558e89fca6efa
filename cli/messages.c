#include "messages.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "progress.h"

static void say(const char *kind, const char *message) {
    cli_progress_clear();
    fprintf(stderr, "fitline: %s: %s\n", kind, message);
}

void cli_error(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    say("error", message);
}

void cli_warning(const char *message) {
    say("warning", message);
}

int cli_fail_to_write(void) {
    cli_error("cannot write the output: %s", strerror(errno));
    return CLI_FAILED;
}

int cli_exit_status(fitline_status status, const fitline_error *error) {
    if (status == FITLINE_OK)
        return CLI_DONE;
    say("error", error->message);
    return status == FITLINE_BAD_CALL ? CLI_WRONG_CALL : CLI_FAILED;
}

int cli_out_of_memory(void) {
    cli_error("out of memory");
    return CLI_FAILED;
}
