/* Separation, decided by a proof either way and never by the size of the estimates.
 *
 * There is none if Newton's step d moves no predictor far. For the scores s and the weights w, the values
 * s - w x'd are at right angles to the design, and they then keep the signs of the scores; by Stiemke's lemma
 * no direction can favour some rows and harm none.
 *
 * There is some if such a direction is found. The steps approach one, so the rows that a step favours are the
 * candidates. The step is cut down to its part that the other rows cannot see, which the rank rule finds, and
 * that part is then checked on every row. */
#include "estimators/glm/maximum.h"

/* The most that the last step may move a predictor. A sum of bounds for dense columns overstates it widely.
 */
static const double SETTLED_MOVE = 1e-7, SETTLED_DENSE_BOUND = 1e-5;
/* Steps that move no row further than this prove the maximum finite, even if rounding keeps them from
 * shrinking.
 */
static const double PROVING_MOVE = 1e-4;
/* A step is worth a proof if its losses are under this share of 1 and of its largest gain. */
static const double TOLERATED_LOSS = 0.02;
/* Candidates gain this many times the largest loss, which the rows that are not separated gain too. */
static const double CANDIDATE_MULTIPLE = 8;
/* If the step proves nothing, the point itself is tried, with the rows that it puts this far out. */
static const double FAR_PREDICTOR = 8;
/* A direction may harm a row by this, which is the rounding of the data, and must favour one by that. */
static const double ROUNDING_LOSS = 1e-8, CLEAR_GAIN = 1e-3;

/* From the largest magnitudes of the entries, with no pass. */
static bool is_step_negligible(const fl_maximum *m) {
    const fl_likelihood *l = &m->likelihood;
    double dense = 0, sparse = 0;
    for (size_t e = 0; e < l->source->span_count; e++) {
        const fl_entry_span *span = &l->source->spans[e];
        double largest = 0;
        for (size_t k = 0; k < l->predictors; k++)
            largest = fmax(largest, fl_largest(m->step.hi + k * l->stride + span->first, span->width));
        *(span->is_dense ? &dense : &sparse) += largest * m->sums.peaks[FL_GLM_PEAKS + e];
    }
    return dense <= SETTLED_DENSE_BOUND && sparse <= SETTLED_MOVE;
}

static fitline_status measure(const fl_maximum *m, fl_dd_array direction, double peaks[FL_GLM_PEAKS],
                              fitline_error *error) {
    fl_arena arena = {0};
    fl_glm_sums sums;
    fl_glm_pass pass = {.kind = FL_MOVEMENT, .direction = direction};
    fitline_status status = fl_likelihood_pass(&arena, &m->likelihood, &pass, &sums, error);
    if (status == FITLINE_OK)
        fl_copy(peaks, sums.peaks, FL_GLM_PEAKS);
    fl_arena_free(&arena);
    return status;
}

typedef struct {
    fl_glm_factor *factor;
    double rows;
} other_rows;

/* The rank of the rows that are neither separated nor candidates. The factor lives as long as the arena. */
static fitline_status factor_others(fl_arena *arena, fl_maximum *m, fl_dd_array direction, double least_gain,
                                    other_rows *out, fitline_error *error) {
    fl_glm_pass pass = {
        .kind = FL_FLAT, .information_step = 1, .direction = direction, .least_gain = least_gain};
    fl_glm_sums sums;
    FL_TRY(fl_sum_and_factor(arena, &m->likelihood, &pass, m->is_dropped, &sums, &out->factor, error));
    out->rows = sums.totals.hi[FL_ROWS_USED];
    fl_arena_defer(arena, fl_owner_destroy, out->factor);
    return fl_arena_status(arena, error);
}

/* Enough of the earlier separator is added to keep its rows separated. */
static fitline_status leave_out(fl_arena *arena, fl_maximum *m, fl_dd_array direction, double undoing,
                                fitline_error *error) {
    fl_likelihood *l = &m->likelihood;
    size_t size = fl_point_size(l);
    if (l->separator.hi)
        l->engine->kernels->add_multiple(fl_dd_of(2 * undoing + 1), l->separator, size, direction);
    l->separator = (fl_dd_array){fl_duplicate(&m->arena, direction.hi, size),
                                 fl_duplicate(&m->arena, direction.lo, size)};
    FL_TRY(fl_arena_status(&m->arena, error));
    other_rows others;
    FL_TRY(factor_others(arena, m, (fl_dd_array){0}, 0, &others, error));
    m->is_all_separated = others.rows == 0;
    fl_add_null_part(others.factor, m->is_dropped, m->point, -1, m->point);
    memcpy(m->is_dropped, others.factor->is_dropped, others.factor->size * sizeof *m->is_dropped);
    return FITLINE_OK;
}

static fitline_status prove(fl_arena *arena, fl_maximum *m, fl_dd_array guess, double least_gain,
                            fl_verdict *verdict, fitline_error *error) {
    other_rows others;
    FL_TRY(factor_others(arena, m, guess, least_gain, &others, error));
    if (others.factor->newly_dropped == 0)
        return FITLINE_OK;
    fl_dd_array direction = fl_dd_array_create(arena, fl_point_size(&m->likelihood));
    FL_TRY(fl_arena_status(arena, error));
    fl_add_null_part(others.factor, m->is_dropped, guess, 1, direction);
    double peaks[FL_GLM_PEAKS];
    FL_TRY(measure(m, direction, peaks, error));
    if (!(peaks[FL_LARGEST_LOSS] <= ROUNDING_LOSS && peaks[FL_LARGEST_GAIN] >= CLEAR_GAIN))
        return FITLINE_OK;
    *verdict = FL_UNBOUNDED;
    return leave_out(arena, m, direction, peaks[FL_LARGEST_UNDOING], error);
}

fitline_status fl_examine_separation(void *context, bool is_settled, fl_verdict *verdict,
                                     fitline_error *error) {
    fl_maximum *m = context;
    bool is_newton_step = m->factor->newly_dropped == 0;
    *verdict = is_settled && is_newton_step && is_step_negligible(m) ? FL_FINITE : FL_UNDECIDED;
    if (*verdict == FL_FINITE)
        return FITLINE_OK;
    double peaks[FL_GLM_PEAKS];
    FL_TRY(measure(m, m->step, peaks, error));
    double gain = peaks[FL_LARGEST_GAIN], loss = peaks[FL_LARGEST_LOSS], move = fmax(gain, loss);
    if (is_newton_step && move <= PROVING_MOVE) {
        bool is_rounding = m->last_move > 0 && move > m->last_move / 2;
        m->last_move = move;
        *verdict = is_settled && (move <= SETTLED_MOVE || is_rounding) ? FL_FINITE : FL_UNDECIDED;
        return FITLINE_OK;
    }
    fl_arena arena = {0};
    fitline_status status = FITLINE_OK;
    if (loss < TOLERATED_LOSS * fmin(gain, 1))
        status =
            prove(&arena, m, m->step, fmax(CANDIDATE_MULTIPLE * loss, FL_SEPARATED_MARGIN), verdict, error);
    if (status == FITLINE_OK && *verdict == FL_UNDECIDED && (is_settled || !is_newton_step))
        status = prove(&arena, m, m->point, FAR_PREDICTOR, verdict, error);
    fl_arena_free(&arena);
    return status;
}
