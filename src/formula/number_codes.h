/* Turns the numbers of a factor into the codes of its levels. Threads may share it. */
#ifndef FL_NUMBER_CODES_H
#define FL_NUMBER_CODES_H

#include "formula/schema.h"

typedef struct fl_number_codes fl_number_codes;

/* NULL for a factor of text, or one that there is not. A failure is recorded in the arena. */
fl_number_codes *fl_number_codes_create(fl_arena *arena, const fl_factor *factor);

/* Whether its code takes a hash table, as all do but those of small whole numbers. */
bool fl_is_hashed_number(double value);

/* NaN gets FL_NO_LEVEL. */
fitline_status fl_code_numbers(fl_number_codes *known, const fl_kernels *kernels, const double *values,
                               size_t count, uint32_t *codes, fitline_error *error);

#endif
