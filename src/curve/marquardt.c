/* Levenberg-Marquardt on exact cross-products. A long step can carry a parameter to where it no longer
 * matters, and which steps are long depends on their measure, so a search that ends badly is tried again
 * under another. */
#include "curve/curve.h"
#include "linalg/cholesky.h"

enum { MOST_STEPS = 3000, PATIENT_STEPS = 50 };
/* What a Gauss-Newton step may still gain at the end, as a share of the squares: aimed at, and accepted. */
static const double AIMED_GAIN = 1e-22, ACCEPTED_GAIN = 1e-12;
static const double LEAST_PIVOT = 1e-24, MOST_DAMPING = 1e30;

typedef enum { BY_PARAMETERS, BY_LARGEST_SLOPES } measure;

static const struct {
    measure kind;
    double damping;
} attempts[] = {
    {BY_LARGEST_SLOPES, 1}, {BY_PARAMETERS, 1e-2}, {BY_LARGEST_SLOPES, 1e-3}, {BY_PARAMETERS, 1e2}};

typedef struct {
    double *point;
    fl_dd_array gram;
    double squares, gain; /* `gain` is what a Gauss-Newton step would take off */
} state;

typedef struct {
    fl_curve_rows *rows;
    size_t size, stride;
    fl_cholesky cholesky;
    state now, trial;
    const state *factored;
    double *metric, *step;
    size_t rank;
} search;

static double gram_at(const search *s, const state *at, size_t i, size_t j) {
    return at->gram.hi[i * s->stride + j];
}

static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    search *s = context;
    bool is_kept = j < s->size && left_over.hi > LEAST_PIVOT * gram_at(s, s->factored, j, j) + 0x1p-900;
    s->rank += is_kept;
    for (size_t k = 0; j == s->size && k < j; k++)
        s->step[k] = -combination.hi[k];
    return is_kept;
}

/* Sets the step and the rank, and gives the fall in the squares that the linear model predicts. */
static fitline_status find_step(search *s, const state *at, double damping, double *gain,
                                fitline_error *error) {
    fl_cholesky *c = &s->cholesky;
    fl_dd_array matrices[] = {c->gram, c->inverse};
    for (size_t i = 0; i < FL_COUNT(matrices); i++) {
        fl_clear(matrices[i].hi, c->size * c->stride);
        fl_clear(matrices[i].lo, c->size * c->stride);
    }
    for (size_t i = 0; i <= s->size; i++)
        for (size_t j = i; j <= s->size; j++)
            fl_dd_set(c->gram, i * c->stride + j,
                      fl_dd_add(fl_dd_get(at->gram, i * s->stride + j),
                                fl_dd_of(i == j ? damping * s->metric[i] : 0)));
    s->factored = at;
    s->rank = 0;
    FL_TRY(fl_cholesky_run(c, error));
    *gain = 0;
    for (size_t i = 0; i < s->size; i++) {
        double along = c->gram.hi[i * c->stride + s->size];
        *gain += along * along + damping * s->metric[i] * s->step[i] * s->step[i];
    }
    return FITLINE_OK;
}

static fitline_status evaluate(search *s, state *at, fitline_error *error) {
    FL_TRY(fl_curve_evaluate(s->rows, at->point, error));
    const fl_dd_array sums = s->rows->sweep.sums.gram;
    fl_copy(at->gram.hi, sums.hi, (s->size + 1) * s->stride);
    fl_copy(at->gram.lo, sums.lo, (s->size + 1) * s->stride);
    at->squares = gram_at(s, at, s->size, s->size);
    for (size_t j = 0; j <= s->size; j++)
        if (!isfinite(gram_at(s, at, j, j)))
            at->squares = INFINITY;
    at->gain = INFINITY;
    return isfinite(at->squares) ? find_step(s, at, 0, &at->gain, error) : FITLINE_OK;
}

static double own_size(const search *s, size_t j) {
    return fabs(s->now.point[j]) / s->rows->scales[j];
}

/* The norm of what rounding the response and the parameters leaves in the residuals. */
static double noise_of(const search *s) {
    double size = sqrt((double)s->rows->rows.rows);
    for (size_t j = 0; j < s->size; j++)
        size += own_size(s, j) * sqrt(gram_at(s, &s->now, j, j));
    return 0x1p-52 * size;
}

static void update_metric(search *s, measure kind) {
    for (size_t j = 0; j < s->size; j++) {
        double size = fmax(own_size(s, j), 1e-3);
        s->metric[j] = kind == BY_PARAMETERS ? s->now.squares / (size * size)
                                             : fmax(s->metric[j], gram_at(s, &s->now, j, j));
    }
}

/* Where the least squares lie at infinity, the steps go on for ever and gain nothing that the data could
 * notice: far less than one row's share of the squares. */
static bool has_stalled(const search *s, const state *earlier) {
    double share = s->now.squares / (double)s->rows->rows.rows;
    return earlier->squares - s->now.squares < 1e-5 * share && s->now.gain > earlier->gain / 2;
}

static fitline_status descend(search *s, measure kind, double damping, int64_t *iterations,
                              fitline_error *error) {
    double growth = 2;
    state earlier = s->now;
    fl_clear(s->metric, s->size);
    for (int steps = 0; steps < MOST_STEPS && damping < MOST_DAMPING; steps++, ++*iterations) {
        double noise = noise_of(s), blur = 16 * noise * (sqrt(s->now.squares) + noise), predicted;
        if (s->now.gain <= AIMED_GAIN * s->now.squares)
            break;
        if (steps % PATIENT_STEPS == PATIENT_STEPS - 1) {
            if (has_stalled(s, &earlier))
                break;
            earlier = s->now;
        }
        /* Where rounding hides the fall in the squares, the fall in the gain shows progress. */
        bool is_blurred = s->now.gain <= blur;
        update_metric(s, kind);
        FL_TRY(find_step(s, &s->now, is_blurred ? 0 : damping, &predicted, error));
        for (size_t j = 0; j < s->size; j++)
            s->trial.point[j] = s->now.point[j] + s->step[j] * s->rows->scales[j];
        FL_TRY(evaluate(s, &s->trial, error));
        double fall = s->now.squares - s->trial.squares, ratio = fall / predicted;
        if (is_blurred && !(fall >= -blur && s->trial.gain < 0.9 * s->now.gain))
            break;
        if (is_blurred || ratio > 1e-4) {
            state former = s->now;
            s->now = s->trial;
            s->trial = former;
            damping = fmax(damping * fmax(fabs(ratio - 1) < 0.02 ? 0.03 : 1.0 / 3,
                                          1 - pow(2 * ratio - 1, 3) - (ratio > 0.98)),
                           1e-40);
            growth = 2;
        } else {
            damping *= growth;
            growth *= 2;
        }
    }
    return FITLINE_OK;
}

static bool has_converged(const search *s) {
    double noise = noise_of(s);
    for (size_t j = 0; j < s->size; j++)
        if (gram_at(s, &s->now, j, j) <= 0x1p-900 && s->now.squares > noise * noise)
            return false;
    return s->now.gain <= ACCEPTED_GAIN * s->now.squares + 256 * noise * noise;
}

static fitline_status keep(search *s, fl_curve_fit *fit, fitline_error *error) {
    const fl_cholesky *c = &s->cholesky;
    FL_TRY(find_step(s, &s->now, 0, &s->now.gain, error));
    fl_copy(fit->point, s->now.point, s->size);
    fit->squares = s->now.squares;
    fit->rank = s->rank;
    fit->converged = has_converged(s);
    for (size_t k = 0; k < s->size; k++) {
        double norm = 0;
        for (size_t j = k; j < s->size; j++)
            norm = hypot(norm, c->inverse.hi[j * c->stride + k]);
        fit->unit_errors[k] = s->rank == s->size ? norm * s->rows->scales[k] : NAN;
    }
    return FITLINE_OK;
}

static state create_state(fl_arena *arena, const search *s) {
    return (state){.point = fl_vector(arena, s->size),
                   .gram = fl_dd_array_create(arena, (s->size + 1) * s->stride)};
}

fitline_status fl_curve_minimize(fl_arena *arena, fl_curve_rows *rows, fl_curve_fit *fit,
                                 fitline_error *error) {
    search s = {.rows = rows,
                .size = rows->size,
                .stride = rows->sweep.stride,
                .metric = fl_vector(arena, rows->size + 1),
                .step = fl_vector(arena, rows->size)};
    s.now = create_state(arena, &s);
    s.trial = create_state(arena, &s);
    s.cholesky = (fl_cholesky){.is_exact = true,
                               .keeps = keeps,
                               .context = &s,
                               .kernels = rows->engine->kernels,
                               .run = &rows->engine->run};
    const double *start = fl_duplicate(arena, fit->point, s.size);
    FL_TRY(fl_cholesky_init(&s.cholesky, s.size + 1, arena, arena, error));
    bool is_warm = fit->converged;
    fit->squares = INFINITY;
    fit->converged = false;
    for (size_t i = 0; i < FL_COUNT(attempts) && !(fit->converged && fit->rank == s.size); i++) {
        fl_copy(s.now.point, start, s.size);
        FL_TRY(evaluate(&s, &s.now, error));
        if (!isfinite(s.now.squares))
            break;
        FL_TRY(descend(&s, attempts[i].kind, is_warm && i == 0 ? 1e-9 : attempts[i].damping, &fit->iterations,
                       error));
        if (s.now.squares < fit->squares * (has_converged(&s) && !fit->converged ? 1 + 1e-9 : 1 - 1e-9))
            FL_TRY(keep(&s, fit, error));
    }
    return FITLINE_OK;
}
