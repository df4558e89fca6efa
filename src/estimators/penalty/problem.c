#include "estimators/penalty/problem.h"

#include "linalg/rank.h"

fl_problem fl_problem_create(fl_arena *arena, const fl_problem_source *source) {
    size_t size = source->size;
    double *norms = fl_vector(arena, size);
    return (fl_problem){.size = size,
                        .is_positive = source->is_positive,
                        .most_rounds = source->most_rounds,
                        .linear_term = fl_dd_array_create(arena, size + FL_MAX_LANES),
                        .norms = norms,
                        .sizes = norms,
                        .penalty_factors = fl_vector(arena, size),
                        .centres = FL_NEW(arena, fl_dd, size + 1),
                        .deviations = fl_vector(arena, size)};
}

fl_quantised fl_quantised_create(fl_arena *arena, size_t rows, size_t columns) {
    size_t length = fl_round_up(rows, FL_QUANTISED_LANES);
    return (fl_quantised){fl_arena_scratch(arena, columns, length * sizeof(int16_t)),
                          fl_vector(arena, columns), length};
}

void fl_quantise(const fl_engine *engine, const double *values, size_t rows, const fl_quantised *out,
                 size_t column) {
    double step = out->steps[column] = engine->kernels->largest(values, rows) / FL_QUANTISED_LARGEST;
    int16_t *cells = fl_quantised_column(out, column);
    engine->dense->quantise(values, rows, step > 0 ? 1 / step : 0, cells);
    memset(cells + rows, 0, (out->length - rows) * sizeof *cells);
}

void fl_problem_describe(fl_problem *problem, const fl_problem_source *source, size_t column, fl_dd mean,
                         double deviation, double size) {
    if (source->fits_constants && !source->has_intercept) {
        deviation = hypot(deviation, mean.hi);
        mean = fl_dd_of(0);
    }
    bool varies = fl_is_independent(deviation, size, fabs(mean.hi));
    problem->centres[column] = source->has_intercept ? mean : fl_dd_of(0);
    problem->deviations[column] = varies ? deviation : 0;
    problem->penalty_factors[column] = varies && !source->is_standardized ? 1 / deviation : 1;
    if (varies)
        problem->norms[column] = source->has_intercept ? 1 : hypot(1, mean.hi / deviation);
}

double fl_problem_lambda_max(const fl_problem *problem) {
    double largest = 0;
    for (size_t j = 0; j < problem->size; j++) {
        double slope = problem->is_positive ? problem->linear_term.hi[j] : fabs(problem->linear_term.hi[j]);
        largest = fl_larger(largest, slope / problem->penalty_factors[j] * problem->unit);
    }
    return largest;
}

fl_dd fl_problem_restate(const fl_problem *problem, const double *point, double *coefficients) {
    fl_dd intercept = problem->centres[problem->size];
    for (size_t j = 0; j < problem->size; j++) {
        coefficients[j] = point[j] == 0 ? 0 : point[j] / problem->deviations[j] * problem->unit;
        if (point[j] != 0)
            intercept = fl_dd_add_product(intercept, fl_dd_of(-coefficients[j]), problem->centres[j]);
    }
    return intercept;
}

void fl_problem_residuals(const fl_problem *problem, const fl_engine *engine, const double *point,
                          double *out) {
    fl_copy(out, problem->y, problem->x.rows);
    fl_matrix x = fl_matrix_part(&problem->x, 0, problem->size);
    fl_subtract_fit(engine, &x, point, out);
}
