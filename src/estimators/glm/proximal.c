#include "estimators/glm/proximal.h"

#include "estimators/glm/likelihood/unfold.h"
#include "estimators/glm/maximum.h"
#include "linalg/rank.h"
#include "platform/resources.h"

enum { MOST_ROUNDS = 400, OVERFLOW_CUT = 8, FEWEST_LOOSE_ROWS = 1 << 14 };
/* Of a step, as in newton.h. Along a path the coefficients only draw it and choose lambda; few rows make more
 * digits cheap. */
static const double FINAL_TOLERANCE = 1e-11, SMALL_PATH_TOLERANCE = 1e-7, PATH_TOLERANCE = 1e-4;
/* A step that keeps more than this share of the last one asks for fresh information. */
static const double SLOW_RATE = 0.2;
static const double SHORTEST_LENGTH = 0x1p-60, OBJECTIVE_NOISE = 1e-12, NOISE_SIZE = 1e-8;
/* A variance below these shares of the mean square is what rounded sums, or exact ones, leave of a constant.
 */
static const double ROUNDED_VARIANCE_NOISE = 1e-13, EXACT_VARIANCE_NOISE = 1e-27;

static size_t count_intercepts(const fl_proximal *p) {
    return p->likelihood.source->has_intercept ? p->likelihood.predictors : 0;
}

/* Only the differences of a multinomial's intercepts matter, so the first stays at 0. */
static size_t first_intercept(const fl_proximal *p) {
    return p->likelihood.predictors > 1;
}

static void set_trial(const fl_proximal *p, size_t place, const fl_proximal_copy *c, double length) {
    double *trial = p->trials.hi + place * fl_point_size(&p->likelihood);
    for (size_t j = 0; j < p->size; j++)
        trial[fl_place_of(&p->likelihood, j)] = c->point[j] + length * c->step[j];
}

static void unfold(const fl_proximal *p, const fl_glm_sums *sums) {
    fl_clear(p->matrix.hi, p->size * p->size);
    fl_clear(p->matrix.lo, p->size * p->size);
    fl_unfold_information(&p->likelihood, sums->information, NULL, p->matrix, p->size);
}

/* `sums` and `squares` are of the copy's rows. */
static void keep_deviations(const fl_proximal *p, fl_proximal_copy *c, fl_dd weight, fl_dd_array sums,
                            fl_dd_array squares, bool is_standardized) {
    const fl_likelihood *l = &p->likelihood;
    double noise = l->is_exact ? EXACT_VARIANCE_NOISE : ROUNDED_VARIANCE_NOISE;
    for (size_t j = 0; j < p->size; j++) {
        size_t column = j % l->columns;
        fl_dd mean = fl_dd_divide(fl_dd_get(sums, column), weight);
        fl_dd mean_square = fl_dd_divide(fl_dd_get(squares, column), weight);
        double variance = fl_dd_add_product(mean_square, fl_dd_negate(mean), mean).hi;
        double deviation = sqrt(fmax(variance, 0));
        bool varies = variance > noise * mean_square.hi && (column > 0 || !l->source->has_intercept) &&
                      fl_is_independent(deviation, 0, fabs(l->centres[column] * l->scales[column] + mean.hi));
        c->problem.deviations[j] = varies ? deviation : 0;
        c->problem.penalty_factors[j] = varies && !is_standardized ? l->scales[column] / deviation : 1;
    }
}

static fitline_status find_deviations(fl_arena *arena, fl_proximal *p, bool is_standardized,
                                      fitline_error *error) {
    const fl_likelihood *l = &p->likelihood;
    fl_glm_sums first, second;
    FL_TRY(fl_likelihood_pass(arena, l, &(fl_glm_pass){.kind = FL_SURVEY, .folds = p->folds}, &first, error));
    FL_TRY(
        fl_likelihood_pass(arena, l, &(fl_glm_pass){.kind = FL_SQUARES, .folds = p->folds}, &second, error));
    for (size_t copy = 0; copy <= p->folds; copy++) {
        p->copies[copy].weight = first.weights.hi[copy];
        if (!(p->copies[copy].weight > 0))
            return fl_fail(error, FITLINE_BAD_DATA, "cross-validation needs rows in two folds or more");
        keep_deviations(p, &p->copies[copy], fl_dd_get(first.weights, copy),
                        fl_dd_from(first.gradient, copy * l->stride),
                        fl_dd_from(second.gradient, copy * l->stride), is_standardized);
    }
    return FITLINE_OK;
}

/* Gaussian elimination of the intercepts, and then standard units. */
static void build_gram(const fl_proximal *p, fl_proximal_copy *c) {
    const fl_dense_kernels *dense = p->likelihood.engine->dense;
    size_t size = p->size, columns = p->likelihood.columns;
    double *matrix = p->matrix.hi;
    fl_square_mirror(matrix, size, size);
    fl_scale(matrix, 1 / c->weight, size * size);
    for (size_t k = first_intercept(p); k < count_intercepts(p); k++) {
        double *row = c->pivot_rows + k * size;
        fl_copy(row, matrix + k * columns * size, size);
        for (size_t i = 0; i < size && row[k * columns] > 0; i++)
            dense->add_scaled(matrix + i * size, -row[i] / row[k * columns], row, size);
    }
    fl_problem *problem = &c->problem;
    for (size_t j = 0; j < size; j++)
        p->reduced[j] =
            problem->deviations[j] > 0 && matrix[j * (size + 1)] > 0 ? 1 / problem->deviations[j] : 0;
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < size; j++)
            problem->gram.hi[i * problem->stride + j] = matrix[i * size + j] * p->reduced[i] * p->reduced[j];
        problem->norms[i] = sqrt(problem->gram.hi[i * (problem->stride + 1)]);
    }
    c->net.factored_l2 = NAN;
}

static fitline_status sum_information(const fl_proximal *p, size_t copy, fitline_error *error) {
    fl_proximal_copy *c = &p->copies[copy];
    fl_arena arena = {0};
    fl_glm_sums sums;
    set_trial(p, copy, c, 0);
    fl_glm_pass pass = {.kind = FL_FITTED,
                        .point = fl_dd_from(p->trials, copy * fl_point_size(&p->likelihood)),
                        .information_step = 1,
                        .is_observed = p->likelihood.link < FL_LOG,
                        .left_out_fold = copy};
    fitline_status status = fl_likelihood_pass(&arena, &p->likelihood, &pass, &sums, error);
    if (status == FITLINE_OK) {
        unfold(p, &sums);
        build_gram(p, c);
        c->unit = sums.totals.hi[FL_UNIT_INFORMATION] / c->weight;
        c->is_stale = false;
    }
    fl_arena_free(&arena);
    return status;
}

/* The quadratic about the point: its linear term, and where the solver starts. */
static void build_step(const fl_proximal *p, fl_proximal_copy *c) {
    const fl_dense_kernels *dense = p->likelihood.engine->dense;
    fl_problem *problem = &c->problem;
    size_t size = p->size, columns = p->likelihood.columns;
    fl_copy(p->reduced, c->gradient, size);
    for (size_t k = first_intercept(p); k < count_intercepts(p); k++) {
        const double *row = c->pivot_rows + k * size;
        c->step[k * columns] = p->reduced[k * columns];
        if (row[k * columns] > 0)
            dense->add_scaled(p->reduced, -c->step[k * columns] / row[k * columns], row, size);
    }
    for (size_t j = 0; j < size; j++)
        c->net.point[j] = problem->norms[j] > 0 ? c->point[j] * problem->deviations[j] : 0;
    for (size_t j = 0; j < size; j++)
        problem->linear_term.hi[j] =
            problem->norms[j] > 0 ? p->reduced[j] / problem->deviations[j] +
                                        dense->dot(problem->gram.hi + j * problem->stride, c->net.point, size)
                                  : 0;
    problem->squares = c->unit + fabs(fl_dot(c->net.point, problem->linear_term.hi, size));
    fl_net_forget_gram(&c->net);
}

static fitline_status solve_step(const fl_proximal *p, fl_proximal_copy *c, fitline_error *error) {
    const fl_dense_kernels *dense = p->likelihood.engine->dense;
    const fl_problem *problem = &c->problem;
    size_t size = p->size, columns = p->likelihood.columns;
    build_step(p, c);
    FL_TRY(fl_net_solve(&c->net, p->lambda, false, error));
    double squares = 0, *moves = p->reduced;
    for (size_t j = 0; j < size; j++) {
        moves[j] = c->net.point[j] - c->point[j] * problem->deviations[j];
        if (j % columns > 0 || count_intercepts(p) == 0)
            c->step[j] = (c->net.point[j] == 0 ? 0 : c->net.point[j] / problem->deviations[j]) - c->point[j];
    }
    for (size_t j = 0; j < size; j++)
        if (moves[j] != 0)
            squares += moves[j] * (dense->dot(problem->gram.hi + j * problem->stride, moves, size) +
                                   fl_net_l2(&c->net, j) * moves[j]);
    /* Each intercept's place holds its reduced gradient until its turn comes. */
    for (size_t k = count_intercepts(p); k-- > first_intercept(p);) {
        const double *row = c->pivot_rows + k * size;
        double pivot = row[k * columns], slope = c->step[k * columns], others = 0;
        for (size_t j = 0; j < size; j++)
            others += j % columns > 0 || j > k * columns ? row[j] * c->step[j] : 0;
        c->step[k * columns] = pivot > 0 ? (slope - others) / pivot : 0;
        squares += pivot > 0 ? slope * slope / pivot : 0;
    }
    c->size = sqrt(fmax(squares, 0) / c->unit);
    c->length = 1;
    return FITLINE_OK;
}

static double objective(const fl_proximal *p, const fl_proximal_copy *c, double deviance, double length) {
    double penalty = 0;
    for (size_t j = 0; j < p->size; j++) {
        double b =
            (c->point[j] + length * c->step[j]) * c->problem.deviations[j] * c->problem.penalty_factors[j];
        penalty += p->l1_ratio * fabs(b) + (1 - p->l1_ratio) * b * b / 2;
    }
    return deviance / (2 * c->weight) + p->lambda * penalty;
}

static void accept(const fl_proximal *p, size_t copy, const fl_glm_sums *sums) {
    fl_proximal_copy *c = &p->copies[copy];
    const double *gradient = sums->gradient.hi + copy * fl_point_size(&p->likelihood);
    fl_add_scaled(c->point, c->point, c->length, c->step, p->size);
    for (size_t j = 0; j < p->size; j++)
        c->gradient[j] = gradient[fl_place_of(&p->likelihood, j)] / c->weight;
    c->deviance = sums->deviances.hi[copy];
    double tested = p->copies->weight - c->weight;
    c->held_out_deviance = tested > 0 ? sums->tested_deviances.hi[copy] / tested : NAN;
}

static fitline_status try_steps(fl_arena *arena, fl_proximal *p, fl_glm_sums *sums, fitline_error *error) {
    for (size_t copy = 0; copy <= p->folds; copy++)
        set_trial(p, copy, &p->copies[copy], p->copies[copy].length);
    p->iterations++;
    fl_glm_pass pass = {.kind = FL_FITTED, .point = p->trials, .folds = p->folds};
    return fl_likelihood_pass(arena, &p->likelihood, &pass, sums, error);
}

static fitline_status plan_step(fl_proximal *p, size_t copy, double former_size, double tolerance,
                                fitline_error *error) {
    fl_proximal_copy *c = &p->copies[copy];
    if (!c->is_stale)
        FL_TRY(solve_step(p, c, error));
    if (c->is_stale || (c->size > tolerance && c->size > SLOW_RATE * former_size)) {
        FL_TRY(sum_information(p, copy, error));
        FL_TRY(solve_step(p, c, error));
    }
    c->is_done = c->size <= tolerance || (c->size <= NOISE_SIZE && c->size >= former_size);
    c->length = c->is_done ? 0 : 1;
    return FITLINE_OK;
}

static fitline_status take_round(fl_arena *arena, fl_proximal *p, double tolerance, fitline_error *error) {
    fl_glm_sums sums;
    FL_TRY(try_steps(arena, p, &sums, error));
    for (size_t copy = 0; copy <= p->folds; copy++) {
        fl_proximal_copy *c = &p->copies[copy];
        if (c->is_done)
            continue;
        double before = objective(p, c, c->deviance, 0),
               after = objective(p, c, sums.deviances.hi[copy], c->length);
        if (after <= before + OBJECTIVE_NOISE * (before + c->unit)) {
            accept(p, copy, &sums);
            FL_TRY(plan_step(p, copy, c->size, tolerance, error));
            continue;
        }
        c->length /= isfinite(after) ? 2 : OVERFLOW_CUT;
        c->is_stale = true;
        c->is_done = c->length < SHORTEST_LENGTH;
        p->converged &= !c->is_done;
    }
    return FITLINE_OK;
}

static bool is_done(const fl_proximal *p) {
    for (size_t copy = 0; copy <= p->folds; copy++)
        if (!p->copies[copy].is_done)
            return false;
    return true;
}

fitline_status fl_proximal_solve(fl_proximal *p, double lambda, bool is_final, fitline_error *error) {
    double tolerance = p->likelihood.source->rows < FEWEST_LOOSE_ROWS ? SMALL_PATH_TOLERANCE : PATH_TOLERANCE;
    tolerance = is_final ? FINAL_TOLERANCE : tolerance;
    p->lambda = lambda;
    for (size_t copy = 0; copy <= p->folds; copy++)
        FL_TRY(plan_step(p, copy, INFINITY, tolerance, error));
    for (int round = 0; round < MOST_ROUNDS && !is_done(p); round++) {
        fl_arena arena = {0};
        fitline_status status = take_round(&arena, p, tolerance, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    p->converged &= is_done(p);
    /* The last step is too small to need a pass, but may be what makes a coefficient exactly 0. */
    if (is_final && p->converged)
        fl_add_scaled(p->copies->point, p->copies->point, 1, p->copies->step, p->size);
    return FITLINE_OK;
}

/* Finds the gradients and the deviances where the copies are. */
static fitline_status stand(fl_proximal *p, fitline_error *error) {
    fl_arena arena = {0};
    fl_glm_sums sums;
    for (size_t copy = 0; copy <= p->folds; copy++) {
        p->copies[copy].length = 0;
        p->copies[copy].is_stale = true;
    }
    fitline_status status = try_steps(&arena, p, &sums, error);
    for (size_t copy = 0; copy <= p->folds && status == FITLINE_OK; copy++)
        accept(p, copy, &sums);
    fl_arena_free(&arena);
    return status;
}

fitline_status fl_proximal_return_to(fl_proximal *p, const double *point, fitline_error *error) {
    p->folds = 0;
    fl_copy(p->copies->point, point, p->size);
    return stand(p, error);
}

static fitline_status create_copy(fl_arena *arena, const fl_proximal *p, fl_proximal_copy *c,
                                  fitline_error *error) {
    c->problem = fl_problem_create(arena, &(fl_problem_source){.size = p->size});
    c->problem.unit = 1;
    c->problem.stride = fl_matrix_stride(p->size);
    c->problem.gram.hi = fl_vector(arena, p->size * c->problem.stride);
    c->problem.gram.lo = c->problem.gram.hi; /* never read, as no step is asked to be precise */
    c->pivot_rows = fl_vector(arena, count_intercepts(p) * p->size);
    c->point = fl_vector(arena, p->size);
    c->step = fl_vector(arena, p->size);
    c->gradient = fl_vector(arena, p->size);
    FL_TRY(fl_arena_status(arena, error));
    return fl_net_create(arena, p->likelihood.engine, &c->problem, p->l1_ratio, &c->net, error);
}

static fitline_status start_at_intercepts(fl_arena *arena, fl_proximal *p, fitline_error *error) {
    bool *is_omitted = FL_NEW(arena, bool, p->size);
    FL_TRY(fl_arena_status(arena, error));
    memset(is_omitted, true, p->size * sizeof *is_omitted);
    for (size_t k = first_intercept(p); k < count_intercepts(p); k++)
        is_omitted[k * p->likelihood.columns] = false;
    fl_maximum *null;
    FL_TRY(fl_maximize(&p->likelihood, is_omitted, &null, error));
    bool is_separated = null->likelihood.separator.hi != NULL;
    for (size_t i = 0; i < (p->folds + 1) * p->size; i++)
        p->copies[i / p->size].point[i % p->size] = null->point.hi[fl_place_of(&p->likelihood, i % p->size)];
    fl_owner_destroy(null);
    if (is_separated)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "the response is the same in every row, which is separation that no penalty on slopes mends");
    FL_TRY(stand(p, error));
    FL_TRY(sum_information(p, 0, error));
    build_step(p, p->copies);
    return FITLINE_OK;
}

fitline_status fl_proximal_create(fl_arena *arena, const fl_likelihood *likelihood, double l1_ratio,
                                  bool is_standardized, size_t folds, fl_proximal **out,
                                  fitline_error *error) {
    size_t size = likelihood->predictors * likelihood->columns;
    FL_TRY(fl_check_memory((double)(folds + 3) * (double)size * (double)size * sizeof(fl_dd), "this model",
                           error));
    fl_proximal *p = *out = FL_NEW(arena, fl_proximal, 1);
    if (!p)
        return fl_no_memory(error);
    *p = (fl_proximal){.likelihood = *likelihood,
                       .l1_ratio = l1_ratio,
                       .size = size,
                       .folds = folds,
                       .copies = FL_NEW(arena, fl_proximal_copy, folds + 1),
                       .trials = fl_dd_array_create(arena, (folds + 1) * fl_point_size(likelihood)),
                       .matrix = fl_dd_array_create(arena, size * size),
                       .reduced = fl_vector(arena, size),
                       .converged = true};
    FL_TRY(fl_arena_status(arena, error));
    p->likelihood.is_exact = !likelihood->source->has_intercept; /* with which the columns would be centred */
    for (size_t copy = 0; copy <= folds; copy++)
        FL_TRY(create_copy(arena, p, &p->copies[copy], error));
    FL_TRY(find_deviations(arena, p, is_standardized, error));
    p->likelihood.is_exact = false;
    return start_at_intercepts(arena, p, error);
}

void fl_proximal_restate(const fl_proximal *p, const double *point, size_t predictor,
                         fl_dd_array coefficients) {
    size_t columns = p->likelihood.columns;
    fl_copy(coefficients.hi, point + predictor * columns, columns);
    fl_clear(coefficients.lo, columns);
    fl_restate(&p->likelihood, coefficients, columns);
}

fitline_status fl_proximal_measure(fl_arena *arena, fl_proximal *p, fl_glm_sums *sums, fitline_error *error) {
    set_trial(p, 0, p->copies, 0);
    fl_glm_pass pass = {.kind = FL_FITTED, .point = p->trials, .wants_statistics = true};
    return fl_likelihood_pass(arena, &p->likelihood, &pass, sums, error);
}
