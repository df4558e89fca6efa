/* The quadratic form d'C^-1 d of some distances and their covariance. */
#ifndef FL_INFERENCE_WALD_H
#define FL_INFERENCE_WALD_H

#include "inference/span.h"
#include "linalg/cholesky.h"
#include "model/model.h"

typedef struct {
    size_t size;
    fl_cholesky cholesky;
    double *norms;
    /* Results. A direction in which C has no variance is skipped. */
    double value;
    size_t rank;
    double cancellation; /* the most by which the terms of a variance outweigh it */
} fl_wald;

/* Starts with zeros. Unless `is_exact`, low words are ignored. It must not move. */
fitline_status fl_wald_init(fl_wald *wald, fl_arena *arena, size_t size, bool is_exact,
                            const fitline_run *run, fitline_error *error);

/* Sets the upper triangle of C or, in column `size`, a distance. */
static inline void fl_wald_set(const fl_wald *wald, size_t row, size_t column, fl_dd value) {
    if (row == column)
        wald->norms[row] = sqrt(fabs(value.hi));
    fl_dd_set(wald->cholesky.gram, row * wald->cholesky.stride + column,
              wald->cholesky.is_exact ? value : fl_dd_of(value.hi));
}

fitline_status fl_wald_solve(fl_wald *wald, fitline_error *error);

/* The same form, where C is a part of a meat. */
typedef struct {
    const fl_meat *meat;
    size_t count;
    const bool *is_left_out;
    const fl_dd *distances; /* NULL to find only the cancellation, which of an arrowhead is its border's */
    const fl_span *free;    /* NULL, or directions that are not tested: the form is made least along them */
} fl_meat_form;

/* Leaves in the size and the rank what was tested. */
fitline_status fl_wald_of_meat(fl_wald *wald, const fl_meat_form *form, const fitline_run *run,
                               fitline_error *error);

/* wald_iteration.c. The same with no factorisation, given the size. The rank is that, or else 0. */
fitline_status fl_iterate_wald(fl_arena *arena, fl_wald *wald, const fl_meat_form *form,
                               const fitline_run *run, fitline_error *error);

/* The form for the hypothesis that some estimated coefficients are zero. Its cost grows with the others. */
fitline_status fl_wald_of_coefficients(fl_arena *scratch, fl_wald *wald, const fitline_model *model,
                                       size_t response, const bool *is_tested, const fitline_run *run,
                                       fitline_error *error);

/* The F statistic of a solved form. NaN if the covariance is singular, as too few clusters make it. */
double fl_wald_f(const fl_wald *wald, const fitline_summary *summary);

#endif
