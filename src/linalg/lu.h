/* Square systems with many right sides, by Gaussian elimination with partial pivoting. Whatever the condition
 * of the matrix, a solution leaves residuals of about the rounding of its terms. */
#ifndef FL_LINALG_LU_H
#define FL_LINALG_LU_H

#include "linalg/matrix.h"

/* Replaces the matrix by its LU factors, and each column of `sides` by its solution. A singular matrix leaves
 * solutions that are not finite. */
fitline_status fl_lu_solve(const fl_engine *engine, const fl_matrix *square, const fl_matrix *sides,
                           fitline_error *error);

#endif
