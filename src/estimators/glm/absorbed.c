#include "estimators/glm/absorbed.h"

#include <inttypes.h>

#include "base/spelling.h"
#include "base/vectors.h"
#include "estimators/glm/from_design.h"
#include "estimators/glm/likelihood/block.h"
#include "inference/covariance.h"
#include "inference/summarize.h"

/* Of the last step, which is taken too. Newton's method leaves about its square, and scoring a share of it.
 */
static const double NEWTON_TOLERANCE = 1e-8, SCORING_TOLERANCE = 1e-9;
/* The effects of a step need be no nearer than this share of the square of the step before it. */
static const double STEP_SHARE = 1, LOOSEST_TOLERANCE = 1e-3, TIGHTEST_TOLERANCE = 1e-10;
/* A step shows separation if it moves some row this far towards its end of the range, and no row against its
 * response by more than this share of that. The separator is scaled to put its margin well above such moves.
 */
static const double LEAST_GAIN = 0.05, TOLERATED_LOSS = 1e-6, SEPARATOR_GAIN = 1e4 * FL_SEPARATED_MARGIN;
/* The decrement is the weighted squares of the rows' moves. Below this share of every weight, none gains
 * that. */
static const double UNMOVED_SHARE = 1e-4;
/* A column that has less than this share of a dependency has no part in it. */
static const double NEGLIGIBLE_PART = 1e-9;
enum { MOST_SEPARATIONS = 50 };

static size_t level_stride(const fl_absorbed_glm *fit) {
    return fl_round_up(fit->absorber->graph->level_count, FL_MAX_LANES);
}

static size_t column_stride(const fl_absorbed_glm *fit) {
    return fl_round_up(fit->absorber->design.column_count + 1, FL_MAX_LANES);
}

static fl_absorbed_point create_point(fl_absorbed_glm *fit) {
    return (fl_absorbed_point){fl_dd_array_create(&fit->arena, column_stride(fit)),
                               fl_dd_array_create(&fit->arena, level_stride(fit))};
}

/* to += multiple * from */
static void add_point(const fl_absorbed_glm *fit, double multiple, const fl_absorbed_point *from,
                      const fl_absorbed_point *to) {
    const fl_kernels *kernels = fit->absorber->reading.kernels;
    kernels->add_multiple(fl_dd_of(multiple), from->coefficients, column_stride(fit), to->coefficients);
    kernels->add_multiple(fl_dd_of(multiple), from->negated_effects, level_stride(fit), to->negated_effects);
}

static void copy_point(const fl_absorbed_glm *fit, const fl_absorbed_point *from,
                       const fl_absorbed_point *to) {
    fl_copy(to->coefficients.hi, from->coefficients.hi, column_stride(fit));
    fl_copy(to->coefficients.lo, from->coefficients.lo, column_stride(fit));
    fl_copy(to->negated_effects.hi, from->negated_effects.hi, level_stride(fit));
    fl_copy(to->negated_effects.lo, from->negated_effects.lo, level_stride(fit));
}

static fitline_status try_step(void *context, double length, fl_effort effort, double *deviance,
                               fitline_error *error) {
    fl_absorbed_glm *fit = context;
    fl_column_sums *sums = &fit->absorber->sums;
    fl_design_reweighting working = fl_working_rows_of(fit);
    (void)effort;
    copy_point(fit, &fit->point, &fit->trial);
    add_point(fit, length, &fit->step, &fit->trial);
    fl_sums_reset(&fit->moments, &fit->absorber->moments->sums);
    fl_clear_column_sums(sums);
    sums->reweighting = &working;
    sums->moments = &fit->moments;
    fitline_status status = fl_sum_columns(sums, error);
    sums->reweighting = NULL;
    fit->absorber->projection.is_current = false;
    *deviance = isfinite(fit->moments.objective.hi) ? fit->moments.objective.hi : INFINITY;
    return status;
}

/* Sets the step's negated effects to those that go with its coefficients, and after them puts those
 * that go with the point's. */
static fitline_status find_effects(fl_arena *scratch, const fl_absorbed_glm *fit, fitline_error *error) {
    size_t count = fit->absorber->design.column_count, width = count + 1;
    fl_dd_array rows = fl_dd_array_create(scratch, 2 * width);
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t j = 0; j < count; j++) {
        fl_dd_set(rows, j, fl_dd_get(fit->step.coefficients, j));
        fl_dd_set(rows, width + j, fl_dd_get(fit->point.coefficients, j));
    }
    rows.hi[count] = rows.hi[width + count] = -1;
    fl_level_combinations wanted = {rows, 2, width, fit->step.negated_effects, level_stride(fit)};
    return fl_combine_level_columns(&fit->absorber->projection.effects, &wanted, fit->absorber->sums.run,
                                    error);
}

/* The step's move of the predictor has two orthogonal parts: within the levels, and of the effects alone. */
static fitline_status find_step(fl_arena *scratch, fl_absorbed_glm *fit, double tolerance,
                                fitline_error *error) {
    fl_solution solution;
    FL_TRY(fl_absorber_solve(fit->absorber, &fit->moments, tolerance, scratch, &solution, NULL, error));
    size_t count = solution.column_count;
    fl_dd_array between = fl_dd_from(fit->step.negated_effects, level_stride(fit));
    fl_dd *within = FL_NEW(scratch, fl_dd, count);
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t j = 0; j < count; j++) {
        fl_dd_set(fit->step.coefficients, j, fl_dd_get(solution.responses->coefficients, j));
        fit->was_dropped[j] |= fit->is_starting && !fit->separated && solution.is_dropped[j];
    }
    FL_TRY(find_effects(scratch, fit, error));
    add_point(fit, -1, &fit->point, &fit->step);
    fit->absorber->reading.kernels->add_multiple(fl_dd_of(-1), fit->point.negated_effects, level_stride(fit),
                                                 between);
    for (size_t j = 0; j < count; j++)
        within[j] = fl_dd_get(fit->step.coefficients, j);
    fl_to_coordinates(&solution, within);
    double squares;
    FL_TRY(fl_sum_squares_of_effects(&fit->absorber->projection, between.hi, &squares, error));
    fit->newton.decrement =
        fl_exact_dot(within, within, count).hi + ldexp(squares, -fit->absorber->sums.weight_exponent);
    fit->newton.unit = ldexp(fit->moments.cells[0].sums.hi[0], fit->moments.weight_exponent);
    return FITLINE_OK;
}

static fitline_status solve_step(fl_absorbed_glm *fit, double tolerance, fitline_error *error) {
    fl_arena scratch = {0};
    fitline_status status = find_step(&scratch, fit, tolerance, error);
    fl_arena_free(&scratch);
    return status;
}

static fitline_status accept(void *context, fl_newton *n, fitline_error *error) {
    fl_absorbed_glm *fit = context;
    double next_size = n->iterations > 0 ? n->size * n->size : 1;
    copy_point(fit, &fit->trial, &fit->point);
    n->effort = FL_FINAL_INFORMATION; /* every pass sums all of it */
    double tolerance = fmin(STEP_SHARE * next_size * next_size, LOOSEST_TOLERANCE);
    return solve_step(fit, tolerance > TIGHTEST_TOLERANCE ? tolerance : 0, error);
}

/* Leaves out the rows that the separator moves, and the levels that go with them. */
static fitline_status leave_out_separated(fl_absorbed_glm *fit, double gain, fitline_error *error) {
    fl_cell_list *cells = &fit->absorber->graph->cells;
    fl_absorbed_point separator = fit->separator.coefficients.hi ? fit->separator : create_point(fit);
    FL_TRY(fl_arena_status(&fit->arena, error));
    fit->separator = separator;
    add_point(fit, SEPARATOR_GAIN / gain, &fit->step, &fit->separator);
    FL_TRY(fl_survey_cells(fit, &fit->separator, error));
    for (size_t cell = 0; cell < cells->count; cell++)
        if (!fl_is_left_out(cells, cell) && fabs(fit->moves[cell]) > FL_SEPARATED_MARGIN) {
            cells->marks[cell] |= FL_LEFT_OUT;
            fit->separated++;
        }
    return FITLINE_OK;
}

/* Once all else has settled, Newton's step is itself the direction in which the likelihood rises for ever. */
static fitline_status examine(void *context, bool is_settled, fl_verdict *verdict, fitline_error *error) {
    fl_absorbed_glm *fit = context;
    const fl_cell_list *cells = &fit->absorber->graph->cells;
    *verdict = is_settled ? FL_FINITE : FL_UNDECIDED;
    if (fit->newton.decrement < UNMOVED_SHARE * fit->absorber->sums.least_weight)
        return FITLINE_OK;
    FL_TRY(fl_survey_cells(fit, &fit->step, error));
    double gain = 0, loss = 0;
    for (size_t cell = 0; cell < cells->count; cell++) {
        double move = fl_is_left_out(cells, cell) ? 0 : fit->moves[cell];
        if (cells->marks[cell] & (move < 0 ? FL_AT_LOWER_END : FL_AT_UPPER_END))
            gain = fl_larger(fabs(move), gain);
        else
            loss = fl_larger(fabs(move), loss);
    }
    if (gain < LEAST_GAIN)
        return FITLINE_OK;
    *verdict = loss <= TOLERATED_LOSS * gain ? FL_UNBOUNDED : FL_UNDECIDED;
    return *verdict == FL_UNBOUNDED ? leave_out_separated(fit, gain, error) : FITLINE_OK;
}

static int64_t count_rows(const fl_absorbed_glm *fit) {
    const fl_level_graph *graph = fit->absorber->graph;
    return graph->rows - graph->omitted_rows - fit->separated - fit->without_trials;
}

/* Starts from the least-squares fit to a guess at each row's predictor. */
static fitline_status maximize(fl_absorbed_glm *fit, fitline_error *error) {
    if (count_rows(fit) == 0)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "complete separation: the terms and absorbed effects predict the response perfectly in every "
            "row; drop some, or make the factors terms and use %s",
            FL_OPTION_AS(fit->absorber->sums.run->spelling, "penalty", "ridge"));
    double deviance;
    bool is_only_scoring = fit->link != fit->family->link;
    fit->newton = (fl_newton){.context = fit,
                              .try_step = try_step,
                              .accept = accept,
                              .examine = examine,
                              .tolerance = is_only_scoring ? SCORING_TOLERANCE : NEWTON_TOLERANCE,
                              .is_cheap = true,
                              .is_only_scoring = is_only_scoring};
    fit->is_starting = true;
    fit->absorber->reading.coded_keys |= FL_CLUSTER_KEYS;
    FL_TRY(try_step(fit, 0, FL_FULL_INFORMATION, &deviance, error));
    fit->absorber->reading.coded_keys = FL_ABSORBED_KEYS;
    FL_TRY(solve_step(fit, LOOSEST_TOLERANCE, error));
    fit->is_starting = false;
    add_point(fit, 1, &fit->step, &fit->point);
    FL_TRY(fl_newton_run(&fit->newton, error));
    if (isfinite(fit->newton.deviance))
        return FITLINE_OK;
    return fl_fail(
        error, FITLINE_BAD_DATA,
        "no start was found that keeps every mean within the range of the %s family under the %s link; "
        "try another link",
        fit->family->name, fl_link_name(fit->link));
}

/* From here on the passes read the same rows, however many more levels are left out. */
static fitline_status prepare(fl_absorbed_glm *fit, fitline_error *error) {
    fl_absorber *a = fit->absorber;
    FL_TRY(fl_absorber_keep_rows(a, fit->model, error));
    fl_absorbed_codes *unread = FL_NEW(&a->arena, fl_absorbed_codes, a->graph->factor_count);
    fit->is_unread = a->graph->is_omitted;
    fit->point = create_point(fit);
    fit->trial = create_point(fit);
    fit->step = (fl_absorbed_point){fl_dd_array_create(&fit->arena, column_stride(fit)),
                                    fl_dd_array_create(&fit->arena, 2 * level_stride(fit))};
    fit->was_dropped = FL_NEW(&fit->arena, bool, a->design.column_count);
    const fl_schema *terms = fl_terms_to_sum(&fit->arena, &a->moments->schema);
    FL_TRY(fl_arena_status(&fit->arena, error));
    FL_TRY(fl_basis_create(&fit->arena, terms, true, &fit->basis, error));
    fit->basis.schema = &a->moments->schema;
    fl_sums_init(&fit->moments, &fit->arena, &fit->basis, true);
    if (!unread || fit->arena.failed)
        return fl_no_memory(error);
    if (a->reading.omitted)
        a->reading.omitted = memcpy(unread, a->graph->codes, a->graph->factor_count * sizeof *unread);
    return FITLINE_OK;
}

/* Whether a level's classes are all alike is known only once the classes are. */
static fitline_status peel_classes(fl_absorbed_glm *fit, fitline_error *error) {
    FL_TRY(fl_check_classes(fit->family, &fit->absorber->design, fit->absorber->sums.run->spelling, error));
    FL_TRY(fl_survey_cells(fit, &fit->step, error));
    return prepare(fit, error);
}

static double null_deviance(const fl_absorbed_glm *fit) {
    double weight = fit->totals[FL_OF_WEIGHTS].hi, mean = fit->totals[FL_OF_RESPONSES].hi / weight, one = 1;
    fl_family_rows of_mean = {fit->family->distribution, fit->family->link, 1, &one, &mean, &weight,
                              .is_observed = false};
    bool has_offset = fit->absorber->reading.schema->offset != FL_NONE;
    return has_offset
               ? NAN
               : fit->totals[FL_OF_NULL].hi - fit->absorber->reading.kernels->family->evaluate(&of_mean);
}

static void keep_statistics(const fl_absorbed_glm *fit) {
    fitline_model *model = fit->model;
    fl_solution *solution = &model->solution;
    fl_model_begin_estimates(model);
    fitline_summary counts = fl_count_rows_and_rank(model);
    fl_response_fit *response = solution->responses;
    fitline_estimate *statistics = &response->statistics;
    double df = counts.df_residual > 0 ? (double)counts.df_residual : NAN;
    statistics->deviance = fmax(fit->newton.deviance, 0);
    statistics->null_deviance = null_deviance(fit);
    statistics->n_separated = fit->separated;
    statistics->iterations = fit->newton.iterations;
    statistics->converged = fit->newton.verdict == FL_FINITE && !model->absorbed.stopped_short;
    statistics->dispersion = fit->family->estimates_dispersion ? fit->totals[FL_OF_PEARSON].hi / df : 1;
    /* A fixed dispersion takes fixest's correction for a small sample. */
    response->error_scale =
        sqrt(fit->family->estimates_dispersion ? statistics->dispersion : (double)(counts.n - 1) / df);
    response->residual_norm = sqrt(fit->totals[FL_OF_SQUARES].hi);
    solution->parameters = counts.rank;
    double saturated = fit->totals[FL_OF_SATURATED].hi;
    solution->log_likelihood =
        fit->family->distribution == FL_GAMMA
            ? fl_gamma_log_likelihood(statistics->deviance, fit->totals[FL_OF_WEIGHTS].hi, saturated)
            : saturated - statistics->deviance / 2;
    solution->log_likelihood = fit->family->has_likelihood ? fl_finite_or_nan(solution->log_likelihood) : NAN;
}

/* Only the separated rows determine a term that has a part in a dependency that their loss has brought. */
static void mark_infinite(const fl_absorbed_glm *fit, bool *is_infinite) {
    const fl_solution *solution = &fit->model->solution;
    const double *factor = solution->inverse_factor.hi;
    for (size_t j = 1; j < solution->column_count; j++) {
        if (!solution->is_dropped[j] || fit->was_dropped[j])
            continue;
        double largest = 0;
        for (int is_marking = 0; is_marking <= 1; is_marking++)
            for (size_t k = 1; k < j; k++) {
                double part =
                    solution->is_dropped[k]
                        ? 0
                        : fabs(factor[j * solution->stride + k] / factor[k * (solution->stride + 1)]);
                is_infinite[k] |= is_marking && part > NEGLIGIBLE_PART * largest && part > solution->slack[j];
                largest = fmax(largest, part);
            }
        is_infinite[j] = true;
    }
}

static fitline_status keep_separation(const fl_absorbed_glm *fit, fitline_error *error) {
    fitline_model *model = fit->model;
    fl_response_fit *response = model->solution.responses;
    size_t count = model->solution.column_count + 1, levels = level_stride(fit);
    response->separator = (fl_dd_array){fl_duplicate(&model->arena, fit->separator.coefficients.hi, count),
                                        fl_duplicate(&model->arena, fit->separator.coefficients.lo, count)};
    response->is_infinite = FL_NEW(&model->arena, bool, count);
    model->absorbed.separator = fl_duplicate(&model->arena, fit->separator.negated_effects.hi, levels);
    FL_TRY(fl_arena_status(&model->arena, error));
    fl_scale(model->absorbed.separator, -1, levels);
    mark_infinite(fit, response->is_infinite);
    fl_warn(&model->warnings,
            "separation: the terms and absorbed effects predict %" PRId64 " of the rows perfectly, "
            "so those are left out",
            fit->separated);
    fl_warn_of_columns(&model->solution, response->is_infinite,
                       "infinite by separation, and so not estimated", &model->warnings);
    return fl_arena_status(&model->arena, error);
}

/* The last step is taken too, from sums that have the singletons' rows. */
static fitline_status finish(fl_absorbed_glm *fit, fitline_error *error) {
    fl_absorber *a = fit->absorber;
    fitline_model *model = fit->model;
    fl_solution *solution = &model->solution;
    FL_TRY(fl_survey_cells(fit, NULL, error));
    double deviance;
    if (a->graph->factor_count == 1) /* its sums have turned into means */
        FL_TRY(try_step(fit, 0, FL_FINAL_INFORMATION, &deviance, error));
    FL_TRY(fl_add_singleton_rows(&a->sums, fl_singleton_predictor, fit, error));
    FL_TRY(fl_absorber_solve(a, &fit->moments, 0, &model->arena, solution, &model->warnings, error));
    solution->family = fit->family;
    solution->link = fit->link;
    solution->classes = fl_list_classes(&model->arena, &(fl_design){.schema = a->design.schema,
                                                                    .coding = solution->coding,
                                                                    .baselines = a->design.baselines});
    solution->rows = count_rows(fit);
    solution->log_weights = 0;
    a->reading.omitted = a->graph->is_omitted ? a->graph->codes : NULL;
    FL_TRY(fl_absorber_finish(a, model, error));
    keep_statistics(fit);
    if (fit->separated > 0)
        FL_TRY(keep_separation(fit, error));
    return fl_find_absorbed_effects(model, a->sums.run, error);
}

static void count_marks(fl_absorbed_glm *fit) {
    const fl_cell_list *cells = &fit->absorber->graph->cells;
    uint32_t left_out = 0;
    uint8_t all = 0;
    for (size_t cell = 0; cell < cells->count; cell++) {
        left_out += (cells->marks[cell] & FL_LEFT_OUT) != 0;
        all |= cells->marks[cell];
    }
    fit->without_trials = left_out;
    fit->has_fractions = all & FL_BELOW_ONE;
}

static fitline_status fit_rows(const fl_fit_request *request, fl_absorbed_glm *fit, fitline_error *error) {
    if (fl_is_multinomial(fit->family))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "a multinomial cannot absorb a factor with |, as each class needs its own effects; "
                       "add it as a term");
    fl_row_marker marker = fl_marker_of_ends(fit);
    FL_TRY(fl_absorber_create(request, &marker, fit->model, &fit->absorber, error));
    count_marks(fit);
    FL_TRY(prepare(fit, error));
    if (fit->absorber->reading.schema->class_part != FL_NONE)
        FL_TRY(peel_classes(fit, error));
    FL_TRY(maximize(fit, error));
    for (int round = 1; fit->newton.verdict == FL_UNBOUNDED; round++) {
        if (round == MOST_SEPARATIONS)
            return fl_fail(error, FITLINE_BAD_DATA, "there is separation in more ways than can be undone");
        FL_TRY(fl_absorber_peel_again(fit->absorber, fit->model, error));
        FL_TRY(maximize(fit, error));
    }
    return finish(fit, error);
}

fitline_status fl_fit_absorbed_glm(const fl_fit_request *request, fitline_model *model,
                                   fitline_error *error) {
    fl_absorbed_glm fit = {.model = model, .family = fl_find_family(request->options->method.family)};
    fl_find_link(request->options->method.link, &fit.link);
    fl_fill_factorial_rests(fit.factorial_rests);
    fitline_status status = fit_rows(request, &fit, error);
    fl_arena_free(&fit.arena);
    return status;
}
