/* A long step can carry a parameter to where it no longer
 * matters, and which steps are long depends on their measure, so a search that ends badly is tried again
 * under another. */
#include "estimators/curve/marquardt.h"

#include <float.h>

#include "linalg/cholesky.h"

/* MOST_STEPS is a last resort: a narrow curved valley, such as that of NIST's MGH10, takes hundreds.
 * A stall is judged over STALL_STEPS, long enough for the damping to recover from a run of refusals. */
enum { MOST_STEPS = 3000, STALL_STEPS = 50 };

/* Bounds on the decrement, as a share of the squares. Its root is Bates and Watts's relative offset, so the
 * aim leaves 1e-11 of the residuals' norm to gain, and 1e-6, a tenth of what nls asks, is accepted. A
 * candidate start needs only to be ranked. */
static const double AIMED_DECREMENT = 1e-22, ACCEPTED_DECREMENT = 1e-12, ROUGH_DECREMENT = 1e-8;
/* As a share of the diagonal: the column then differs from those before it by 1e-12, some thousands of
 * roundings of the Jacobian. */
static const double LEAST_PIVOT = 1e-24;
/* Below this the low word of a double-double sum underflows, and the column counts as zero. */
static const double LEAST_SQUARE = 0x1p-900;
/* Past the first no step changes a parameter; the second is lost in a double-double, yet can grow again. */
static const double MOST_DAMPING = 1e30, LEAST_DAMPING = 1e-40;
/* Near the minimum the Gauss-Newton step is right. From a screened start it is roughly so. */
static const double WARM_DAMPING = 1e-9, PROJECTED_DAMPING = 1e-2;
/* MINPACK's bound on the gain ratio: a step is taken if it gives this share of the predicted fall. */
static const double LEAST_GAIN_RATIO = 1e-4;
/* A gain ratio this near 1 shows that the linear model holds, so the damping falls thirtyfold, not by 3. */
static const double LINEAR_GAIN_MARGIN = 0.02, FASTEST_SHRINK = 0.03;
/* A parameter near 0 is measured by this share of its start, so that it can cross 0. */
static const double LEAST_RELATIVE_SIZE = 1e-3;
/* Of one row's share of the squares, which is what a move of one standard error costs. */
static const double STALLED_FALL = 1e-5;
/* The residuals' rounding error is estimated from one rounding, and a formula has about this many. */
static const double ROUNDINGS = 16;
/* Where rounding hides the squares, a step must cut the decrement by a tenth, or the search would wander. */
static const double LEAST_CONTRACTION = 0.9;

/* How a step's length is measured: relative to the parameters, or by the largest norm that each column of
 * the Jacobian has had (Moré's scaling). */
typedef enum { BY_PARAMETERS, BY_COLUMN_NORMS } scaling;

/* Each scaling with a cautious and a bold first damping. The first attempt nearly always serves. */
static const struct {
    scaling kind;
    double damping;
} attempts[] = {{BY_COLUMN_NORMS, 1}, {BY_PARAMETERS, 1e-2}, {BY_COLUMN_NORMS, 1e-3}, {BY_PARAMETERS, 1e2}};

typedef struct {
    double *point;
    fl_dd_array gram;
    double squares;
    double noise;     /* the rounding error in the residuals' norm */
    double decrement; /* what a Gauss-Newton step would take off the squares */
} iterate;

struct fl_marquardt {
    fl_curve_rows *rows;
    const bool *is_linear; /* NULL, or the parameters that are solved exactly at each point */
    size_t size, stride;
    fl_cholesky cholesky;
    iterate now, trial;
    const iterate *factored;
    bool is_projecting; /* the factorisation in hand keeps only the linear parameters */
    double *metric, *step;
    size_t rank;
};

static double gram_at(const fl_marquardt *s, const iterate *at, size_t i, size_t j) {
    return at->gram.hi[i * s->stride + j];
}

static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    fl_marquardt *s = context;
    bool is_kept = j < s->size && left_over.hi > LEAST_PIVOT * gram_at(s, s->factored, j, j) + LEAST_SQUARE;
    is_kept = is_kept && (!s->is_projecting || s->is_linear[j]);
    s->rank += is_kept;
    for (size_t k = 0; j == s->size && k < j; k++)
        s->step[k] = -combination.hi[k];
    return is_kept;
}

/* Sets the step and the rank, and gives the fall in the squares that the linear model predicts. */
static fitline_status find_step(fl_marquardt *s, const iterate *at, double damping, double *predicted,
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
    *predicted = 0;
    for (size_t i = 0; i < s->size; i++) {
        double along = c->gram.hi[i * c->stride + s->size];
        *predicted += along * along + damping * s->metric[i] * s->step[i] * s->step[i];
    }
    return FITLINE_OK;
}

static fitline_status evaluate_gram(fl_marquardt *s, iterate *at, fitline_error *error) {
    FL_TRY(fl_curve_evaluate(s->rows, at->point, error));
    const fl_dd_array sums = s->rows->sweep.sums.gram;
    fl_copy(at->gram.hi, sums.hi, (s->size + 1) * s->stride);
    fl_copy(at->gram.lo, sums.lo, (s->size + 1) * s->stride);
    at->squares = gram_at(s, at, s->size, s->size);
    for (size_t j = 0; j <= s->size; j++)
        if (!isfinite(gram_at(s, at, j, j)))
            at->squares = INFINITY;
    return FITLINE_OK;
}

/* In calendar years exp(k * year) is a double, but its square may not be. */
static bool rescale_linear_columns(fl_marquardt *s, const iterate *at) {
    const double shift = 0x1p700; /* brings the square of any double that is out of range within it */
    bool is_changed = false;
    for (size_t j = 0; j < s->size; j++) {
        double square = gram_at(s, at, j, j);
        if (s->is_linear[j] && !(square > LEAST_SQUARE && square < 1 / LEAST_SQUARE)) {
            s->rows->scales[j] *= square <= LEAST_SQUARE ? shift : 1 / shift;
            is_changed = true;
        }
    }
    return is_changed;
}

/* Solves for the linear parameters with the others held. From 0, nothing cancels. */
static fitline_status project(fl_marquardt *s, iterate *at, fitline_error *error) {
    double *scales = s->rows->scales;
    for (size_t j = 0; j < s->size; j++)
        if (s->is_linear[j]) {
            at->point[j] = 0;
            scales[j] = s->rows->unit;
        }
    FL_TRY(evaluate_gram(s, at, error));
    if (rescale_linear_columns(s, at))
        FL_TRY(evaluate_gram(s, at, error));
    if (!isfinite(at->squares))
        return FITLINE_OK;
    double fall;
    s->is_projecting = true;
    fitline_status status = find_step(s, at, 0, &fall, error);
    s->is_projecting = false;
    FL_TRY(status);
    for (size_t j = 0; j < s->size; j++)
        at->point[j] = s->is_linear[j] ? s->step[j] * scales[j] : at->point[j];
    at->squares = isfinite(fall) ? fmax(at->squares - fall, 0) : INFINITY;
    return FITLINE_OK;
}

static double relative_size(const fl_marquardt *s, const iterate *at, size_t j) {
    return fabs(at->point[j]) / s->rows->scales[j];
}

/* The norm of what rounding the response and the parameters leaves in the residuals. */
static double rounding_error(const fl_marquardt *s, const iterate *at) {
    double size = sqrt((double)s->rows->rows.rows);
    for (size_t j = 0; j < s->size; j++)
        size += relative_size(s, at, j) * sqrt(gram_at(s, at, j, j));
    return DBL_EPSILON * size;
}

static fitline_status evaluate(fl_marquardt *s, iterate *at, fitline_error *error) {
    if (s->is_linear)
        FL_TRY(project(s, at, error));
    FL_TRY(evaluate_gram(s, at, error));
    at->noise = rounding_error(s, at);
    at->decrement = INFINITY;
    return isfinite(at->squares) ? find_step(s, at, 0, &at->decrement, error) : FITLINE_OK;
}

static void update_metric(fl_marquardt *s, scaling kind) {
    for (size_t j = 0; j < s->size; j++) {
        double size = fmax(relative_size(s, &s->now, j), LEAST_RELATIVE_SIZE);
        s->metric[j] = kind == BY_PARAMETERS ? s->now.squares / (size * size)
                                             : fmax(s->metric[j], gram_at(s, &s->now, j, j));
        if (s->is_linear && s->is_linear[j])
            s->metric[j] = 0;
    }
}

/* Where the least squares lie at infinity, the steps go on for ever and gain nothing that the data could
 * notice: far less than one row's share of the squares. */
static bool has_stalled(const fl_marquardt *s, const iterate *earlier) {
    double share = s->now.squares / (double)s->rows->rows.rows;
    return earlier->squares - s->now.squares < STALLED_FALL * share &&
           s->now.decrement > earlier->decrement / 2;
}

/* Nielsen's rule, max(1/3, 1 - (2 ratio - 1)^3), but faster where the linear model holds. */
static double damping_factor(double gain_ratio) {
    if (fabs(gain_ratio - 1) < LINEAR_GAIN_MARGIN)
        return FASTEST_SHRINK;
    return fmax(1.0 / 3, 1 - pow(2 * gain_ratio - 1, 3));
}

typedef struct {
    scaling kind;
    double damping, aimed_decrement;
    int most_steps;
} schedule;

static fitline_status descend(fl_marquardt *s, schedule plan, int64_t *iterations, fitline_error *error) {
    double damping = plan.damping, growth = 2;
    iterate earlier = s->now;
    fl_clear(s->metric, s->size);
    for (int steps = 0; steps < plan.most_steps && damping < MOST_DAMPING; steps++, ++*iterations) {
        if (s->now.decrement <= plan.aimed_decrement * s->now.squares)
            break;
        if (steps % STALL_STEPS == STALL_STEPS - 1) {
            if (has_stalled(s, &earlier))
                break;
            earlier = s->now;
        }
        /* Where rounding hides the fall in the squares, the fall in the decrement shows progress. */
        double noise = s->now.noise, resolution = ROUNDINGS * noise * (sqrt(s->now.squares) + noise);
        bool is_unresolved = s->now.decrement <= resolution;
        double predicted;
        update_metric(s, plan.kind);
        FL_TRY(find_step(s, &s->now, is_unresolved ? 0 : damping, &predicted, error));
        for (size_t j = 0; j < s->size; j++)
            s->trial.point[j] = s->now.point[j] + s->step[j] * s->rows->scales[j];
        FL_TRY(evaluate(s, &s->trial, error));
        double fall = s->now.squares - s->trial.squares, gain_ratio = fall / predicted;
        if (is_unresolved &&
            !(fall >= -resolution && s->trial.decrement < LEAST_CONTRACTION * s->now.decrement))
            break;
        if (is_unresolved || gain_ratio > LEAST_GAIN_RATIO) {
            iterate former = s->now;
            s->now = s->trial;
            s->trial = former;
            damping = fmax(damping * damping_factor(gain_ratio), LEAST_DAMPING);
            growth = 2;
        } else {
            damping *= growth;
            growth *= 2;
        }
    }
    return FITLINE_OK;
}

static bool has_converged(const fl_marquardt *s) {
    double noise = s->now.noise;
    for (size_t j = 0; j < s->size; j++)
        if (gram_at(s, &s->now, j, j) <= LEAST_SQUARE && s->now.squares > noise * noise)
            return false;
    return s->now.decrement <= ACCEPTED_DECREMENT * s->now.squares + ROUNDINGS * ROUNDINGS * noise * noise;
}

static fitline_status keep(fl_marquardt *s, fl_curve_fit *fit, fitline_error *error) {
    const fl_cholesky *c = &s->cholesky;
    FL_TRY(find_step(s, &s->now, 0, &s->now.decrement, error));
    fl_copy(fit->point, s->now.point, s->size);
    fit->squares = s->now.squares;
    fit->rank = s->rank;
    fit->converged = has_converged(s);
    for (size_t j = 0; j < s->size; j++)
        for (size_t k = 0; k <= j; k++)
            fl_dd_set(fit->inverse_factor, j * fl_matrix_stride(s->size) + k,
                      fl_dd_scale(fl_dd_get(c->inverse, j * c->stride + k),
                                  ilogb(s->rows->scales[k]) - ilogb(s->rows->unit)));
    return FITLINE_OK;
}

static iterate create_iterate(fl_arena *arena, const fl_marquardt *s) {
    return (iterate){.point = fl_vector(arena, s->size),
                     .gram = fl_dd_array_create(arena, (s->size + 1) * s->stride)};
}

fitline_status fl_marquardt_create(fl_arena *arena, fl_curve_rows *rows, const bool *is_linear,
                                   fl_marquardt **out, fitline_error *error) {
    fl_marquardt *s = *out = FL_NEW(arena, fl_marquardt, 1);
    if (!s)
        return fl_no_memory(error);
    *s = (fl_marquardt){.rows = rows,
                        .is_linear = is_linear,
                        .size = rows->size,
                        .stride = rows->sweep.stride,
                        .metric = fl_vector(arena, rows->size + 1),
                        .step = fl_vector(arena, rows->size)};
    s->now = create_iterate(arena, s);
    s->trial = create_iterate(arena, s);
    s->cholesky = (fl_cholesky){.is_exact = true,
                                .keeps = keeps,
                                .context = s,
                                .kernels = rows->engine->kernels,
                                .run = &rows->engine->run};
    return fl_cholesky_init(&s->cholesky, s->size + 1, arena, arena, error);
}

fitline_status fl_marquardt_project(fl_marquardt *s, double *point, int most_steps, double *squares,
                                    fitline_error *error) {
    for (size_t j = 0; j < s->size; j++)
        s->rows->scales[j] = fl_unit_near(point[j]);
    fl_copy(s->now.point, point, s->size);
    FL_TRY((most_steps ? evaluate : project)(s, &s->now, error));
    int64_t steps = 0;
    if (isfinite(s->now.squares))
        FL_TRY(descend(s, (schedule){BY_COLUMN_NORMS, PROJECTED_DAMPING, ROUGH_DECREMENT, most_steps}, &steps,
                       error));
    fl_copy(point, s->now.point, s->size);
    *squares = s->now.squares;
    return FITLINE_OK;
}

/* A later attempt must do better by more than rounding, unless it is the first to converge. */
static bool is_better(const fl_marquardt *s, const fl_curve_fit *fit) {
    const double tie = 1e-9; /* well above ACCEPTED_DECREMENT, by which two ends at one minimum may differ */
    return s->now.squares < fit->squares * (has_converged(s) && !fit->converged ? 1 + tie : 1 - tie);
}

fitline_status fl_curve_minimize(fl_arena *arena, fl_curve_rows *rows, fl_curve_fit *fit,
                                 fitline_error *error) {
    const double *start = fl_duplicate(arena, fit->point, rows->size);
    fl_marquardt *s;
    FL_TRY(fl_marquardt_create(arena, rows, NULL, &s, error));
    bool is_warm = fit->converged;
    fit->squares = INFINITY;
    fit->converged = false;
    for (size_t i = 0; i < FL_COUNT(attempts) && !(fit->converged && fit->rank == s->size); i++) {
        fl_copy(s->now.point, start, s->size);
        FL_TRY(evaluate(s, &s->now, error));
        if (!isfinite(s->now.squares))
            break;
        double damping = is_warm && i == 0 ? WARM_DAMPING : attempts[i].damping;
        FL_TRY(descend(s, (schedule){attempts[i].kind, damping, AIMED_DECREMENT, MOST_STEPS},
                       &fit->iterations, error));
        if (is_better(s, fit))
            FL_TRY(keep(s, fit, error));
    }
    return FITLINE_OK;
}
