#include "optimize/objectives/objective.h"

#include "base/digits.h"
#include "base/unicode.h"
#include "base/vectors.h"

enum { SHOWN_VARIABLES = 6, SHOWN_DIGITS = 7 };
static const double DEFAULT_H = 0.01;

fl_evaluator fl_evaluator_create(fl_arena *arena, const fitline_objective *objective) {
    return (fl_evaluator){.objective = objective,
                          .scratch = fl_vector(arena, objective->scratch_size + 1),
                          .moved = fl_vector(arena, objective->size)};
}

double fl_evaluate_with(fl_evaluator *evaluator, const fitline_gradient_options *options, const double *point,
                        double *gradient) {
    if (options->differences == FITLINE_AUTOMATIC || !gradient)
        return fl_evaluate(evaluator, point, gradient);
    double value = fl_evaluate(evaluator, point, NULL);
    double *moved = evaluator->moved;
    fl_copy(moved, point, evaluator->objective->size);
    for (size_t i = 0; i < evaluator->objective->size; i++) {
        moved[i] = point[i] + options->h;
        double ahead = fl_evaluate(evaluator, moved, NULL);
        moved[i] = point[i] - options->h;
        if (options->differences == FITLINE_FORWARD)
            gradient[i] = (ahead - value) / options->h;
        else
            gradient[i] = (ahead - fl_evaluate(evaluator, moved, NULL)) / (2 * options->h);
        moved[i] = point[i];
    }
    return value;
}

void fl_evaluate_block(fl_evaluator *evaluator, const double *const *columns, size_t count, double *values) {
    const fitline_objective *objective = evaluator->objective;
    if (objective->evaluate_block) {
        objective->evaluate_block(evaluator, columns, count, values);
        evaluator->evaluations += (int64_t)count;
        return;
    }
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < objective->size; i++)
            evaluator->moved[i] = columns[i][k];
        values[k] = fl_evaluate(evaluator, evaluator->moved, NULL);
    }
}

fitline_status fl_resolve_gradient_options(const fitline_gradient_options *given,
                                           fitline_gradient_options *resolved, fitline_error *error) {
    *resolved = given ? *given : (fitline_gradient_options){0};
    if ((unsigned)resolved->differences > FITLINE_CENTRAL)
        return fl_fail(error, FITLINE_BAD_CALL, "the gradient must be automatic, forward or central");
    if (!isfinite(resolved->h) || resolved->h < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "h must be a number above 0");
    if (resolved->differences == FITLINE_AUTOMATIC && resolved->h != 0)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "h is the step of differences, so the gradient must be forward or central");
    if (resolved->differences != FITLINE_AUTOMATIC && resolved->h == 0)
        resolved->h = DEFAULT_H;
    return FITLINE_OK;
}

fitline_status fl_objective_finish(fitline_objective *objective, fitline_status status,
                                   fitline_objective **out, fitline_error *error) {
    if (status == FITLINE_OK)
        status = fl_arena_status(&objective->arena, error);
    return fl_owner_hand_over(status, objective, out);
}

const char *fl_show_point(fl_arena *arena, const fitline_objective *objective, const double *point) {
    fl_text text = {0};
    for (size_t i = 0; i < fl_min(objective->size, SHOWN_VARIABLES); i++)
        fl_text_format(&text, "%s%s = %s", i ? ", " : "", fl_show(objective->names[i]).text,
                       fl_show_number(point[i], SHOWN_DIGITS).text);
    fl_text_add(&text, objective->size > SHOWN_VARIABLES ? ", ..." : "");
    const char *shown = fl_text_finish(&text, arena);
    return shown ? shown : "";
}

const char *fl_show_fault(fl_arena *arena, const fitline_objective *objective, const double *point) {
    const char *fault = objective->describe_fault ? objective->describe_fault(arena, objective, point) : NULL;
    return fault ? fault : "the value or the gradient is not finite";
}

size_t fitline_objective_size(const fitline_objective *objective) {
    return objective->size;
}

const char *fitline_objective_name(const fitline_objective *objective, size_t index) {
    return index < objective->size ? objective->names[index] : NULL;
}

const char *fitline_objective_warning(const fitline_objective *objective, size_t index) {
    return index < objective->warnings.count ? objective->warnings.entries[index].text : NULL;
}

fitline_status fitline_objective_evaluate(const fitline_objective *objective, const double *point,
                                          const fitline_gradient_options *options, double *value,
                                          double *gradient, fitline_error *error) {
    fitline_gradient_options resolved;
    FL_TRY(fl_resolve_gradient_options(options, &resolved, error));
    fl_arena arena = {0};
    fl_evaluator evaluator = fl_evaluator_create(&arena, objective);
    if (!arena.failed)
        *value = fl_evaluate_with(&evaluator, &resolved, point, gradient);
    bool failed = arena.failed || evaluator.status != FITLINE_OK;
    fl_arena_free(&arena);
    return failed ? fl_no_memory(error) : FITLINE_OK;
}

void fitline_objective_destroy(fitline_objective *objective) {
    fl_owner_destroy(objective);
}
