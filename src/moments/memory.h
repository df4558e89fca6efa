/* What a gather needs, so that one that cannot fit is refused before it takes anything. */
#ifndef FL_MOMENTS_MEMORY_H
#define FL_MOMENTS_MEMORY_H

#include "moments/basis.h"
#include "moments/folds.h"

/* For the products of the variables; the cells of factors are checked as they occur. `folds` may be 0. */
double fl_gather_bytes(const fl_basis *basis, size_t folds, size_t workers);

/* Fails, naming what is too large, if one worker's gather would not fit. */
fitline_status fl_check_gather_memory(const fl_basis *basis, size_t folds, fitline_error *error);

/* The same for folds that come from a column, and so are counted only as they are found. */
static inline fitline_status fl_check_found_folds(const fl_fold_plan *plan, const fl_basis *basis,
                                                  size_t folds, fitline_error *error) {
    return plan->column ? fl_check_gather_memory(basis, folds, error) : FITLINE_OK;
}

/* Fails if so many matrices of cross-products would not fit, naming the folds if they are the cause. */
fitline_status fl_check_products_memory(size_t matrices, size_t columns, size_t folds, fitline_error *error);

#endif
