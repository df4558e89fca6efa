/* The Frisch-Newton interior point method, with Mehrotra's corrector. The dual of least |u| + t'b, where
 * u = y - X b, is greatest y'd with X'd = t and each d between -1 and 1. With u = w - z, the method drives
 * (1 + d) z and (1 - d) w to zero together. */
#include "estimators/robust/robust.h"

enum { MOST_STEPS = 200, MANY_TIES = 100 };
/* A dual that is still half infeasible after so many steps has no solution. */
enum { STALLED_STEPS = 12 };
/* A gap that is only rounding; and how far inside its bounds the dual of a tied row stays, as 1 - d^2. */
static const double CLOSED_GAP = 1e-12, TIED_DUAL = 0.02;
static const double BOUNDARY_SHARE = 0.9999;

typedef struct {
    double *d, *z, *w, *dd, *dz, *dw;
    double *weights, *gradients; /* dd = weights (gradients - X step) */
    double *step;
    double dual_share, primal_share; /* of the steps, yet to be taken */
    double target;                   /* of each product */
    bool is_correcting;
} interior;

static void advance(const void *context, const fl_sweep_block *block) {
    const interior *s = context;
    const fl_dense_kernels *dense = block->sweep->engine->dense;
    size_t first = block->first, count = block->count;
    double *restrict d = s->d + first, *restrict z = s->z + first, *restrict w = s->w + first;
    double *restrict weights = s->weights + first, *restrict gradients = s->gradients + first;
    double *restrict right = fl_sweep_scratch(block, 0), *restrict gaps = fl_sweep_scratch(block, 1);
    dense->add_scaled(d, s->dual_share, s->dd + first, count);
    dense->add_scaled(z, s->primal_share, s->dz + first, count);
    dense->add_scaled(w, s->primal_share, s->dw + first, count);
    for (size_t i = 0; i < count; i++) {
        double low = 1 + d[i], high = 1 - d[i];
        weights[i] = low * high / (w[i] * low + z[i] * high);
        gradients[i] = w[i] - z[i];
        right[i] = weights[i] * gradients[i] + d[i];
        gaps[i] = low * z[i] + high * w[i];
    }
    for (size_t i = 0; i < count; i++) {
        block->sums->totals[0] += gaps[i];
        block->sums->totals[1] += fabs(gradients[i]);
        block->sums->totals[2] += 1 - d[i] * d[i] > TIED_DUAL;
    }
    fl_sweep_add_gradient(block, right);
    fl_sweep_add_gram(block, weights);
}

/* Leaves in dz and dw what the corrector adds to each. */
static void correct(const void *context, const fl_sweep_block *block) {
    const interior *s = context;
    size_t first = block->first;
    const double *restrict d = s->d + first, *restrict dd = s->dd + first,
                           *restrict weights = s->weights + first;
    double *restrict dz = s->dz + first, *restrict dw = s->dw + first,
                     *restrict gradients = s->gradients + first;
    double *restrict right = fl_sweep_scratch(block, 0), target = s->target;
    for (size_t i = 0; i < block->count; i++) {
        dz[i] = (target - dd[i] * dz[i]) / (1 + d[i]);
        dw[i] = (target + dd[i] * dw[i]) / (1 - d[i]);
        gradients[i] += dz[i] - dw[i];
        right[i] = weights[i] * gradients[i] + d[i];
    }
    fl_sweep_add_gradient(block, right);
}

/* The peaks are the reciprocals of the longest steps; the totals give the gap after any steps. */
static void follow(const void *context, const fl_sweep_block *block) {
    const interior *s = context;
    const fl_engine *engine = block->sweep->engine;
    size_t first = block->first, count = block->count;
    const double *restrict d = s->d + first, *restrict z = s->z + first, *restrict w = s->w + first;
    double *restrict dd = s->dd + first, *restrict dz = s->dz + first, *restrict dw = s->dw + first;
    double *restrict dual = fl_sweep_scratch(block, 0), *restrict primal = fl_sweep_scratch(block, 1);
    double kept = s->is_correcting, *totals = block->sums->totals, *peaks = block->sums->peaks;
    fl_copy(dd, s->gradients + first, count);
    fl_sweep_subtract_fit(block, s->step, dd);
    engine->dense->chain(dd, s->weights + first, block->padded, dd);
    for (size_t i = 0; i < count; i++) {
        double down = dd[i] / (1 + d[i]), up = dd[i] / (1 - d[i]);
        dz[i] = kept * dz[i] - z[i] * (1 + down);
        dw[i] = kept * dw[i] - w[i] * (1 - up);
        dual[i] = fl_larger(-down, up);
        primal[i] = fl_larger(fl_larger(-dz[i] / z[i], -dw[i] / w[i]), 0);
    }
    peaks[0] = fl_larger(peaks[0], engine->kernels->largest(dual, count));
    peaks[1] = fl_larger(peaks[1], engine->kernels->largest(primal, count));
    for (size_t i = 0; i < count && !s->is_correcting; i++) {
        totals[0] += dd[i] * (z[i] - w[i]);
        totals[1] += (1 + d[i]) * dz[i] + (1 - d[i]) * dw[i];
        totals[2] += dd[i] * (dz[i] - dw[i]);
    }
}

static fitline_status find_steps(fl_robust *fit, const fl_absolute_problem *problem, interior *s,
                                 fitline_error *error) {
    const fl_sweep_sums *sums = &fit->sweep.sums;
    fl_add_scaled(s->step, sums->vector, -1, problem->linear_term, fit->terms);
    fl_gram_factor_solve(&fit->bread, s->step);
    FL_TRY(fl_sweep_run(&fit->sweep, follow, s, false, error));
    s->dual_share = fmin(1, BOUNDARY_SHARE / sums->peaks[0]);
    s->primal_share = fmin(1, BOUNDARY_SHARE / sums->peaks[1]);
    return FITLINE_OK;
}

static fitline_status begin(fl_arena *arena, const fl_absolute_problem *problem, double start, interior *s,
                            fitline_error *error) {
    const fl_matrix *rows = &problem->rows;
    double **arrays[] = {&s->d, &s->z, &s->w, &s->dd, &s->dz, &s->dw, &s->weights, &s->gradients};
    fl_matrix all;
    s->step = fl_vector(arena, rows->columns - 1 + rows->levels);
    FL_TRY(fl_matrix_create(arena, rows->rows, FL_COUNT(arrays), &all, error));
    for (size_t i = 0; i < FL_COUNT(arrays); i++)
        *arrays[i] = fl_matrix_column(&all, i);
    double *u = s->gradients, typical = 0;
    fl_find_matrix_residuals(rows, problem->point, u);
    for (size_t i = 0; i < rows->rows; i++)
        typical += fabs(u[i]) / (double)rows->rows;
    for (size_t i = 0; i < rows->rows; i++) {
        s->d[i] = problem->duals ? problem->duals[i] : start;
        s->w[i] = fl_larger(u[i], 0) + typical / 2;
        s->z[i] = fl_larger(-u[i], 0) + typical / 2;
    }
    return FITLINE_OK;
}

static fitline_status iterate(fl_robust *fit, fl_absolute_problem *problem, interior *s, double tolerance,
                              bool *is_near, fitline_error *error) {
    const fl_sweep_sums *sums = &fit->sweep.sums;
    double infeasibility = 1; /* as a share of that at the start */
    *is_near = false;
    for (int steps = 0; steps < MOST_STEPS; steps++, fit->iterations++) {
        FL_TRY(fl_sweep_run(&fit->sweep, advance, s, true, error));
        double gap = sums->totals[0];
        double distance = gap == 0 ? 0 : fmax(gap / sums->totals[1], infeasibility);
        bool goes_on = problem->wants_vertex && sums->totals[2] > (double)(2 * fit->terms + MANY_TIES);
        *is_near |= distance <= tolerance && isfinite(gap);
        problem->is_at_minimum = goes_on && distance <= CLOSED_GAP && isfinite(gap);
        bool has_stalled = problem->may_be_unbounded && steps >= STALLED_STEPS && infeasibility > 0.5;
        if ((*is_near && !goes_on) || problem->is_at_minimum || has_stalled || !isfinite(gap))
            break;
        fl_gram_factor_update(&fit->bread, &fit->sweep);
        s->is_correcting = false;
        FL_TRY(find_steps(fit, problem, s, error));
        double left = gap + s->dual_share * sums->totals[0] +
                      s->primal_share * (sums->totals[1] + s->dual_share * sums->totals[2]);
        s->target = pow(fmax(left, 0) / gap, 3) * gap / (2 * (double)problem->rows.rows);
        s->is_correcting = true;
        FL_TRY(fl_sweep_run(&fit->sweep, correct, s, false, error));
        FL_TRY(find_steps(fit, problem, s, error));
        if (!fl_all_finite(s->step, fit->terms))
            break;
        fl_add_scaled(problem->point, problem->point, s->primal_share, s->step, fit->terms);
        infeasibility *= 1 - s->dual_share;
    }
    return FITLINE_OK;
}

fitline_status fl_approach(fl_robust *fit, fl_absolute_problem *problem, double start, double tolerance,
                           bool *is_near, fitline_error *error) {
    fl_arena arena = {0};
    interior s = {0};
    fit->sweep.matrix = &problem->rows;
    fitline_status status = begin(&arena, problem, start, &s, error);
    if (status == FITLINE_OK)
        status = iterate(fit, problem, &s, tolerance, is_near, error);
    if (status == FITLINE_OK && problem->duals)
        fl_copy(problem->duals, s.d, problem->rows.rows);
    fit->sweep.matrix = &fit->rows;
    fl_arena_free(&arena);
    return status;
}
