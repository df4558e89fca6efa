/* Data whose truth is known. Part of <fitline.h>. */
#ifndef FITLINE_SIMULATE_H
#define FITLINE_SIMULATE_H

#include "basics.h"

typedef struct {
    const char *const *definitions; /* such as "y = 2 + 3*x + normal(0, 1)", one for each column */
    size_t count;
    int64_t rows;
    uint64_t seed;
    int digits; /* significant digits written; 0: as many as read back to the same double */
    fitline_run run;
} fitline_simulation;

/* Streams the rows as CSV (FITLINE_TEXT) or JSON, in constant memory. */
FITLINE_API fitline_status fitline_simulate(const fitline_simulation *simulation, fitline_format format,
                                            const fitline_writer *writer, fitline_error *error);

/* Fills `values` with one column after another. `legend` receives a JSON object with a member for each
 * column: null for numbers, and for text a list of labels, to which its values are indices. */
FITLINE_API fitline_status fitline_simulate_columns(const fitline_simulation *simulation, double *values,
                                                    const fitline_writer *legend, fitline_error *error);

#endif
