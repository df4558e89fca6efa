/* Makes the library's calls to the system fail on cue. The linker wraps them; see tests/CMakeLists.txt. */
#ifndef TEST_FAILING_H
#define TEST_FAILING_H

#include <stdbool.h>

typedef enum {
    FAULT_NONE,
    FAULT_MEMORY,
    FAULT_THREAD,
    FAULT_DESCRIPTOR, /* too many open files */
    FAULT_READ,
    FAULT_DISK,   /* it is full */
    FAULT_WRITER, /* the caller's own writer meets a closed pipe */
    FAULT_CANCEL
} fault_kind;

/* Lets `spared` calls of that kind succeed and fails the next; if it `lasts`, all later ones too. */
void fault_plan(fault_kind kind, long spared, bool lasts);

/* Fails nothing, but notes where each call of that kind comes from. */
void fault_survey(fault_kind kind);

/* Whether this call of the last survey was the first or second, in any survey, to come from its place. */
bool fault_is_new_site(long call);

/* Counts a call, and says whether it must fail. */
bool fault_strikes(fault_kind kind);

/* Ends the plan or survey, and returns the number of calls that it counted. */
long fault_end(void);

typedef struct {
    const char *function; /* NULL ends a list */
    int code;
} fault_lack;

/* Makes those functions always fail with their codes, as where they are not supported. NULL ends that. */
void fault_lack_calls(const fault_lack *lacks);

#endif
