/* A coefficient is zero if its column's gradient, the weighted mean of x g, is below alpha, where g is the
 * slope of each row's loss. A bound on g rules some columns out at once. If many are left, the interior point
 * method finds g for a set of them, which those with too steep a gradient then join. */
#include "estimators/robust/candidates.h"

#include <stdlib.h>

#include "estimators/robust/robust.h"
#include "linalg/order.h"

enum { FEWEST_ENTRANTS = 32, ROWS_PER_COLUMN = 4, SHEDDING_ROUNDS = 10, MOST_UNNARROWED = 2048 };
static const double GAP = 1e-8, PROVEN_GAP = 1e-6, PROVEN_GRADIENT = 1e-3;
/* Of a column's spread. The method squares it, so a smaller alpha leaves few digits in the gradients. */
static const double LEAST_SHARP_ALPHA = 1e-6;
/* Gradients, as shares of alpha. */
static const double ENTERING = 1 + 1e-6, STAYING = 0.9, ACTIVE = 0.99;

typedef struct {
    fl_candidates *c;
    const fl_engine *engine;
    double *shares, *centres;   /* of the weight; of the columns and then y */
    double *slopes, *gradients; /* for each row, times its share; for each column */
    double *scratch;
    bool *is_chosen;
    size_t chosen;
} search;

static double mean_distance(const search *s, const double *column, double *centre) {
    size_t rows = s->c->x.rows;
    *centre = s->c->has_intercept ? s->engine->dense->dot(column, s->shares, rows) : 0;
    for (size_t i = 0; i < rows; i++)
        s->scratch[i] = fabs(column[i] - *centre);
    return s->engine->dense->dot(s->scratch, s->shares, rows);
}

static void place_column(const search *s, const double *column, double centre, double spread, double *out) {
    for (size_t i = 0; i < s->c->x.rows; i++)
        out[i] = (column[i] - centre) / spread * s->shares[i];
}

/* Twice the objective, with a row for each penalty. */
static fitline_status build_problem(const search *s, fl_arena *arena, fl_absolute_problem *problem,
                                    fitline_error *error) {
    const fl_candidates *c = s->c;
    size_t rows = c->x.rows, terms = c->has_intercept + s->chosen;
    *problem = (fl_absolute_problem){.linear_term = fl_vector(arena, terms),
                                     .point = fl_vector(arena, terms),
                                     .duals = fl_vector(arena, rows + s->chosen)};
    FL_TRY(fl_matrix_create(arena, rows + s->chosen, terms + 1, &problem->rows, error));
    if (c->has_intercept)
        fl_copy(problem->rows.cells, s->shares, rows);
    for (size_t k = 0, place = 0; k < c->count; k++) {
        size_t j = c->columns[k];
        if (!s->is_chosen[j])
            continue;
        double *column = fl_matrix_column(&problem->rows, c->has_intercept + place);
        place_column(s, fl_matrix_column(&c->x, j), s->centres[j], c->spreads[j], column);
        column[rows + place++] = 2 * c->alpha / c->spreads[j];
    }
    double centre, spread = mean_distance(s, c->y, &centre);
    place_column(s, c->y, centre, fl_unit_near(spread), fl_matrix_column(&problem->rows, terms));
    for (size_t i = 0; i < rows; i++)
        problem->duals[i] = 1 - 2 * c->tau;
    for (size_t t = 0; t < terms; t++)
        for (size_t i = 0; i < rows; i++)
            problem->linear_term[t] += (1 - 2 * c->tau) * fl_matrix_column(&problem->rows, t)[i];
    return FITLINE_OK;
}

/* Rounding can mislead the method's own account of its gap, so it is found afresh. Overwrites the response.
 */
static bool has_small_gap(const fl_absolute_problem *problem) {
    const fl_matrix *rows = &problem->rows;
    size_t terms = rows->columns - 1;
    double *residuals = fl_matrix_column(rows, terms), sum = 0;
    fl_find_matrix_residuals(rows, problem->point, residuals);
    for (size_t i = 0; i < rows->rows; i++)
        sum += fabs(residuals[i]);
    return sum - fl_dot(residuals, problem->duals, rows->rows) <= PROVEN_GAP * sum;
}

static fitline_status find_gradients(search *s, fl_arena *arena, bool *is_near, fitline_error *error) {
    fl_candidates *c = s->c;
    fl_absolute_problem problem;
    FL_TRY(build_problem(s, arena, &problem, error));
    size_t rows = c->x.rows, terms = problem.rows.columns - 1;
    fl_robust fit = {.terms = terms, .bread = fl_gram_factor_create(arena, s->engine, terms, 0)};
    FL_TRY(fl_sweep_create(arena, s->engine, &problem.rows, terms, FL_ROBUST_SCRATCH, &fit.sweep, error));
    FL_TRY(fl_approach(&fit, &problem, 0, GAP, is_near, error));
    c->iterations += fit.iterations;
    *is_near &= has_small_gap(&problem);
    for (size_t i = 0; i < rows; i++)
        s->slopes[i] = s->shares[i] * (problem.duals[i] + 2 * c->tau - 1) / 2;
    const double *own = problem.duals + rows; /* a penalty's row has its column's gradient, to more digits */
    for (size_t k = 0; k < c->count; k++) {
        size_t j = c->columns[k];
        s->engine->kernels->shift(fl_matrix_column(&c->x, j), rows, 1, s->centres[j], s->scratch, NULL);
        s->gradients[j] = fabs(s->engine->dense->dot(s->scratch, s->slopes, rows)) / c->alpha;
        if (s->is_chosen[j]) {
            *is_near &= fabs(s->gradients[j] - fabs(*own)) <= PROVEN_GRADIENT;
            s->gradients[j] = fabs(*own++);
        }
    }
    return FITLINE_OK;
}

/* Returns whether any column entered. */
static bool exchange(search *s, bool may_shed) {
    const fl_candidates *c = s->c;
    size_t eager = 0, most = fl_max(FEWEST_ENTRANTS, s->chosen / 2);
    for (size_t k = 0; k < c->count; k++)
        if (!s->is_chosen[c->columns[k]] && s->gradients[c->columns[k]] > ENTERING)
            s->scratch[eager++] = s->gradients[c->columns[k]];
    if (eager == 0)
        return false;
    qsort(s->scratch, eager, sizeof *s->scratch, fl_falling);
    double least = s->scratch[fl_min(eager, most) - 1];
    s->chosen = 0;
    for (size_t k = 0; k < c->count; k++) {
        size_t j = c->columns[k];
        s->is_chosen[j] =
            s->gradients[j] >= least || (s->is_chosen[j] && !(may_shed && s->gradients[j] < STAYING));
        s->chosen += s->is_chosen[j];
    }
    return true;
}

/* If the method fails to come near, every candidate stays, unless they are too many. */
static fitline_status narrow(search *s, fitline_error *error) {
    fl_candidates *c = s->c;
    for (int round = 0; round == 0 || exchange(s, round < SHEDDING_ROUNDS); round++) {
        fl_arena arena = {0};
        bool is_near = false;
        fitline_status status = find_gradients(s, &arena, &is_near, error);
        fl_arena_free(&arena);
        if (status != FITLINE_OK || (!is_near && c->count <= MOST_UNNARROWED))
            return status;
        c->is_unproven = !is_near;
        if (c->is_unproven && round >= 2 * SHEDDING_ROUNDS)
            break;
    }
    size_t count = 0;
    for (size_t k = 0; k < c->count; k++)
        if (s->is_chosen[c->columns[k]] && (c->is_unproven || s->gradients[c->columns[k]] > ACTIVE))
            c->columns[count++] = c->columns[k];
    c->count = count;
    return FITLINE_OK;
}

fitline_status fl_find_candidates(fl_arena *arena, const fl_engine *engine, fl_candidates *c,
                                  fitline_error *error) {
    size_t rows = c->x.rows, size = c->x.columns;
    search s = {.c = c,
                .engine = engine,
                .shares = fl_vector(arena, rows),
                .centres = fl_vector(arena, size),
                .slopes = fl_vector(arena, rows),
                .gradients = fl_vector(arena, size),
                .scratch = fl_vector(arena, fl_max(c->x.stride, size)),
                .is_chosen = FL_NEW(arena, bool, size)};
    c->spreads = fl_vector(arena, size);
    c->columns = FL_NEW(arena, size_t, size);
    FL_TRY(fl_arena_status(arena, error));
    c->weight = engine->kernels->sum_present(c->weights, rows);
    fl_add_scaled(s.shares, s.shares, 1 / c->weight, c->weights, rows);
    /* g lies between tau - 1 and tau. An intercept makes it sum to 0, so only half that range counts. */
    double steepest = c->has_intercept ? 0.5 : fl_larger(c->tau, 1 - c->tau);
    for (size_t j = 0; j < size; j++) {
        c->spreads[j] = mean_distance(&s, fl_matrix_column(&c->x, j), &s.centres[j]);
        if (steepest * c->spreads[j] > c->alpha)
            c->columns[c->count++] = j;
    }
    bool are_many = c->count > 2 * (size_t)FEWEST_ENTRANTS && c->count * ROWS_PER_COLUMN > rows;
    bool is_sharp = c->alpha > LEAST_SHARP_ALPHA * fl_largest(c->spreads, size);
    return are_many && (is_sharp || (c->count > MOST_UNNARROWED && c->alpha > 0)) ? narrow(&s, error)
                                                                                  : FITLINE_OK;
}
