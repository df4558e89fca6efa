#include "optimize/objectives/standardized.h"

#include "base/vectors.h"

/* The copy shares the samples of the original, whose functions therefore serve for both. */
static const fl_finite_sum *table_of(const fitline_objective *objective) {
    return objective->unscaled->finite_sum;
}

static double evaluate(fl_evaluator *evaluator, const double *point, double *gradient) {
    const fitline_objective *objective = evaluator->objective;
    double *unscaled = evaluator->scratch + objective->unscaled->scratch_size;
    fl_copy(unscaled, point, objective->size);
    table_of(objective)->from_standard(objective, unscaled);
    double value = objective->unscaled->evaluate(evaluator, unscaled, gradient);
    if (gradient)
        table_of(objective)->gradient_to_standard(objective, gradient);
    return value;
}

static void solution(const fitline_objective *objective, const double *point, double *found, double *value) {
    fl_copy(found, point, objective->size);
    table_of(objective)->from_standard(objective, found);
    table_of(objective)->solution(objective, found, found, value);
    table_of(objective)->to_standard(objective, found);
}

/* The tolerance is on the coefficients that are reported. */
static fl_evidence compare(const fitline_objective *objective, const fl_state *state, const double *move,
                           double tolerance, double *scratch) {
    const fl_finite_sum *table = table_of(objective);
    size_t size = objective->size;
    fl_state unscaled = {.point = scratch + size, .gradient = scratch + 2 * size, .value = state->value};
    double *unscaled_move = scratch + 3 * size;
    fl_copy(unscaled.point, state->point, size);
    fl_copy(unscaled.gradient, state->gradient, size);
    fl_copy(unscaled_move, move, size);
    table->from_standard(objective, unscaled.point);
    table->gradient_from_standard(objective, unscaled.gradient);
    table->from_standard(objective, unscaled_move);
    return table->compare(objective, &unscaled, unscaled_move, tolerance, scratch);
}

static void leave_as_it_is(const fitline_objective *objective, double *vector) {
    (void)objective, (void)vector;
}

static bool is_scaled(const fitline_objective *objective) {
    (void)objective;
    return true;
}

static fl_epochs create_epochs(fl_arena *arena, const fitline_objective *objective, const fl_method *method,
                               const fitline_descent_options *options, bool is_standard) {
    fl_epochs epochs =
        table_of(objective)->create_epochs(arena, objective->unscaled, method, options, is_standard);
    epochs.unscaled = objective->unscaled;
    return epochs;
}

static fitline_status run_epoch(fl_epochs *epochs, int threads, double *point, fitline_error *error) {
    const fl_finite_sum *table = epochs->unscaled->finite_sum;
    table->from_standard(epochs->unscaled, point);
    FL_TRY(table->run_epoch(epochs, threads, point, error));
    table->to_standard(epochs->unscaled, point);
    return FITLINE_OK;
}

static size_t fused_width(const fitline_objective *objective) {
    (void)objective;
    return 0;
}

const fitline_objective *fl_standardized_objective(fl_arena *arena, const fitline_objective *objective) {
    fitline_objective *copy = FL_NEW(arena, fitline_objective, 1);
    fl_finite_sum *table = FL_NEW(arena, fl_finite_sum, 1);
    if (!copy || !table)
        return NULL;
    *table = *objective->finite_sum;
    table->solution = solution;
    table->compare = compare;
    table->to_standard = table->from_standard = leave_as_it_is;
    table->gradient_to_standard = table->gradient_from_standard = leave_as_it_is;
    table->is_scaled = is_scaled;
    table->create_epochs = create_epochs;
    table->run_epoch = run_epoch;
    table->fused_width = fused_width;
    *copy = *objective;
    copy->arena = (fl_arena){0};
    copy->unscaled = objective;
    copy->finite_sum = table;
    copy->evaluate = evaluate;
    copy->evaluate_block = NULL;
    copy->validate = NULL;
    copy->scratch_size += objective->size;
    return copy;
}
