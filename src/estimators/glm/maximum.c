/* Large data is first fitted on a sample. The sample's information then serves for the steps on all the rows,
 * corrected as in L-BFGS, and the information of them all is summed once, at the end. The cross-products of
 * the design serve in the same way at first. */
#include "estimators/glm/maximum.h"

enum { FEWEST_SAMPLED_ROWS = 1 << 14, SAMPLED_ROWS_PER_PARAMETER = 64, LEAST_STEP = 4, MOST_STEP = 16 };
/* Rows too few to fit a sample of may still be many enough for a sample to give the cross-products. */
enum { DESIGN_ROWS_PER_PARAMETER = 20, MOST_DESIGN_STEP = 4 };
/* The information of so many parameters costs about as much as a pass for the gradient. */
enum { PARAMETERS_PER_PASS = 50, COSTLY_PARAMETERS = 2 * PARAMETERS_PER_PASS };
enum { MOST_SAMPLE_ITERATIONS = 12, MOST_SEPARATIONS = 50, MOST_RETREATS = 64 };
/* Of the last step, which is then taken too: the covariance is that far from the maximum's, the estimates far
 * less. */
static const double ROUNDED_TOLERANCE = 1e-8, EXACT_TOLERANCE = 1e-12, SAMPLE_TOLERANCE = 0.03;
/* A deviance so many times the rows' weight and responses is of a start that is far off. */
static const double FAR_DEVIANCE = 100;
/* Steps are bounded row by row from one that had to be cut this short, until one is this small. */
static const double SHORT_LENGTH = 0.1, SAFE_SIZE = 1e-2;

/* One block in so many makes a sample worth fitting first; 1 if none is, as where each pass costs a round. */
static size_t find_sample_step(const fl_likelihood *l) {
    size_t wanted = fl_max(FEWEST_SAMPLED_ROWS, SAMPLED_ROWS_PER_PARAMETER * l->predictors * l->columns);
    size_t step = (size_t)l->source->rows / wanted;
    return step < LEAST_STEP || l->source->sum_pieces ? 1 : fl_min(step, MOST_STEP);
}

/* Whether the observed information is never negative, nor zero for whole classes of rows. */
static bool is_concave(const fl_likelihood *l) {
    bool is_gamma = l->family->distribution == FL_GAMMA;
    return l->link < FL_LOG || l->link == l->family->link || (is_gamma && l->link == FL_LOG);
}

/* Whether the cross-products of the design will do for the information at the start. */
static bool is_plain(const fl_likelihood *l) {
    return is_concave(l) && !l->source->has_offset && !fl_has_units(l->link) && !l->source->sum_pieces;
}

/* The information of a factor's dummies costs no more than that of one column. */
static size_t count_dense_parameters(const fl_likelihood *l) {
    return l->predictors * l->columns - fl_block_span(l).width;
}

static bool has_costly_information(const fl_likelihood *l) {
    return is_plain(l) && !l->is_exact && count_dense_parameters(l) >= COSTLY_PARAMETERS;
}

size_t fl_design_step(const fl_likelihood *l) {
    size_t step = find_sample_step(l);
    if (step > 1 || !has_costly_information(l) || !l->source->has_intercept)
        return step;
    step = (size_t)l->source->rows / (DESIGN_ROWS_PER_PARAMETER * l->predictors * l->columns);
    return fl_min(fl_max(step, 1), MOST_DESIGN_STEP);
}

static void copy_point(const fl_maximum *m, fl_dd_array to, fl_dd_array from) {
    fl_copy(to.hi, from.hi, fl_point_size(&m->likelihood));
    fl_copy(to.lo, from.lo, fl_point_size(&m->likelihood));
}

static void move(const fl_maximum *m, double length, fl_dd_array point) {
    if (length != 0)
        m->likelihood.engine->kernels->add_multiple(fl_dd_of(length), m->step, fl_point_size(&m->likelihood),
                                                    point);
}

/* After the first step a larger sample repays its cost, as it serves for all the steps that are left. */
static size_t information_step(const fl_maximum *m, fl_effort effort, double length) {
    if (effort != FL_SAMPLED_INFORMATION)
        return effort != FL_GRADIENT_ONLY;
    size_t affordable = fl_max(count_dense_parameters(&m->likelihood) / PARAMETERS_PER_PASS, LEAST_STEP);
    return length > 0 ? fl_min(affordable, m->sample_step) : m->sample_step;
}

static fitline_status try_step(void *context, double length, fl_effort effort, double *deviance,
                               fitline_error *error) {
    fl_maximum *m = context;
    fl_glm_pass *pass = &m->pass;
    bool is_final = effort == FL_FINAL_INFORMATION;
    copy_point(m, pass->point, m->point);
    move(m, length, pass->point);
    pass->information_step = information_step(m, effort, length);
    pass->is_observed = !is_final && is_concave(&m->likelihood);
    pass->wants_statistics = is_final;
    pass->bounds_steps |= length > 0 && length < SHORT_LENGTH;
    pass->bounds_steps &= !is_final && !fl_has_units(m->likelihood.link);
    fl_arena_free(&m->sums_arena);
    FL_TRY(fl_likelihood_pass(&m->sums_arena, &m->likelihood, pass, &m->sums, error));
    *deviance = m->sums.deviances.hi[0];
    return FITLINE_OK;
}

/* The information of a sample that lacks some parameter is given up for that of all the rows. */
static fitline_status refactor(fl_maximum *m, fl_newton *n, fitline_error *error) {
    fl_owner_destroy(m->factor);
    m->factor = NULL;
    fl_glm_factor *factor = NULL;
    fitline_status status =
        fl_glm_factor_create(&m->likelihood, m->sums.information, m->is_dropped, &factor, error);
    m->factor = factor;
    FL_TRY(status);
    bool is_sampled = n->effort == FL_SAMPLED_INFORMATION;
    if (m->pass.block_step <= 1 &&
        (m->factor->needs_exact_sums || (is_sampled && m->factor->newly_dropped))) {
        m->likelihood.is_exact |= !is_sampled;
        n->may_sample = false;
        n->effort = is_sampled ? FL_FULL_INFORMATION : n->effort;
        FL_TRY(try_step(m, 0, n->effort, &n->deviance, error));
        return refactor(m, n, error);
    }
    m->information_scale = m->sums.totals.hi[FL_ROWS_USED] / m->sums.totals.hi[FL_ROWS_INFORMED];
    m->memory.added = 0;
    return FITLINE_OK;
}

static const fl_glm_factor *factor_in_use(const fl_maximum *m) {
    return m->factor ? m->factor : m->design;
}

static fitline_status accept(void *context, fl_newton *n, fitline_error *error) {
    fl_maximum *m = context;
    copy_point(m, m->point, m->pass.point);
    if (n->effort != FL_GRADIENT_ONLY)
        FL_TRY(refactor(m, n, error));
    else if (n->length == 0) /* at the start, the working weights are a multiple of the rows' own */
        m->information_scale = m->sums.totals.hi[FL_UNIT_INFORMATION] / m->design_unit;
    size_t size = m->design->size;
    double root = 1 / sqrt(m->information_scale);
    fl_copy(m->former_whitened, m->whitened, size);
    fl_glm_factor_whiten(factor_in_use(m), m->sums.gradient, m->whitened);
    fl_scale(m->whitened, root, size);
    if (n->effort == FL_GRADIENT_ONLY && n->length > 0) {
        fl_scale(m->whitened_step, n->length, size);
        /* The memory is of a function to make least, whose gradients are the negatives of these. */
        fl_lbfgs_update(&m->memory, &(fl_state){.point = m->origin, .gradient = m->whitened},
                        &(fl_state){.point = m->whitened_step, .gradient = m->former_whitened}, 0);
    }
    fl_lbfgs_direction(&m->memory, m->whitened, m->whitened_step);
    fl_scale(m->whitened_step, -1, size);
    n->decrement = fl_dot(m->whitened, m->whitened_step, size);
    n->unit = m->sums.totals.hi[FL_UNIT_INFORMATION];
    fl_add_scaled(m->former_whitened, m->whitened_step, root - 1, m->whitened_step, size);
    fl_glm_factor_unwhiten(factor_in_use(m), m->former_whitened, m->step);
    m->pass.bounds_steps &= n->decrement > SAFE_SIZE * SAFE_SIZE * n->unit;
    return FITLINE_OK;
}

/* Finds the rank, and starts from the least-squares fit to a guess at the predictor. */
static fitline_status start(fl_maximum *m, size_t block_step, fitline_error *error) {
    fl_owner_destroy(m->design);
    fl_owner_destroy(m->factor);
    m->design = m->factor = NULL;
    m->memory.added = 0;
    fl_arena_free(&m->sums_arena);
    fl_glm_pass pass = {.kind = FL_FLAT, .block_step = block_step, .information_step = 1};
    FL_TRY(fl_sum_and_factor(&m->sums_arena, &m->likelihood, &pass, m->likelihood.is_omitted, &m->sums,
                             &m->design, error));
    memcpy(m->is_dropped, m->design->is_dropped, m->design->size * sizeof *m->is_dropped);
    fl_glm_factor_whiten(m->design, m->sums.gradient, m->whitened);
    fl_glm_factor_unwhiten(m->design, m->whitened, m->point);
    const double *totals = m->sums.totals.hi;
    bool has_offset = m->likelihood.source->has_offset;
    m->pass.block_step = block_step;
    m->pass.bounds_steps = has_offset;
    double scale = (double)m->sample_step * (totals[FL_SUM_OF_WEIGHTS] + totals[FL_SUM_OF_RESPONSES]);
    const fl_likelihood *l = &m->likelihood;
    m->design_unit = totals[FL_UNIT_INFORMATION];
    m->newton = (fl_newton){.context = m,
                            .try_step = try_step,
                            .accept = accept,
                            .far_deviance = has_offset ? FAR_DEVIANCE * scale : 0,
                            .is_costly = has_costly_information(l),
                            .has_information = is_plain(l) && l->source->has_intercept && !m->is_dropped[0],
                            .is_only_scoring = !is_concave(l)};
    return FITLINE_OK;
}

/* An offset may put the start out of range. The intercept then moves, by more each time, to the safe side. */
static fitline_status run_from_valid_start(fl_maximum *m, fitline_error *error) {
    const fl_likelihood *l = &m->likelihood;
    double retreat = fl_has_units(l->link) ? fl_link_of(l->link, l->mean) : -1;
    for (int trial = 0; trial < MOST_RETREATS; trial++, retreat *= 2) {
        FL_TRY(fl_newton_run(&m->newton, error));
        if (isfinite(m->newton.deviance))
            return FITLINE_OK;
        if (!l->source->has_intercept || m->is_dropped[0])
            break;
        m->point.hi[0] += retreat;
    }
    return fl_fail(
        error, FITLINE_BAD_DATA,
        "no coefficients were found that keep every mean within the range of the %s family under the "
        "%s link; try another link",
        l->family->name, fl_link_name(l->link));
}

/* Starts from a sample, which is of use if it has every parameter, and fits it if it is large enough. */
static fitline_status start_from_sample(fl_maximum *m, size_t step, bool *is_useful, fitline_error *error) {
    FL_TRY(start(m, step, error));
    *is_useful = !m->design->needs_exact_sums && m->design->newly_dropped == 0;
    if (!*is_useful || m->sample_step == 1)
        return FITLINE_OK;
    /* A logistic fit of the sample is about this far from that of all the rows, so none need go nearer. */
    double sampling_error = 2 * sqrt((double)m->design->size / m->sums.totals.hi[FL_ROWS_USED]);
    m->newton.tolerance = fmax(SAMPLE_TOLERANCE, sampling_error);
    m->newton.most_iterations = MOST_SAMPLE_ITERATIONS;
    m->newton.only_approaches = true;
    FL_TRY(fl_newton_run(&m->newton, error));
    *is_useful = m->newton.verdict == FL_FINITE && factor_in_use(m)->newly_dropped == 0;
    if (*is_useful)
        move(m, 1, m->point);
    return FITLINE_OK;
}

static fitline_status maximize(fl_maximum *m, fitline_error *error) {
    const fl_likelihood *l = &m->likelihood;
    fl_newton *n = &m->newton;
    bool has_sample = false;
    size_t step = fl_design_step(l);
    if (step > 1 && !fl_has_units(l->link))
        FL_TRY(start_from_sample(m, step, &has_sample, error));
    if (!has_sample)
        FL_TRY(start(m, 1, error));
    m->pass.block_step = 1;
    n->only_approaches = false;
    n->most_iterations = 0;
    n->tolerance = l->is_exact ? EXACT_TOLERANCE : ROUNDED_TOLERANCE;
    n->is_cheap = (l->is_exact && l->columns <= FL_SUM_ROWS) || l->source->sum_pieces;
    n->may_sample = has_sample && m->sample_step > 1;
    n->examine = fl_has_units(l->link) || l->family->distribution == FL_GAMMA ? NULL : fl_examine_separation;
    FL_TRY(run_from_valid_start(m, error));
    for (int round = 1; n->verdict == FL_UNBOUNDED && !m->is_all_separated; round++) {
        if (round == MOST_SEPARATIONS)
            return fl_fail(error, FITLINE_BAD_DATA, "there is separation in more ways than can be undone");
        FL_TRY(fl_newton_run(n, error));
    }
    m->iterations = n->iterations;
    m->is_on_boundary = n->is_only_scoring && n->length < 1 && !m->is_all_separated;
    m->converged = n->verdict == FL_FINITE && !m->is_on_boundary && m->factor->newly_dropped == 0;
    if (m->converged)
        move(m, 1, m->point);
    return FITLINE_OK;
}

static void release(void *context) {
    fl_maximum *m = context;
    fl_owner_destroy(m->design);
    fl_owner_destroy(m->factor);
    fl_arena_free(&m->sums_arena);
}

fitline_status fl_maximize(const fl_likelihood *likelihood, const bool *is_omitted, fl_maximum **out,
                           fitline_error *error) {
    *out = NULL;
    fl_maximum *m = fl_owner_create(sizeof *m);
    if (!m)
        return fl_no_memory(error);
    fl_arena *arena = &m->arena;
    size_t size = likelihood->predictors * likelihood->columns;
    m->likelihood = *likelihood;
    m->likelihood.is_omitted = is_omitted;
    m->sample_step = find_sample_step(likelihood);
    m->is_dropped = FL_NEW(arena, bool, size);
    m->point = fl_dd_array_create(arena, fl_point_size(likelihood));
    m->step = fl_dd_array_create(arena, fl_point_size(likelihood));
    m->pass = (fl_glm_pass){.kind = FL_FITTED, .point = fl_dd_array_create(arena, fl_point_size(likelihood))};
    m->whitened = fl_vector(arena, size);
    m->former_whitened = fl_vector(arena, size);
    m->whitened_step = fl_vector(arena, size);
    m->origin = fl_vector(arena, size);
    m->whitened_space.size = size;
    m->memory = fl_lbfgs_create(arena, &m->whitened_space, false);
    fl_arena_defer(arena, release, m);
    return fl_owner_hand_over(arena->failed ? fl_no_memory(error) : maximize(m, error), m, out);
}
