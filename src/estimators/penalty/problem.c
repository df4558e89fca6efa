#include "estimators/penalty/problem.h"

#include "linalg/rank.h"

fl_problem fl_problem_create(fl_arena *arena, const fl_problem_source *source) {
    size_t size = source->size;
    return (fl_problem){.size = size,
                        .is_positive = source->is_positive,
                        .most_rounds = source->most_rounds,
                        .pulls = fl_dd_array_create(arena, size + FL_MAX_LANES),
                        .norms = fl_vector(arena, size),
                        .charges = fl_vector(arena, size),
                        .centres = FL_NEW(arena, fl_dd, size + 1),
                        .spreads = fl_vector(arena, size)};
}

void fl_problem_describe(fl_problem *problem, const fl_problem_source *source, size_t column, fl_dd mean,
                         double spread, double size) {
    if (source->fits_constants && !source->has_intercept) {
        spread = hypot(spread, mean.hi);
        mean = fl_dd_of(0);
    }
    bool varies = fl_is_independent(spread, size, fabs(mean.hi));
    problem->centres[column] = source->has_intercept ? mean : fl_dd_of(0);
    problem->spreads[column] = varies ? spread : 0;
    problem->charges[column] = varies && !source->is_standardized ? 1 / spread : 1;
    if (varies)
        problem->norms[column] = source->has_intercept ? 1 : hypot(1, mean.hi / spread);
}

double fl_problem_steepest(const fl_problem *problem) {
    double largest = 0;
    for (size_t j = 0; j < problem->size; j++) {
        double pull = problem->is_positive ? problem->pulls.hi[j] : fabs(problem->pulls.hi[j]);
        largest = fl_larger(largest, pull / problem->charges[j] * problem->unit);
    }
    return largest;
}

fl_dd fl_problem_restate(const fl_problem *problem, const double *point, double *coefficients) {
    fl_dd intercept = problem->centres[problem->size];
    for (size_t j = 0; j < problem->size; j++) {
        coefficients[j] = point[j] == 0 ? 0 : point[j] / problem->spreads[j] * problem->unit;
        if (point[j] != 0)
            intercept = fl_dd_add_product(intercept, fl_dd_of(-coefficients[j]), problem->centres[j]);
    }
    return intercept;
}

void fl_problem_residuals(const fl_problem *problem, const fl_engine *engine, const double *point,
                          double *out) {
    fl_copy(out, problem->y, problem->x.rows);
    for (size_t j = 0; j < problem->size; j++)
        if (point[j] != 0)
            engine->dense->add_scaled(out, -point[j], fl_matrix_column(&problem->x, j), problem->x.rows);
}
