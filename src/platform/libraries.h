/* Shared libraries that are loaded only when they are needed, so that they cost other runs nothing. */
#ifndef FL_PLATFORM_LIBRARIES_H
#define FL_PLATFORM_LIBRARIES_H

#include "base/error.h"

typedef struct {
    const char *file;   /* within lib/fitline, or else the system's */
    const char *advice; /* how to get it */
    const char *const *functions;
    size_t function_count;
} fl_library;

/* For a list of functions: the members of a struct that points to each, and their names. */
#define FL_FUNCTION_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define FL_FUNCTION_NAME(name) #name,

/* Fills such a struct. The library stays loaded, since it may have left work for the end of a thread. */
fitline_status fl_load_library(const fl_library *library, void *pointers, fitline_error *error);

#endif
