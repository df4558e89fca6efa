/* Twice the check loss is |u| + (2 tau - 1) u. A row whose residual is sure of its sign adds only a linear
 * term, so just the rows near the fit need be solved for (Portnoy and Koenker). A sample tells which those
 * are; the interior point method comes close; a walk along edges ends on the exact vertex; and the signs of
 * all the other rows are then checked. */
#include "base/random.h"
#include "linalg/order.h"

#include "estimators/robust/robust.h"

enum { FEWEST_SAMPLED = 2000, VERTEX_ROWS_PER_TERM = 40, MOST_REPAIRS = 8 };
static const double SAMPLE_GAP = 1e-3, NEAR_GAP = 1e-6, SIGN_ROUNDING = 0x1p-48;
static const double WARM_SHARE = 0.999;
/* A longer row weighs too much to leave to chance, so every sample has it, at its share. */
static const double LONG_ROW = 0.2;

typedef struct {
    fl_robust *fit;
    double *lengths; /* of the rows; a fitted value is in doubt in proportion */
    int8_t *sides;   /* the sign that a row's residual is taken to have; 0 for a row that is solved for */
    size_t *listed;
    double *linear_term, *trial, *ratios;
} search;

static void measure_rows(const void *context, const fl_sweep_block *block) {
    double *restrict lengths = ((const search *)context)->lengths + block->first;
    const fl_matrix *rows = block->sweep->matrix;
    for (size_t j = 0; j < block->sweep->terms + (rows->levels > 0); j++) {
        const double *restrict column = j < block->sweep->terms
                                            ? fl_sweep_column(block, j)
                                            : fl_matrix_level_entries(rows) + block->first;
        for (size_t i = 0; i < block->count; i++)
            lengths[i] += column[i] * column[i];
    }
    for (size_t i = 0; i < block->count; i++) {
        lengths[i] = sqrt(lengths[i]) + 0x1p-500;
    }
}

/* Sets the ratios at the trial point, and counts the rows that are on the wrong side of it. */
static void find_ratios(const void *context, const fl_sweep_block *block) {
    const search *s = context;
    size_t terms = block->sweep->terms, wrong = 0;
    double *restrict ratios = s->ratios + block->first;
    const int8_t *sides = s->sides + block->first;
    fl_copy(ratios, fl_sweep_column(block, terms), block->count);
    fl_sweep_subtract_fit(block, s->trial, ratios);
    block->sweep->engine->dense->divide(ratios, s->lengths + block->first, block->padded, ratios);
    double rounding = SIGN_ROUNDING * sqrt(fl_dot(s->trial, s->trial, s->fit->terms));
    for (size_t i = 0; i < block->count; i++)
        wrong += !(sides[i] * ratios[i] >= -rounding);
    block->sums->totals[0] += (double)wrong;
}

static void sum_linear_term(const void *context, const fl_sweep_block *block) {
    const search *s = context;
    double *slopes = fl_sweep_scratch(block, 0), level = 1 - 2 * s->fit->tau;
    const int8_t *sides = s->sides + block->first;
    for (size_t i = 0; i < block->count; i++)
        slopes[i] = level - sides[i];
    fl_sweep_add_gradient(block, slopes);
}

static void sum_sample(const void *context, const fl_sweep_block *block) {
    double *slopes = fl_sweep_scratch(block, 0);
    fl_fill(slopes, 1 - 2 * ((const fl_robust *)context)->tau, block->count);
    fl_sweep_add_gradient(block, slopes);
}

/* Solves for about `wanted` rows from here on: those nearest the point. */
static fitline_status choose_sides(search *s, double wanted, fitline_error *error) {
    fl_robust *fit = s->fit;
    size_t count = fit->rows.rows;
    fl_copy(s->trial, fit->point, fit->terms);
    FL_TRY(fl_sweep_run(&fit->sweep, find_ratios, s, false, error));
    double share = wanted / (double)count;
    double reach = share < 1 ? fl_quantile_of(s->ratios, count, true, share, fit->scratch) : INFINITY;
    const double *restrict ratios = s->ratios;
    int8_t *restrict sides = s->sides;
    for (size_t i = 0; i < count; i++)
        sides[i] = (int8_t)((ratios[i] > reach) - (ratios[i] < -reach));
    return FITLINE_OK;
}

static fitline_status narrow(search *s, fl_arena *arena, fl_absolute_problem *problem, fitline_error *error) {
    fl_robust *fit = s->fit;
    size_t count = 0;
    for (size_t i = 0; i < fit->rows.rows; i++) {
        s->listed[count] = i;
        count += s->sides[i] == 0;
    }
    FL_TRY(fl_sweep_run(&fit->sweep, sum_linear_term, s, false, error));
    fl_copy(s->linear_term, fit->sweep.sums.vector, fit->terms);
    fl_copy(s->trial, fit->point, fit->terms);
    *problem = (fl_absolute_problem){.linear_term = s->linear_term, .point = s->trial};
    return fl_matrix_take(arena, &fit->rows, s->listed, count, &problem->rows, error);
}

static fitline_status approach_sample(search *s, fl_arena *arena, size_t wanted, fitline_error *error) {
    fl_robust *fit = s->fit;
    fl_random random = {.purpose = FL_FOR_SHUFFLES};
    size_t step = fit->rows.rows / wanted, count = fit->rows.rows / step;
    for (size_t i = 0; i < count; i++)
        s->listed[i] = i * step + fl_random_below(&random, step);
    size_t drawn = 0;
    for (size_t i = 0; i < count; i++)
        if (s->lengths[s->listed[i]] <= LONG_ROW)
            s->listed[drawn++] = s->listed[i];
    count = drawn;
    for (size_t i = 0; i < fit->rows.rows; i++)
        if (s->lengths[i] > LONG_ROW)
            s->listed[count++] = i;
    fl_absolute_problem problem = {.linear_term = s->linear_term, .point = fit->point};
    FL_TRY(fl_matrix_take(arena, &fit->rows, s->listed, count, &problem.rows, error));
    const fl_matrix *rows = &problem.rows;
    for (size_t j = 0; j < rows->columns; j++)
        fl_scale(fl_matrix_column(rows, j) + drawn, 1 / (double)step, count - drawn);
    if (rows->levels)
        fl_scale(fl_matrix_level_entries(rows) + drawn, 1 / (double)step, count - drawn);
    fit->sweep.matrix = rows;
    fitline_status status = fl_sweep_run(&fit->sweep, sum_sample, fit, false, error);
    fit->sweep.matrix = &fit->rows;
    FL_TRY(status);
    fl_copy(s->linear_term, fit->sweep.sums.vector, fit->terms);
    bool is_near;
    return fl_approach(fit, &problem, 1 - 2 * fit->tau, SAMPLE_GAP, &is_near, error);
}

/* Takes the vertex if all the other rows are on their sides of it, and else counts those that are not. */
static fitline_status try_vertex(search *s, fl_arena *arena, const fl_absolute_problem *problem,
                                 double *wrong, fitline_error *error) {
    fl_robust *fit = s->fit;
    bool is_solved = false;
    fit->iterations++;
    *wrong = INFINITY;
    if (problem->rows.rows >= fit->terms)
        FL_TRY((fit->rows.levels ? fl_walk_with_levels : fl_walk_to_vertex)(arena, fit->engine, problem,
                                                                            &is_solved, error));
    if (!is_solved)
        return FITLINE_OK;
    FL_TRY(fl_sweep_run(&fit->sweep, find_ratios, s, false, error));
    *wrong = fit->sweep.sums.totals[0];
    fit->converged = *wrong == 0;
    if (fit->converged)
        fl_copy(fit->point, s->trial, fit->terms);
    return FITLINE_OK;
}

/* Equal duals are feasible, and so is their mixture with earlier ones, which they draw away from the bounds.
 */
static double *starting_duals(const fl_robust *fit) {
    double equal = 1 - 2 * fit->tau;
    for (size_t i = 0; i < fit->rows.rows; i++)
        fit->duals[i] = fit->has_duals ? equal + WARM_SHARE * (fit->duals[i] - equal) : equal;
    return fit->duals;
}

static fitline_status approach_band(search *s, fl_arena *arena, size_t wanted, bool *is_near,
                                    fitline_error *error) {
    fl_robust *fit = s->fit;
    bool is_whole = fit->has_duals || 4 * wanted > fit->rows.rows;
    fl_absolute_problem problem;
    if (!is_whole)
        FL_TRY(approach_sample(s, arena, wanted, error));
    FL_TRY(choose_sides(s, is_whole ? INFINITY : (double)wanted, error));
    FL_TRY(narrow(s, arena, &problem, error));
    if (is_whole && fit->duals)
        problem.duals = starting_duals(fit);
    problem.wants_vertex = true;
    problem.may_be_unbounded = !is_whole;
    FL_TRY(fl_approach(fit, &problem, is_whole ? 1 - 2 * fit->tau : 0, NEAR_GAP, is_near, error));
    *is_near |= is_whole;
    if (*is_near)
        fl_copy(fit->point, s->trial, fit->terms);
    if (!problem.is_at_minimum)
        return FITLINE_OK;
    fit->has_duals = problem.duals != NULL;
    problem.duals = NULL; /* those of a vertex lie on their bounds */
    double wrong;
    FL_TRY(try_vertex(s, arena, &problem, &wrong, error));
    *is_near = fit->converged || is_whole;
    return FITLINE_OK;
}

static fitline_status walk_band(search *s, fl_arena *arena, double *wrong, fitline_error *error) {
    fl_absolute_problem problem;
    FL_TRY(narrow(s, arena, &problem, error));
    return try_vertex(s, arena, &problem, wrong, error);
}

/* Rows that turn out to be on the wrong side join those that are solved for, if they are few. */
static fitline_status find_vertex(search *s, double wanted, fitline_error *error) {
    fl_robust *fit = s->fit;
    FL_TRY(choose_sides(s, wanted, error));
    for (int repairs = 0; repairs < MOST_REPAIRS; repairs++) {
        fl_arena arena = {0};
        double wrong = INFINITY;
        fitline_status status = walk_band(s, &arena, &wrong, error);
        fl_arena_free(&arena);
        FL_TRY(status);
        if (wrong == 0 || wrong > wanted)
            break;
        for (size_t i = 0; i < fit->rows.rows; i++)
            if (s->sides[i] * s->ratios[i] < 0)
                s->sides[i] = 0;
    }
    return FITLINE_OK;
}

fitline_status fl_solve_quantile(fl_robust *fit, fitline_error *error) {
    size_t count = fit->rows.rows, terms = fit->terms;
    search s = {.fit = fit,
                .lengths = fl_vector(fit->arena, fit->rows.stride),
                .sides = FL_NEW(fit->arena, int8_t, count),
                .listed = fl_arena_scratch(fit->arena, count + 1, sizeof(size_t)),
                .linear_term = fl_vector(fit->arena, terms),
                .trial = fl_vector(fit->arena, terms),
                .ratios = fit->residuals};
    FL_TRY(fl_arena_status(fit->arena, error));
    FL_TRY(fl_sweep_run(&fit->sweep, measure_rows, &s, false, error));
    fit->converged = terms == 0 || fit->engine->kernels->largest(
                                       fl_matrix_column(&fit->rows, fit->sweep.terms), count) == 0;
    bool is_near = fit->converged;
    size_t sampled = fl_max(FEWEST_SAMPLED, (size_t)(0.8 * pow((double)(count * terms), 2.0 / 3)));
    for (; !is_near; sampled *= 3) {
        fl_arena arena = {0};
        fitline_status status = approach_band(&s, &arena, sampled, &is_near, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    size_t wanted = fl_min(VERTEX_ROWS_PER_TERM * (terms + 10), count / 2 + 1);
    for (; !fit->converged && wanted < 4 * count; wanted *= 4)
        FL_TRY(find_vertex(&s, (double)wanted, error));
    FL_TRY(fl_robust_residuals(fit, error));
    return fl_judge_quantile(fit, error);
}
