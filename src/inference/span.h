/* The span of some design columns, in the coordinates of covariance.h. It answers questions about a term of
 * many columns from the few others. Under an arrowhead each level is worked by itself, so the cost is that of
 * the border's columns alone. */
#ifndef FL_INFERENCE_SPAN_H
#define FL_INFERENCE_SPAN_H

#include "model/solution.h"

/* From so many columns on, a term is worked through the span of the others. */
enum { FL_MANY_COLUMNS = 100 };

typedef struct {
    fl_arena *arena;
    const fl_solution *solution;
    size_t rank;
    double log_volume; /* half the logarithm of the determinant of the columns' cross-products */
    /* Orthonormal vectors. Those of a level have a place for each of its columns, and the layout's depth. */
    fl_dd *level_vectors;
    size_t *level_ranks;
    fl_dd *vectors;
    size_t count, capacity;
    fl_dd *room, *former; /* scratch */
} fl_span;

/* A column that was dropped counts where the chosen ones do not include those that it depends on. */
fitline_status fl_span_create(fl_arena *arena, const fl_solution *solution, const bool *is_chosen,
                              const fitline_run *run, fl_span *span, fitline_error *error);

/* Of a column of the border. */
fitline_status fl_span_add(fl_span *span, size_t column, fitline_error *error);

/* Takes away a vector's part in the span. One thread at a time. */
void fl_project_off_span(const fl_span *span, fl_dd *vector);
/* The same, and returns the norm of that part. */
double fl_take_span(const fl_span *span, fl_dd *vector);

#endif
