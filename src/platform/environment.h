/* What the process is given: its variables, and the files that were installed with it. */
#ifndef FL_PLATFORM_ENVIRONMENT_H
#define FL_PLATFORM_ENVIRONMENT_H

#include <stddef.h>

/* NULL if the variable is not set, or if the process has more rights than whoever set it. */
const char *fl_trusted_variable(const char *name);

/* Opens the first of some relative paths that is found from the program's folder, or else from this
 * library's. Returns its descriptor, or -1. */
int fl_open_beside_program(const char *const *paths, size_t count);

#endif
