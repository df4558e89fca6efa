/* Statuses, errors, and how a call is run. Part of <fitline.h>. */
#ifndef FITLINE_BASICS_H
#define FITLINE_BASICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FITLINE_API __attribute__((visibility("default")))

typedef enum {
    FITLINE_OK,
    FITLINE_BAD_CALL, /* an argument, an option or the syntax of a formula is wrong */
    FITLINE_BAD_DATA, /* the data, or a saved file, does not allow an answer */
    FITLINE_NO_MEMORY,
    FITLINE_IO,
    FITLINE_CANCELLED /* a callback asked to stop */
} fitline_status;

/* Written only on failure. */
typedef struct {
    char message[1020]; /* safe to print on a terminal */
    int system_code;    /* the errno value behind FITLINE_IO; 0 if there is none */
} fitline_error;

/* How errors, warnings and advice name an option: as --l1-ratio 0.5, or as l1_ratio=0.5. */
typedef enum { FITLINE_AS_FLAGS, FITLINE_AS_KEYWORDS } fitline_spelling;

/* How a pass over rows is run. No field changes a result, but `instructions` may change its last bits. */
typedef struct {
    int threads;              /* 0: the cores that the process may use */
    const char *instructions; /* "avx512", "avx2" or "portable"; NULL: the best that the processor has */
    /* Called often, on the calling thread, with the bytes of files or the rows of arrays that are read.
     * `total` is 0 when unknown; both are 0 while solving. Return false to cancel. */
    bool (*progress)(void *context, int64_t done, int64_t total);
    void *progress_context;
    fitline_spelling spelling;
} fitline_run;

typedef struct {
    const char *const *items;
    size_t count;
} fitline_texts;

typedef enum { FITLINE_TEXT, FITLINE_JSON } fitline_format;

/* Receives output in order, from one thread at a time. `write` returns 0, or an errno value. */
typedef struct {
    int (*write)(void *context, const char *bytes, size_t size);
    void *context;
} fitline_writer;

FITLINE_API const char *fitline_version(void);
/* The name of the best instruction set that this processor runs. */
FITLINE_API const char *fitline_instructions(void);

#endif
