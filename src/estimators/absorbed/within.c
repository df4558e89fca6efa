/* The within estimator: least squares on the cross-products of the columns less their effects.
 *
 * An error e in a column's effects, as a share of what the other columns leave of it, changes robust errors
 * by about e and the slopes by e^2. So the effects are found to a tolerance, the fit shows whether that was
 * enough, and if not they are refined as far as double-double allows. */
#include "absorb/between.h"
#include "base/vectors.h"
#include "estimators/absorbed/absorber.h"
#include "estimators/least_squares/solve.h"

static const double FIRST_TOLERANCE = 1e-10, TOLERATED_ERROR = 1e-6;
/* Few cells cost so little that they get nearly all the digits of a double. */
static const double FINE_TOLERANCE = 1e-14;
enum { FEW_CELLS = 1 << 16 };
/* By how much the other columns may magnify the tolerance before the effects are refined. */
static const double TOLERATED_GROWTH = 30;
/* Of the null vector, whose entries are of size 1, as a norm over rows whose weights sum to about 1. */
static const double NULL_TOLERANCE = 1e-11;

typedef struct {
    fl_absorber *absorber;
    fl_arena *arena;
    double tolerance;
    bool is_final;
} within;

static void set_tolerances(const within *w, const fl_working *working, const double *spreads,
                           const double *norms) {
    const fl_absorber *a = w->absorber;
    const fl_projection *p = &a->projection;
    int exponent = (working->sums->weight_exponent + a->sums.weight_exponent) / 2;
    for (size_t j = 1; j < working->column_count; j++) {
        size_t slot = p->effects.slots[j];
        p->tolerances[slot] = ldexp(w->tolerance * spreads[j], working->exponents[j] + exponent);
        p->norms[slot] = ldexp(norms[j], working->exponents[j] + exponent);
    }
    size_t null_slot = fl_null_slot(&p->effects);
    p->norms[null_slot] = ldexp(norms[0], working->exponents[0] + exponent);
    /* It does not depend on the weights, so what a family's early steps gain on it is kept. */
    p->tolerances[null_slot] = (w->is_final ? NULL_TOLERANCE : w->tolerance) * p->norms[null_slot];
}

static fitline_status subtract(void *context, const fl_working *working, const double *spreads,
                               const double *norms, fl_dd_array gram, size_t stride, fitline_error *error) {
    within *w = context;
    fl_absorber *a = w->absorber;
    size_t first = a->design.column_count, responses = working->column_count - first;
    fl_dd *totals = FL_NEW(&a->arena, fl_dd, responses);
    FL_TRY(fl_arena_status(&a->arena, error));
    if (a->graph->factor_count > 1)
        set_tolerances(w, working, spreads, norms);
    FL_TRY(fl_project(&a->projection, error));
    for (size_t r = 0; r < responses; r++)
        totals[r] = fl_dd_get(gram, (first + r) * (stride + 1));
    FL_TRY(fl_subtract_between(&a->projection, a->sums.weight_exponent, working, gram, stride, error));
    for (size_t r = 0, j = first; r < responses; r++, j++) {
        double norm = fl_dd_sqrt(fl_dd_subtract(totals[r], fl_dd_get(gram, j * (stride + 1)))).hi;
        a->between_norms[r] = ldexp(norm, working->exponents[j] + working->sums->weight_exponent / 2);
    }
    return FITLINE_OK;
}

/* The error in the effects of a combination of design columns. */
static double error_of(const fl_absorber *a, const double *combination, size_t count) {
    double sum = 0;
    for (size_t k = 1; k < count; k++)
        sum += fabs(combination[k]) * a->projection.errors[a->projection.effects.slots[k]];
    return sum;
}

/* The largest error in a whitened column or in the residuals, as a share of it. */
static double largest_error(const fl_absorber *a, const fl_solution *solution) {
    size_t count = solution->column_count;
    double largest = 0;
    for (size_t j = 1; j < count; j++)
        if (!solution->is_dropped[j])
            largest = fmax(largest, error_of(a, solution->inverse_factor.hi + j * solution->stride, j + 1));
    for (size_t r = 0; r < solution->response_count; r++) {
        const fl_response_fit *fit = &solution->responses[r];
        double own = a->projection.errors[a->projection.effects.slots[count + r]];
        if (fit->residual_norm > 0)
            largest = fmax(largest, (own + error_of(a, fit->coefficients.hi, count)) / fit->residual_norm);
    }
    return ldexp(largest, -a->sums.weight_exponent / 2);
}

/* The solver saw each column less its effects, plus its overall mean. */
static void drop_intercept(const fl_absorber *a, fl_solution *solution) {
    solution->is_dropped[0] = true;
    for (size_t j = 0; j < solution->column_count; j++)
        fl_dd_set(solution->inverse_factor, j * solution->stride, fl_dd_of(j == 0));
    for (size_t r = 0; r < solution->response_count; r++) {
        fl_response_fit *fit = &solution->responses[r];
        size_t cleared = fit->explained_norm > 0 ? 1 : solution->column_count;
        fl_clear(fit->coefficients.hi, cleared);
        fl_clear(fit->coefficients.lo, cleared);
        fit->between_norm = a->between_norms[r];
        fit->explained_norm = hypot(fit->explained_norm, fit->between_norm);
    }
}

static fitline_status solve(within *w, const fl_sums *moments, fl_solution *solution, fl_warnings *warnings,
                            fitline_error *error) {
    *warnings = (fl_warnings){.arena = &w->absorber->arena};
    fl_absorbing absorbing = {w, subtract};
    return fl_solve_within(w->arena, moments, &absorbing, w->absorber->sums.run, solution, warnings, error);
}

fitline_status fl_absorber_solve(fl_absorber *a, const fl_sums *moments, double tolerance, fl_arena *arena,
                                 fl_solution *solution, fl_warnings *warnings, fitline_error *error) {
    double usual = a->graph->cells.count < FEW_CELLS ? FINE_TOLERANCE : FIRST_TOLERANCE;
    within w = {a, arena, tolerance > 0 ? tolerance : usual, tolerance == 0};
    fl_level_table *table = &a->sums.table;
    if (table->slot_count < table->column_count)
        FL_TRY(fl_level_table_set_entries(arena, table, a->sums.sparse, a->sums.sparse_count, error));
    fl_warnings own;
    FL_TRY(solve(&w, moments, solution, &own, error));
    bool is_iterative = a->graph->factor_count > 1;
    double wanted = TOLERATED_GROWTH * w.tolerance;
    bool doubts_rank = a->projection.is_rounded && fl_count_kept(solution) < solution->column_count;
    if (is_iterative && a->projection.is_solved && (doubts_rank || largest_error(a, solution) > wanted)) {
        w.tolerance = 0;
        FL_TRY(solve(&w, moments, solution, &own, error));
    }
    a->is_converged = !is_iterative || largest_error(a, solution) <= TOLERATED_ERROR;
    drop_intercept(a, solution);
    if (warnings)
        fl_warnings_add_all(warnings, &own);
    return arena->failed || a->arena.failed ? fl_no_memory(error) : FITLINE_OK;
}
