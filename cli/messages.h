/* What the command says on standard error, and the status that it exits with. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include "fitline.h"

enum { CLI_DONE, CLI_FAILED, CLI_WRONG_CALL, CLI_NOT_CONVERGED };

/* Control characters in the arguments are shown as `?`. */
__attribute__((format(printf, 1, 2))) void cli_error(const char *format, ...);
#define cli_wrong_call(...) (cli_error(__VA_ARGS__), CLI_WRONG_CALL)

void cli_warning(const char *message);

/* Reports errno for standard output, and returns the exit status. */
int cli_fail_to_write(void);
int cli_out_of_memory(void);

/* Prints the library's message if `status` is a failure, and returns the exit status. */
int cli_exit_status(fitline_status status, const fitline_error *error);

#endif
