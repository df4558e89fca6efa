/* Reads off the moments what a design needs: the levels that occur, and the orthogonal polynomials. */
#ifndef FL_MOMENTS_CODING_H
#define FL_MOMENTS_CODING_H

#include "formula/design.h"
#include "linalg/rank.h"
#include "moments/sums.h"

/* `codes` gets, for each factor, the code of each of its levels in order. */
fitline_status fl_find_coding(fl_arena *arena, const fl_sums *sums, const fl_kernels *kernels,
                              fl_coding *coding, uint32_t ***codes, fl_warnings *warnings,
                              fitline_error *error);

#endif
