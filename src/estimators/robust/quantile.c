/* Twice the check loss is |u| + (2 tau - 1) u. A row whose residual is sure of its sign adds only a linear
 * term, so just the rows near the fit need be solved for (Portnoy and Koenker). A sample tells which those
 * are; the interior point method comes close; a walk along edges ends on the exact corner; and the signs of
 * all the other rows are then checked. */
#include "base/random.h"
#include "linalg/order.h"

#include "estimators/robust/robust.h"

enum { FEWEST_SAMPLED = 2000, CORNER_ROWS_PER_TERM = 40, MOST_REPAIRS = 8 };
static const double SAMPLE_GAP = 1e-3, NEAR_GAP = 1e-6, SIGN_ROUNDING = 0x1p-48;
/* A longer row weighs too much to leave to chance, so every sample has it, at its share. */
static const double LONG_ROW = 0.2;

typedef struct {
    fl_robust *fit;
    double *lengths; /* of the rows; a fitted value is in doubt in proportion */
    int8_t *sides;   /* the sign that a row's residual is taken to have; 0 for a row that is solved for */
    size_t *listed;
    double *tilt, *trial, *ratios;
} search;

static void measure_rows(const void *context, const fl_sweep_block *block) {
    double *restrict lengths = ((const search *)context)->lengths + block->first;
    for (size_t j = 0; j < block->sweep->terms; j++) {
        const double *restrict column = fl_sweep_column(block, j);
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
    double rounding = SIGN_ROUNDING * sqrt(fl_dot(s->trial, s->trial, terms));
    for (size_t i = 0; i < block->count; i++)
        wrong += !(sides[i] * ratios[i] >= -rounding);
    block->sums->totals[0] += (double)wrong;
}

static void sum_tilt(const void *context, const fl_sweep_block *block) {
    const search *s = context;
    double *slopes = fl_sweep_scratch(block, 0), level = 1 - 2 * s->fit->tau;
    const int8_t *sides = s->sides + block->first;
    for (size_t i = 0; i < block->count; i++)
        slopes[i] = level - sides[i];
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

static fitline_status narrow(search *s, fl_arena *arena, fl_tilted *problem, fitline_error *error) {
    fl_robust *fit = s->fit;
    size_t count = 0;
    for (size_t i = 0; i < fit->rows.rows; i++) {
        s->listed[count] = i;
        count += s->sides[i] == 0;
    }
    FL_TRY(fl_sweep_run(&fit->sweep, sum_tilt, s, false, error));
    fl_copy(s->tilt, fit->sweep.sums.vector, fit->terms);
    fl_copy(s->trial, fit->point, fit->terms);
    *problem = (fl_tilted){.tilt = s->tilt, .point = s->trial};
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
    fl_tilted problem = {.tilt = s->tilt, .point = fit->point};
    FL_TRY(fl_matrix_take(arena, &fit->rows, s->listed, count, &problem.rows, error));
    for (size_t j = 0; j <= fit->terms; j++)
        fl_scale(fl_matrix_column(&problem.rows, j) + drawn, 1 / (double)step, count - drawn);
    for (size_t j = 0; j < fit->terms; j++) {
        const double *column = fl_matrix_column(&problem.rows, j);
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += column[i];
        s->tilt[j] = (1 - 2 * fit->tau) * sum;
    }
    bool is_near;
    return fl_approach(fit, &problem, 1 - 2 * fit->tau, SAMPLE_GAP, &is_near, error);
}

static fitline_status approach_band(search *s, fl_arena *arena, size_t wanted, bool *is_near,
                                    fitline_error *error) {
    fl_robust *fit = s->fit;
    bool is_whole = 4 * wanted > fit->rows.rows;
    fl_tilted problem;
    if (!is_whole)
        FL_TRY(approach_sample(s, arena, wanted, error));
    FL_TRY(choose_sides(s, is_whole ? INFINITY : (double)wanted, error));
    FL_TRY(narrow(s, arena, &problem, error));
    FL_TRY(fl_approach(fit, &problem, is_whole ? 1 - 2 * fit->tau : 0, NEAR_GAP, is_near, error));
    *is_near |= is_whole;
    if (*is_near)
        fl_copy(fit->point, s->trial, fit->terms);
    return FITLINE_OK;
}

static fitline_status walk_band(search *s, fl_arena *arena, bool *is_solved, fitline_error *error) {
    fl_robust *fit = s->fit;
    fl_tilted problem;
    FL_TRY(narrow(s, arena, &problem, error));
    fit->iterations++;
    return problem.rows.rows < fit->terms ? FITLINE_OK
                                          : fl_walk_to_corner(arena, fit->engine, &problem, is_solved, error);
}

/* Rows that turn out to be on the wrong side join those that are solved for, if they are few. */
static fitline_status find_corner(search *s, double wanted, fitline_error *error) {
    fl_robust *fit = s->fit;
    FL_TRY(choose_sides(s, wanted, error));
    for (int repairs = 0; repairs < MOST_REPAIRS; repairs++) {
        fl_arena arena = {0};
        bool is_solved = false;
        fitline_status status = walk_band(s, &arena, &is_solved, error);
        fl_arena_free(&arena);
        if (status != FITLINE_OK || !is_solved)
            return status;
        FL_TRY(fl_sweep_run(&fit->sweep, find_ratios, s, false, error));
        double wrong = fit->sweep.sums.totals[0];
        if ((fit->converged = wrong == 0))
            fl_copy(fit->point, s->trial, fit->terms);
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
                .tilt = fl_vector(fit->arena, terms),
                .trial = fl_vector(fit->arena, terms),
                .ratios = fit->residuals};
    FL_TRY(fl_arena_status(fit->arena, error));
    FL_TRY(fl_sweep_run(&fit->sweep, measure_rows, &s, false, error));
    fit->converged =
        terms == 0 || fit->engine->kernels->largest(fl_matrix_column(&fit->rows, terms), count) == 0;
    bool is_near = fit->converged;
    size_t sampled = fl_max(FEWEST_SAMPLED, (size_t)(0.8 * pow((double)(count * terms), 2.0 / 3)));
    for (; !is_near; sampled *= 3) {
        fl_arena arena = {0};
        fitline_status status = approach_band(&s, &arena, sampled, &is_near, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    size_t wanted = fl_min(CORNER_ROWS_PER_TERM * (terms + 10), count / 2 + 1);
    for (; !fit->converged && wanted < 4 * count; wanted *= 4)
        FL_TRY(find_corner(&s, (double)wanted, error));
    FL_TRY(fl_robust_residuals(fit, error));
    return fl_judge_quantile(fit, error);
}
