#include "penalty/problem.h"

fl_problem fl_problem_create(fl_arena *arena, size_t size) {
    return (fl_problem){.size = size,
                        .pulls = fl_dd_array_create(arena, size + FL_MAX_LANES),
                        .norms = fl_vector(arena, size),
                        .charges = fl_vector(arena, size),
                        .centres = FL_NEW(arena, fl_dd, size + 1),
                        .spreads = fl_vector(arena, size)};
}

void fl_problem_describe(fl_problem *problem, const fl_problem_source *source, size_t column, fl_dd mean,
                         double spread, double noise) {
    bool varies = spread > noise + 0x1p-52 * fabs(mean.hi);
    problem->centres[column] = source->has_intercept ? mean : fl_dd_of(0);
    problem->spreads[column] = varies ? spread : 0;
    problem->charges[column] = varies && !source->is_standardized ? 1 / spread : 1;
    if (varies)
        problem->norms[column] = source->has_intercept ? 1 : hypot(1, mean.hi / spread);
}

void fl_problem_residuals(const fl_problem *problem, const fl_engine *engine, const double *point,
                          double *out) {
    fl_copy(out, problem->y, problem->x.rows);
    for (size_t j = 0; j < problem->size; j++)
        if (point[j] != 0)
            engine->dense->add_scaled(out, -point[j], fl_matrix_column(&problem->x, j), problem->x.rows);
}
