/* Reads the rows of a least-squares fit in the coordinates that make its columns orthonormal. Timestamps,
 * high powers and columns of any scale are then all alike to a solver. */
#ifndef FL_ESTIMATORS_ROBUST_WHITEN_H
#define FL_ESTIMATORS_ROBUST_WHITEN_H

#include "linalg/matrix.h"
#include "model/model.h"

typedef struct {
    const fl_solution *solution;
    const fl_model_reading *source;
    const fl_engine *engine;
    size_t response;    /* the last column is its residual under the solution's coefficients */
    double unit;        /* of those residuals */
    double weight_unit; /* a typical weight */
    bool roots_weights; /* a row is multiplied by the root of its weight, or else by the weight */
    /* Set by the loading. */
    size_t terms, levels; /* the kept columns of the border; those of the block */
    size_t *kept;         /* the column of each of both */
    uint32_t *level_of_column;
    fl_dd_array factors;
    size_t factor_stride;
} fl_whitening;

fitline_status fl_load_whitened(fl_arena *arena, fitline_data *data, fl_whitening *whitening, fl_matrix *rows,
                                fitline_error *error);

/* Adds to the coefficients what a step in those coordinates means. */
void fl_add_whitened_step(const fl_whitening *whitening, const double *step, fl_dd_array coefficients);

#endif
