/* Approximate inverses of the equations that remain once the largest factor is eliminated. */
#ifndef FL_ABSORB_PRECONDITIONER_H
#define FL_ABSORB_PRECONDITIONER_H

#include "absorb/graph.h"
#include "absorb/level_table.h"

/* In order of cost. */
typedef enum {
    FL_BY_LEVEL_WEIGHTS, /* enough where rows mix well */
    FL_BY_LAPLACIANS,    /* of each factor with the largest, for levels that few rows link */
    FL_BY_ALL_PAIRS      /* and of each two other factors, for those that are nearly nested */
} fl_preconditioner_kind;

/* Starts as {0}. Free its arena. */
typedef struct {
    fl_arena arena;
    const fl_level_graph *graph;
    const fl_kernels *kernels;
    fl_preconditioner_kind kind;
    double *inverse_weights; /* 0 for the levels that `with_largest` covers */
    fl_sparse_factor with_largest, *of_pairs;
    double *scratch;
} fl_preconditioner;

/* Replaces what it was. The first column of `sums` has the levels' weights. */
fitline_status fl_preconditioner_build(fl_preconditioner *preconditioner, fl_preconditioner_kind kind,
                                       const fl_level_graph *graph, const fl_level_table *sums,
                                       const fitline_run *run, fitline_error *error);

/* For panels of the remaining levels. */
void fl_precondition(const fl_preconditioner *preconditioner, const double *in, double *out);

#endif
