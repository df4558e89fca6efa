/* What a model with instruments keeps of its first stages: one for each instrumented column that is kept. */
#ifndef FL_MODEL_FIRST_STAGE_H
#define FL_MODEL_FIRST_STAGE_H

#include "base/dd.h"

/* Rows of combinations are of the design's columns and the instruments', with a zero after the last. */
typedef struct {
    size_t count;
    size_t rank, excluded; /* of all the instruments, and of those that are not terms too */
    size_t controls;       /* how many columns the fitted values add to the terms, in Wu and Hausman's test */
    fl_dd_array whitening; /* gives an orthonormal basis of the instruments, the excluded ones last */
    fl_dd_array coefficients; /* for each stage: gives its fitted values less its column */
    double *coordinates;      /* for each stage: of its column along the excluded instruments */
    double *residual_norms;
    fitline_first_stage *tests;
} fl_first_stage;

/* All zeros, for a design of `width` columns. A failure is recorded in the arena. */
static inline void fl_first_stage_init(fl_arena *arena, size_t width, size_t rank, size_t excluded,
                                       size_t count, fl_first_stage *stage) {
    *stage = (fl_first_stage){.count = count,
                              .rank = rank,
                              .excluded = excluded,
                              .whitening = fl_dd_array_create(arena, rank * (width + 1)),
                              .coefficients = fl_dd_array_create(arena, count * (width + 1)),
                              .coordinates = FL_NEW(arena, double, count *excluded),
                              .residual_norms = FL_NEW(arena, double, count),
                              .tests = FL_NEW(arena, fitline_first_stage, count)};
}

#endif
